package infer_test

import (
	"fmt"
	"testing"

	"tidecast/ingest"
	"tidecast/ingest/infer"
	"tidecast/ingest/internal/testkit"
)

func TestProposals(t *testing.T) {
	for _, c := range []struct {
		values []string
		want   string
	}{
		{[]string{`{"meter":"a","ts":1777881600000,"kw":1.5,"seq":1}`, `{"meter":"b","ts":1777881600001,"kw":"2","seq":2}`}, "series='meter'\ntime='ts'\nvalue='kw'"},
		{[]string{`{"rows":[{"at":"2026-05-04 08:00","m":{"v":1}},{"at":"2026-05-04 08:01","m":{"v":1}}]}`}, "each='rows'\ntime='at'\nvalue='m.v'"},
		{[]string{`{"op":"c","after":{"id":1,"tank":"t","level":2}}`}, "format='debezium'\nseries='tank'\ntime='$timestamp'\nvalue='level'"},
		{[]string{`{"name":"n","fields":{"a":1},"timestamp":1}`}, "format='telegraf'"},
		{[]string{`{"name":"n","labels":{"__name__":"n"},"timestamp":1,"value":"1"}`}, "format='prometheus'"},
		{[]string{"pump bar=2"}, "format='influx'"},
		{[]string{`{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"n","gauge":{"dataPoints":[{"asInt":"1"}]}}]}]}]}`}, "format='otlp'"},
		{[]string{"\n\x14\x12\x12\x12\x10\n\x01n*\x0b\n\x091\x01\x00\x00\x00\x00\x00\x00\x00"}, "format='otlp'"},
		{[]string{"hello"}, ""},
		{[]string{`{"only":"text"}`}, ""},
	} {
		var records []ingest.Record
		for _, value := range c.values {
			records = append(records, ingest.Record{Value: []byte(value), Time: testkit.Stamp})
		}
		got, ok := infer.Propose(records, ingest.Mapping{})
		if ok != (c.want != "") {
			t.Errorf("%q: a proposal is %v", c.values, ok)
		} else if ok {
			testkit.Expect(t, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", testkit.ParseSettings(t, c.want).Mapping))
		}
	}
}
