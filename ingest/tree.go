package ingest

import (
	"bytes"
	"context"
	"strings"

	"github.com/valyala/fastjson"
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
}

const (
	// A parsed value takes forty times the bytes of the shortest text for it, so values have a limit too.
	maxJSONValues = 2 * MaxReadings
	// After a record this large, the parser's buffers are given back.
	largeRecordBytes = 1 << 20
)

func newTreeDecoder(m Mapping, registry *Registry, out *collector) *treeDecoder {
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
	root, err := parseJSON(&d.parser, text)
	if err != nil {
		return err
	}
	connect := d.format == formatConnect || d.format == formatDebezium
	d.arena.Reset()
	if connect {
		if root, err = openConnectEnvelope(root, &d.arena); err != nil {
			return err
		}
	}
	d.events.structDecimals = connect || framed
	s := &d.events.scope
	s.record, s.root, s.event = record, root, root
	s.serial++
	return d.readEvents(root)
}

func parseJSON(parser *fastjson.Parser, text []byte) (*fastjson.Value, error) {
	if len(text) > maxJSONValues && bytes.Count(text, []byte(","))+bytes.Count(text, []byte("[")) > maxJSONValues {
		return nil, refuse(ReasonLimit, "more than %d JSON values in one record", maxJSONValues)
	}
	root, err := parser.ParseBytes(text)
	switch {
	case err == nil:
		return root, nil
	case strings.Contains(err.Error(), "too big depth"):
		return nil, refuse(ReasonLimit, "JSON nested deeper than %d levels", MaxNesting)
	}
	// The parser repeats itself for each level of nesting; the cause comes last.
	cause, tail, _ := strings.Cut(err.Error(), "; unparsed tail: ")
	if tail == `""` {
		return nil, refuse(ReasonMalformed, "JSON that ends too early: %s", excerpt(text))
	}
	if tail == "" {
		_, tail, _ = strings.Cut(cause, ": ")
	}
	return nil, refuse(ReasonMalformed, "not valid JSON at %s", tail)
}

func (d *treeDecoder) readEvents(node *fastjson.Value) (err error) {
	if d.format == formatDebezium {
		if node, err = debeziumRow(node); err != nil {
			return err
		}
		d.events.scope.event = node
	}
	if d.each != nil {
		node = d.events.scope.node(d.each)
	} else if d.format == formatTelegraf && node.Exists("metrics") {
		node = node.Get("metrics")
	}
	if node == nil || node.Type() == fastjson.TypeNull {
		return nil
	}
	if node.Type() != fastjson.TypeArray {
		return d.readEvent(node)
	}
	for _, event := range node.GetArray() {
		if err := d.readEvent(event); err != nil {
			return err
		}
	}
	return nil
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
