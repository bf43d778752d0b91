package infer

import (
	"strings"

	"github.com/valyala/fastjson"

	"tidecast/ingest"
)

func escapeStep(key []byte) string { return strings.ReplaceAll(string(key), ".", `\.`) }

// flattener makes a row of each event, with a column for each path to a string or a number.
type flattener struct {
	Table
	classifier *Classifier
	columns    map[string]int
	cells      [][]byte
}

// MaxFields is more than anyone would list; wildcards serve beyond it.
const MaxFields = 1024

func (f *flattener) add(event *fastjson.Value) {
	f.cells = make([][]byte, len(f.Names))
	f.addFields("", event)
	f.Rows = append(f.Rows, f.classifier.Row(0, f.cells))
}

func (f *flattener) addFields(prefix string, object *fastjson.Value) {
	object.GetObject().Visit(func(key []byte, node *fastjson.Value) {
		if len(prefix)+len(key) > ingest.MaxNameBytes {
			return
		}
		name := prefix + escapeStep(key)
		var text []byte
		switch node.Type() {
		case fastjson.TypeString:
			text = node.GetStringBytes()
		case fastjson.TypeNumber, fastjson.TypeTrue, fastjson.TypeFalse:
			text = node.MarshalTo(nil)
		default:
			f.addFields(name+".", node)
			return
		}
		column, known := f.columns[name]
		if !known && len(f.Names) >= MaxFields {
			return
		} else if !known {
			column = len(f.Names)
			f.columns[name], f.Names, f.cells = column, append(f.Names, name), append(f.cells, nil)
		}
		f.cells[column] = text
	})
}
