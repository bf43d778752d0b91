package ingest

import (
	"bytes"
	"context"
	"strings"

	"github.com/valyala/fastjson"

	"tidecast/ingest/literal"
)

// treeDecoder reads the formats that are JSON or can become it. It takes off the wire format and
// the envelopes, and finds the events.
type treeDecoder struct {
	format   string
	registry *Registry
	each     *path
	decimals map[*path]int
	events   *eventReader
	parser   fastjson.Parser
	arena    fastjson.Arena
	single   [1]*fastjson.Value // the events of a record that has just one
}

const (
	// A parsed value takes forty times the bytes of the shortest text for it, so values have a limit too.
	maxJSONValues = 2 * MaxReadings
	// After a record this large, the parser's buffers are given back.
	largeRecordBytes = 1 << 20
)

func newTreeDecoder(m Mapping, registry *Registry, out *Collector) *treeDecoder {
	d := &treeDecoder{format: m.Format, registry: registry, events: newEventReader(m, out), decimals: map[*path]int{}}
	if m.Each != "" {
		d.each = parsePath(m.Each)
	}
	for field, scale := range m.DecimalScale {
		d.decimals[parsePath(field)] = scale
	}
	return d
}

func (d *treeDecoder) decode(ctx context.Context, record Record) error {
	text, framed, err := d.unframe(ctx, record)
	if err != nil {
		return err
	}
	if len(text) > largeRecordBytes {
		defer func() { d.parser, d.arena = fastjson.Parser{}, fastjson.Arena{} }()
	}
	d.events.scope.record, d.events.structDecimals = record, framed || d.fromConnect()
	events, err := d.findEvents(text)
	for i := 0; i < len(events) && err == nil; i++ {
		err = d.readEvent(events[i])
	}
	return err
}

func (d *treeDecoder) fromConnect() bool {
	return d.format == FormatConnect || d.format == FormatDebezium
}

// findEvents parses a record's JSON, and makes it the scope of the paths.
func (d *treeDecoder) findEvents(text []byte) ([]*fastjson.Value, error) {
	node, err := parseJSON(&d.parser, text)
	if d.arena.Reset(); err == nil && d.fromConnect() {
		node, err = openConnectEnvelope(node, &d.arena)
	}
	s := &d.events.scope
	s.root, s.serial = node, s.serial+1
	if err == nil && d.format == FormatDebezium {
		node, err = debeziumRow(node)
	}
	if err != nil {
		return nil, err
	}
	if s.event = node; d.each != nil {
		node = s.node(d.each)
	} else if d.format == FormatTelegraf && node.Exists("metrics") {
		node = node.Get("metrics")
	}
	switch {
	case node == nil || node.Type() == fastjson.TypeNull:
		return nil, nil
	case node.Type() == fastjson.TypeArray:
		return node.GetArray(), nil
	}
	d.single[0] = node
	return d.single[:], nil
}

// Events gives the parts of a JSON payload at which a mapping's paths start, by its format and its
// key each. A payload that cannot be read has none.
func Events(payload []byte, m Mapping) []*fastjson.Value {
	events, _ := newTreeDecoder(Mapping{Format: m.Format, Each: m.Each}, nil, nil).findEvents(payload)
	return events
}

// LastEvent gives the last event of the record just decoded, or nil if the format is not JSON.
func (d *Decoder) LastEvent() *fastjson.Value {
	if tree, ok := d.payload.(*treeDecoder); ok {
		return tree.events.scope.event
	}
	return nil
}

func parseJSON(parser *fastjson.Parser, text []byte) (*fastjson.Value, error) {
	if len(text) > maxJSONValues && bytes.Count(text, []byte(","))+bytes.Count(text, []byte("[")) > maxJSONValues {
		return nil, Refuse(ReasonLimit, "more than %d JSON values in one record", maxJSONValues)
	}
	root, err := parser.ParseBytes(text)
	switch {
	case err == nil:
		return root, nil
	case strings.Contains(err.Error(), "too big depth"):
		return nil, Refuse(ReasonLimit, "JSON nested deeper than %d levels", MaxNesting)
	}
	// The parser repeats itself for each level of nesting; the cause comes last.
	cause, tail, _ := strings.Cut(err.Error(), "; unparsed tail: ")
	if tail == `""` {
		return nil, Refuse(ReasonMalformed, "JSON that ends too early: %s", literal.Excerpt(text))
	}
	if tail == "" {
		_, tail, _ = strings.Cut(cause, ": ")
	}
	return nil, Refuse(ReasonMalformed, "not valid JSON at %s", tail)
}

func (d *treeDecoder) readEvent(event *fastjson.Value) error {
	d.events.scope.event = event
	for field, scale := range d.decimals {
		if err := resolveDecimal(d.events.scope.node(field), scale, &d.arena); err != nil {
			return err
		}
	}
	return d.events.read()
}
