package ingest

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fastjson"
)

// Propose completes a mapping from a few records: their format, and the fields that look like the
// series, the time and the values. It reports false if the result reads nothing from them.
func Propose(records []Record, given Mapping) (Mapping, bool) {
	m, roots := given, parseSample(records)
	if m.Format == "" || m.Format == formatJSON {
		m.Format = recognise(records, roots)
	}
	switch m.Format {
	case formatInflux, formatOTLP, formatTelegraf, formatPrometheus:
	default:
		m = proposeFields(roots, m)
	}
	return m, reads(m, records)
}

func reads(m Mapping, records []Record) bool {
	if m.NeedsRegistry() {
		m.Format = formatJSON
	}
	decoder, err := NewDecoder(m, nil, nil)
	return err == nil && slices.ContainsFunc(records, func(record Record) bool {
		if record.Time.IsZero() {
			record.Time = time.Unix(1, 0) // A file without times gets a better message from the proposed mapping.
		}
		readings, _ := decoder.Decode(context.Background(), nil, record)
		return len(readings) > 0
	})
}

func parseSample(records []Record) (roots []*fastjson.Value) {
	for _, record := range records {
		if root, err := parseJSON(&fastjson.Parser{}, record.Value); err == nil {
			roots = append(roots, root)
		}
	}
	return roots
}

// recognise names the producer by the shape of its records, or gives "" for any other JSON.
func recognise(records []Record, roots []*fastjson.Value) string {
	for _, root := range roots {
		switch {
		case root.Exists("resourceMetrics"):
			return formatOTLP
		case root.Exists("fields") && root.Exists("name"), root.Exists("metrics", "0", "fields"):
			return formatTelegraf
		case root.Exists("labels", "__name__") && root.Exists("value"):
			return formatPrometheus
		case root.Exists("op") && root.Exists("after"), root.Exists("payload", "op") && root.Exists("payload", "after"):
			return formatDebezium
		case root.Exists("schema") && root.Exists("payload"):
			return formatConnect
		}
	}
	for _, format := range [...]string{formatInflux, formatOTLP} {
		if len(roots) == 0 && reads(Mapping{Format: format}, records) {
			return format
		}
	}
	return ""
}

// proposeFields lays the events out as a table, and reads its columns as those of a file.
func proposeFields(roots []*fastjson.Value, m Mapping) Mapping {
	flat := flattener{columns: map[string]int{}, classifier: newClassifier(m.TimeFormat)}
	for _, root := range roots {
		for _, event := range proposeEvents(root, &m) {
			flat.add(event)
		}
	}
	t := &flat.table
	t.kinds = columnKinds(t.rows, len(t.names))
	// Paths that are no columns, such as $key or fields.*, are left to the decoder.
	columnsOnly := func(paths List) List {
		if paths == nil {
			return nil
		}
		return slices.DeleteFunc(append(List{}, paths...), func(path string) bool { return !slices.Contains(t.names, path) })
	}
	known := Mapping{
		Series: columnsOnly(m.Series), Labels: columnsOnly(m.Labels), Covariates: columnsOnly(m.Covariates),
		Time: strings.Join(columnsOnly(List{m.Time}), ""), TimeFormat: m.TimeFormat, Booleans: m.Booleans,
	}
	if values := columnsOnly(m.Value); len(values) > 0 {
		known.Value = values
	}
	r, err := t.findRoles(known)
	if err != nil {
		return m
	}
	names := func(columns []int) (names List) {
		for _, column := range columns {
			names = append(names, t.names[column])
		}
		return names
	}
	if measures := slices.DeleteFunc(slices.Clone(r.values), t.isSerialNumber); len(measures) > 0 {
		r.values = measures
	}
	inferred := Mapping{Series: names(r.series), Value: names(r.values)}
	if len(t.names) >= maxProposedFields {
		inferred.Value = List{wildcard}
	}
	if len(r.time) == 1 {
		inferred.Time, m.TimeFormat = t.names[r.time[0]], r.timeFormat
	} else if m.Format == formatDebezium {
		inferred.Time = "$timestamp"
	}
	return m.orElse(inferred)
}

// isSerialNumber recognises the ids and sequence numbers that events carry beside their measures.
func (t *table) isSerialNumber(column int) bool {
	name := leafName(t.names[column])
	return isSeriesName(name) || words("seq", "sequence").has(name)
}

// proposeEvents finds a record's events, and sets m.Each if they are an array of objects in a field.
func proposeEvents(root *fastjson.Value, m *Mapping) []*fastjson.Value {
	if m.Format == formatConnect || m.Format == formatDebezium {
		root, _ = openConnectEnvelope(root, &fastjson.Arena{})
	}
	if m.Format == formatDebezium {
		root, _ = debeziumRow(root)
	}
	if m.Each == "" && m.Value == nil && !root.Exists("value") {
		root.GetObject().Visit(func(key []byte, node *fastjson.Value) {
			if m.Each == "" && node.Type() == fastjson.TypeArray && node.GetObject("0") != nil {
				m.Each = escapeStep(key)
			}
		})
	}
	if m.Each != "" {
		root = root.Get(parsePath(m.Each).steps...)
	}
	if root.GetObject() != nil {
		return []*fastjson.Value{root}
	}
	return root.GetArray()
}

func escapeStep(key []byte) string { return strings.ReplaceAll(string(key), ".", `\.`) }

// flattener makes a row of each event, with a column for each path to a string or a number.
type flattener struct {
	table
	classifier *classifier
	columns    map[string]int
	cells      [][]byte
	scope      scope
}

// maxProposedFields is more than anyone would list; wildcards serve beyond it.
const maxProposedFields = 1024

func (f *flattener) add(event *fastjson.Value) {
	if len(f.rows) >= sampleRows {
		return
	}
	f.cells = make([][]byte, len(f.names))
	f.addFields("", event)
	f.rows = append(f.rows, f.classifier.row(0, f.cells))
}

func (f *flattener) addFields(prefix string, object *fastjson.Value) {
	object.GetObject().Visit(func(key []byte, node *fastjson.Value) {
		if len(prefix)+len(key) > MaxNameBytes {
			return
		}
		name := prefix + escapeStep(key)
		text, isScalar := f.scope.scalar(node)
		if !isScalar {
			f.addFields(name+".", node)
			return
		}
		column, known := f.columns[name]
		if !known && len(f.names) >= maxProposedFields {
			return
		} else if !known {
			column = len(f.names)
			f.columns[name], f.names, f.cells = column, append(f.names, name), append(f.cells, nil)
		}
		f.cells[column] = bytes.Clone(text)
	})
}
