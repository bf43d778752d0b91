package ingest

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/twmb/avro"

	"tidecast/ingest/literal"
)

func compileAvro(text string, references []namedSchema) (transcoder, error) {
	options := []avro.SchemaOpt{
		avro.WithLaxNames(nil),
		localTimestamp("local-timestamp-millis", time.UnixMilli),
		localTimestamp("local-timestamp-micros", time.UnixMicro),
		localTimestamp("local-timestamp-nanos", func(nanos int64) time.Time { return time.Unix(0, nanos) }),
	}
	var cache avro.SchemaCache
	for _, reference := range references {
		if _, err := cache.Parse(reference.text, options...); err != nil {
			return nil, fmt.Errorf("reference %s: %w", reference.name, err)
		}
	}
	schema, err := cache.Parse(text, options...)
	if err != nil {
		return nil, err
	}
	return func(body []byte) ([]byte, error) {
		var value any
		rest, err := schema.Decode(body, &value)
		if err != nil {
			return nil, err
		}
		if len(rest) > 0 {
			return nil, fmt.Errorf("%d bytes are left over", len(rest))
		}
		return json.Marshal(forJSON(value))
	}, nil
}

// localTimestamp writes a wall-clock time without an offset, so that the stream's zone applies.
func localTimestamp(logicalType string, fromEpoch func(int64) time.Time) avro.SchemaOpt {
	return avro.WithCustomType(avro.CustomType{
		LogicalType: logicalType, AvroType: "long",
		Decode: func(value any, _ *avro.SchemaNode) (any, error) {
			count, _ := value.(int64)
			return fromEpoch(count).UTC().Format("2006-01-02T15:04:05.999999999"), nil
		},
	})
}

// forJSON replaces, in place, the decoded values that JSON would refuse or write as something else.
func forJSON(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = forJSON(item)
		}
	case []any:
		for i, item := range v {
			v[i] = forJSON(item)
		}
	case float64:
		if math.IsNaN(literal.FiniteOrNaN(v)) {
			return nil
		}
	case float32:
		if math.IsNaN(literal.FiniteOrNaN(float64(v))) {
			return nil
		}
	case *big.Rat:
		number, _ := v.Float64()
		return forJSON(number)
	case time.Time:
		return v.Format(time.RFC3339Nano) // which, unlike its marshaller, takes any year
	case [16]byte:
		return fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:])
	}
	return value
}
