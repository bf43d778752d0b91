package ingest

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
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
	case !framed && (d.format == formatAvro || d.format == formatProtobuf):
		return nil, false, refuse(ReasonMalformed, "not in Confluent's wire format: no schema id before %s", excerpt(record.Value))
	case !framed:
		return record.Value, false, nil
	case d.format == formatJSONSchema, d.registry == nil && bytes.HasPrefix(body, []byte("{")):
		return body, true, nil
	case d.registry == nil:
		return nil, true, refuse(ReasonSchema, "the record is in Confluent's wire format, but no schema registry is configured")
	}
	transcode, err := d.registry.transcoder(ctx, id)
	if err != nil {
		return nil, true, err
	}
	if text, err = transcode(body); err != nil {
		return nil, true, refuse(ReasonMalformed, "the record does not fit %s: %.200s", id.resource(), err.Error())
	}
	return text, true, nil
}
