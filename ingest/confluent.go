package ingest

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"tidecast/ingest/literal"
)

// schemaHeader is the record header in which newer producers name the schema.
const schemaHeader = "__value_schema_id"

// schemaID is a schema's name in Confluent's wire format: byte 0 and a 4-byte number, or byte 1
// and a 16-byte GUID.
type schemaID [17]byte

// cutSchemaID splits the id from what follows it.
func cutSchemaID(data []byte) (id schemaID, rest []byte, ok bool) {
	length := len(id)
	if len(data) > 0 && data[0] == 0 {
		length = 5
	}
	if len(data) < length || data[0] > 1 {
		return id, nil, false
	}
	copy(id[:], data[:length])
	return id, data[length:], true
}

// resource is the schema's place in the registry's API.
func (id schemaID) resource() string {
	if id[0] == 0 {
		return fmt.Sprintf("schemas/ids/%d", binary.BigEndian.Uint32(id[1:]))
	}
	return fmt.Sprintf("schemas/guids/%x-%x-%x-%x-%x", id[1:5], id[5:7], id[7:9], id[9:11], id[11:])
}

// transcoder turns the body of a record under one schema into JSON. Goroutines may share it.
type transcoder func(body []byte) ([]byte, error)

// cutFrame finds the schema's id and the body of a record in Confluent's wire format.
func cutFrame(record Record) (id schemaID, body []byte, framed bool) {
	if id, indexes, ok := cutSchemaID(record.header(schemaHeader)); ok {
		// Protobuf's message indexes follow the id, wherever that is.
		return id, slices.Concat(indexes, record.Value), true
	}
	return cutSchemaID(record.Value)
}

// unframe gives a record's value as JSON, and reports whether it came in Confluent's wire format.
func (d *treeDecoder) unframe(ctx context.Context, record Record) (text []byte, framed bool, err error) {
	id, body, framed := cutFrame(record)
	switch {
	case !framed && (d.format == FormatAvro || d.format == FormatProtobuf):
		return nil, false, Refuse(ReasonMalformed, "not in Confluent's wire format: no schema id before %s", literal.Excerpt(record.Value))
	case !framed:
		return record.Value, false, nil
	case d.format == FormatJSONSchema:
		return body, true, nil
	}
	text, err = d.registry.transcode(ctx, id, body)
	return text, true, err
}

// Unframe gives the value of a record in Confluent's wire format as JSON, and any other as it is.
// The registry may be nil.
func (r *Registry) Unframe(ctx context.Context, record Record) ([]byte, error) {
	if id, body, framed := cutFrame(record); framed {
		return r.transcode(ctx, id, body)
	}
	return record.Value, nil
}

func (r *Registry) transcode(ctx context.Context, id schemaID, body []byte) ([]byte, error) {
	if r == nil && bytes.HasPrefix(body, []byte("{")) {
		return body, nil
	} else if r == nil {
		return nil, Refuse(ReasonSchema, "the record seems to be in Confluent's wire format, but schema_registry.url is not set")
	}
	transcode, err := r.transcoder(ctx, id)
	if err != nil {
		return nil, err
	}
	text, err := transcode(body)
	if err != nil {
		return nil, Refuse(ReasonMalformed, "the record does not fit %s: %.200s", id.resource(), err.Error())
	}
	return text, nil
}
