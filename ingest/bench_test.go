package ingest_test

import (
	"strings"
	"testing"

	"tidecast/ingest"
	"tidecast/ingest/internal/testkit"
)

func BenchmarkDecode(b *testing.B) {
	record := func(value []byte) ingest.Record {
		return ingest.Record{Key: []byte("k"), Value: value, Time: testkit.Stamp}
	}
	channel := "[" + strings.Repeat("-1234.56,", 63) + "7.5]"
	cases := append([]example{
		{name: "plain", record: record([]byte(`{"series":"meter-7","time":"2026-03-10T12:00:00Z","value":17.25}`))},
		{name: "chunk 8x64", config: "chunk={channels='d',rate=250}", record: record([]byte(`{"d":[` + strings.Repeat(channel+",", 7) + channel + "]}"))},
		{name: "OTLP Protobuf", config: "format='otlp'", record: record(otlpPayload(b, 100))},
		{name: "Avro", config: tankMapping, record: record(unhex(avroWire))},
		{name: "Protobuf", config: tankMapping, record: record(unhex(protoWire))},
		{name: "JSON Schema", config: tankMapping, record: record(append(unhex("00 00000005"), `{"tank":"t9","seen":1777881600,"level":2.5}`...))},
	}, manualExamples(b)...)
	registry := startRegistry(b).open(b)
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			decoder, total := newDecoder(b, c.config, registry), 0
			readings, err := decoder.Decode(b.Context(), nil, c.record)
			b.ReportAllocs()
			for b.Loop() {
				readings, err = decoder.Decode(b.Context(), readings[:0], c.record)
				total += len(readings)
			}
			if err != nil || total == 0 {
				b.Fatalf("%d readings, %v", total, err)
			}
			testkit.ReportPerReading(b, total)
		})
	}
}
