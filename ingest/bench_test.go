package ingest_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"tidecast/ingest"
	"tidecast/window"
)

func reportPerReading(b *testing.B, readings int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(readings), "ns/reading")
}

func BenchmarkDecode(b *testing.B) {
	record := func(value []byte) ingest.Record { return ingest.Record{Key: []byte("k"), Value: value, Time: stamp} }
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
			reportPerReading(b, total)
		})
	}
}

func BenchmarkFile(b *testing.B) {
	const seconds = 5000
	rows := func(header, layout string, series int) []string {
		rows := []string{header}
		for i := range seconds * series {
			at := stamp.Add(time.Duration(i/series) * time.Second).Format(time.RFC3339)
			rows = append(rows, fmt.Sprintf(layout, i%series, at, float64(i*7919%100_000)/100))
		}
		return rows
	}
	long := rows("series,time,value", "meter-%d,%s,%g", 100)
	backwards := slices.Clone(long)
	slices.Reverse(backwards[1:])
	for _, c := range []struct {
		name, text string
		asArrived  bool
	}{
		{name: "long", text: strings.Join(long, "\n")},
		{name: "long as arrived", text: strings.Join(long, "\n"), asArrived: true},
		{name: "long gzipped", text: gzipped(strings.Join(long, "\n"))},
		{name: "long unsorted", text: strings.Join(backwards, "\n")},
		{name: "wide", text: strings.Join(rows("", "%[2]s"+strings.Repeat(",%[3]g", 100), 1), "\n")},
		{name: "JSON Lines", text: strings.Join(rows("", `{"series":"meter-%d","time":%q,"value":%g}`, 100), "\n")},
	} {
		b.Run(c.name, func(b *testing.B) {
			batch, total := make([]window.Reading, 1024), 0
			for b.Loop() {
				file, err := ingest.NewFile(strings.NewReader(c.text), c.name, ingest.FileOptions{AsArrived: c.asArrived})
				for err == nil {
					var n int
					n, err = file.Read(batch)
					total += n
				}
				if err != io.EOF || file.Close() != nil { //nolint:errorlint // The end is never wrapped.
					b.Fatal(err)
				}
			}
			reportPerReading(b, total)
		})
	}
}
