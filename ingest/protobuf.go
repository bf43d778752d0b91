package ingest

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// confluentImports declare the types that Confluent's registry lets a schema import without a reference.
var confluentImports = map[string]string{
	"confluent/type/decimal.proto": `syntax = "proto3"; package confluent.type;
		message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }`,
	"confluent/meta.proto": `syntax = "proto3"; package confluent; import "google/protobuf/descriptor.proto";
		message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
		extend google.protobuf.FileOptions { Meta file_meta = 1088; }
		extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
		extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
		extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
		extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }`,
	"google/type/date.proto": `syntax = "proto3"; package google.type;
		message Date { int32 year = 1; int32 month = 2; int32 day = 3; }`,
	"google/type/timeofday.proto": `syntax = "proto3"; package google.type;
		message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }`,
	"google/type/latlng.proto": `syntax = "proto3"; package google.type;
		message LatLng { double latitude = 1; double longitude = 2; }`,
	"google/type/money.proto": `syntax = "proto3"; package google.type;
		message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }`,
}

func compileProtobuf(ctx context.Context, text string, references []namedSchema) (transcoder, error) {
	const main = "(schema)"
	sources := maps.Clone(confluentImports)
	for _, reference := range references {
		sources[reference.name] = reference.text
	}
	sources[main] = text
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(
		&protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(sources)},
	)}
	files, err := compiler.Compile(ctx, main)
	if err != nil {
		return nil, err
	}
	unmarshal := proto.UnmarshalOptions{DiscardUnknown: true, RecursionLimit: MaxNesting}
	// A plain proto3 field that is absent is a real zero; an optional one stays absent.
	marshal := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true, Resolver: files.AsResolver()}
	return func(body []byte) ([]byte, error) {
		descriptor, body, err := cutMessageIndexes(files[0], body)
		if err != nil {
			return nil, err
		}
		message := dynamicpb.NewMessage(descriptor)
		if err := unmarshal.Unmarshal(body, message); err != nil {
			return nil, err
		}
		return marshal.Marshal(message)
	}, nil
}

var errMessageIndexes = errors.New("its message indexes lead to no message")

// cutMessageIndexes reads the list of zigzag varints that leads to the record's message among the
// file's nested ones. The empty list stands for the first.
func cutMessageIndexes(file protoreflect.FileDescriptor, body []byte) (message protoreflect.MessageDescriptor, rest []byte, err error) {
	next := func() int64 {
		value, size := binary.Varint(body)
		if size <= 0 {
			return -1
		}
		body = body[size:]
		return value
	}
	count, messages := next(), file.Messages()
	if count < 0 || messages.Len() == 0 {
		return nil, nil, errMessageIndexes
	}
	message = messages.Get(0)
	for range count {
		index := next()
		if index < 0 || index >= int64(messages.Len()) {
			return nil, nil, errMessageIndexes
		}
		message = messages.Get(int(index))
		messages = message.Messages()
	}
	return message, body, nil
}
