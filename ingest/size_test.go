package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"tidecast/ingest"
	"tidecast/ingest/internal/testkit"
)

// BenchmarkRecordSize decodes each format that can carry many readings in a record, at two sizes.
func BenchmarkRecordSize(b *testing.B) {
	for name, n := range map[string]int{"usual": 100, "tenfold": 1000} {
		list := func(before, item, separator, after string) []byte {
			items := make([]string, n)
			for i := range items {
				items[i] = fmt.Sprintf(item, i)
			}
			return []byte(before + strings.Join(items, separator) + after)
		}
		for _, c := range []struct {
			format, config string
			value          []byte
		}{
			{"JSON", "", list("[", `{"series":"meter-%d","time":"2026-03-10T12:00:00Z","value":17.25}`, ",", "]")},
			{"Telegraf", "format='telegraf'", list(`{"metrics":[`, `{"name":"mem","tags":{"host":"db%d"},"fields":{"used":812},"timestamp":1777881600}`, ",", "]}")},
			{"Influx", "format='influx'", list("", "pump,id=%d bar=2.25 1777881600500000000", "\n", "")},
			{"OTLP", "format='otlp'", otlpPayload(b, n)},
			{"chunk", "chunk={channels='d',rate=250}", list(`{"d":[[`, "%d.25", ",", "]]}")},
		} {
			b.Run(name+"/"+c.format, func(b *testing.B) {
				decoder, record := newDecoder(b, c.config, nil), ingest.Record{Key: []byte("k"), Value: c.value, Time: testkit.Stamp}
				readings, err := decoder.Decode(b.Context(), nil, record)
				for b.Loop() {
					readings, err = decoder.Decode(b.Context(), readings[:0], record)
				}
				if err != nil || len(readings) != n {
					b.Fatalf("%d readings, %v", len(readings), err)
				}
				b.ReportMetric(float64(n), "readings")
			})
		}
	}
}
