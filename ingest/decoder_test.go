package ingest_test

import (
	"fmt"
	"math"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	metrics "go.opentelemetry.io/proto/slim/otlp/metrics/v1"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"tidecast/ingest"
	"tidecast/ingest/internal/testkit"
	"tidecast/window"
)

const now = " 2026-05-04T08:00:00Z "

func TestRecords(t *testing.T) {
	const (
		tank     = "series='tank'\ntime='at'\nvalue='level'\n"
		debezium = tank + "format='debezium'"
		rated    = "chunk={channels='d',rate=1}"
	)
	for _, c := range []struct{ name, config, key, value, want string }{
		{"plain", "", "k", `{"series":"m","time":"2026-01-02T03:04:05+01:00","value":17}`, "m 2026-01-02T02:04:05Z 17"},
		{"key and timestamp serve", "", "k", `{"value":"-1.5e3"}`, "k" + now + "-1500"},
		{"bare number", "", "k", ` 21.5 `, "k" + now + "21.5"},
		{"numeric series", "", "", `{"series":7,"value":1}`, "7" + now + "1"},
		{"escapes", "", "", `{"series":"\u00e9\"","value":1}`, `é"` + now + "1"},
		{"binary key", "", "\xff\x01", `{"value":1}`, `\xff\x01` + now + "1"},
		{"missing is never zero", "", "k", `[{"value":null},{"value":""},{"value":"NaN"},{"value":"+Inf"},{"value":NaN},{"value":0}]`, "k" + now + "0"},
		{"tombstone", "", "k", ``, ""},
		{"no value", "", "k", `{"kw":1}`, `bad_value: no field "value"…`},
		{"case counts", "", "k", `{"Value":1}`, `bad_value: …`},
		{"text for a value", "", "k", `[{"value":1},{"value":"high"}]`, `bad_value: field "value" holds "high"…`},
		{"boolean", "", "k", `{"value":true}`, `bad_value: …set booleans…`},
		{"booleans asked for", "booleans=true", "k", `[{"value":true},{"value":false}]`, "k" + now + "1\nk" + now + "0"},
		{"nameless", "", "", `{"meter":"m","value":1}`, `bad_series: …`},
		{"cut short", "", "k", `{"value":1`, `malformed: JSON that ends too early…`},
		{"not JSON", "", "k", `hello`, `malformed: not valid JSON at "hello"`},
		{"named value absent", tank, "", `{"type":"heartbeat"}`, ""},
		{"named series absent", tank, "k", `{"at":1,"level":1}`, `bad_series: no field "tank"…`},
		{"named time absent", tank, "", `{"tank":"t","level":1}`, `bad_time: no field "at"…`},
		{"time is an object", "", "k", `{"time":{},"value":1}`, `bad_time: …`},
		{"wildcard skips what describes", "series='id'\ntime='t'\nvalue='*'\ncovariates='c'", "", `{"id":4,"t":1777881600,"c":9,"a":1,"b":{"x":[2]},"s":"text"}`,
			"4/a" + now + "1 9\n4/b.x.0" + now + "2 9"},
		{"no key wanted", "series=[]\nvalue='kw'", "k", `{"kw":1}`, "kw" + now + "1"},
		{"keys with points", `value=['a\.b','c.d']`, "", `{"a.b":1,"c.d":2}`, "a.b" + now + "1\nc.d" + now + "2"},
		{"root and header", "each='rows'\nseries=['$.site','$header.unit']\nvalue='v'", "", `{"site":"s","rows":[{"v":1},{"v":2}]}`, "s/kW" + now + "1\ns/kW" + now + "2"},
		{"labels cannot forge others", "labels=['tags','n']", "k", `{"tags":{"a":"1,b=2"},"n":3,"value":1}`, `{a=1\,b\=2,n=3}` + now + "1"},
		{"where takes numbers and lists", "where={kind=[1,2],ok=true}", "k", `[{"kind":2,"ok":true,"value":1},{"kind":3,"ok":true,"value":2},{"kind":1,"value":3}]`, "k" + now + "1"},
		{"unreadable covariates", "covariates=['a','b','c']\nahead={a=['x','y']}", "k", `{"value":1,"a":"n/a","b":"warm","c":true,"y":[5,null]}`, "k" + now + "1 NaN→[NaN 5] NaN 1"},

		{"telegraf batch", "format='telegraf'\nvalue='fields.a'", "", `{"metrics":[{"name":"n","fields":{"a":1,"b":2},"timestamp":1777881600000}]}`, "n/a" + now + "1"},
		{"prometheus stale", "format='prometheus'", "", `{"name":"up","timestamp":"2026-05-04T08:00:00Z","value":"NaN"}`, ""},
		{"prometheus gauge", "format='prometheus'", "", `{"name":"up","labels":{"a":"x_total"},"timestamp":1777881600,"value":"1"}`, "up{a=x_total}" + now + "1"},
		{"influx choice", "format='influx'\nvalue=['on']\nbooleans=true\ncovariates='t'", "", "# c\np on=t,x=1,t=4\r\n", "p/on" + now + "1 4"},
		{"influx fault", "format='influx'", "", "p x=1\np x=", "malformed: …line 2…"},
		{"otlp fault", "format='otlp'", "", `{"value":1}`, "malformed: …"},

		{"connect numeric decimal", "format='connect'\ndecimal_scale={value=2}", "k", `{"value":1.5}`, "k" + now + "1.5"},
		{"connect scale unknown", "format='connect'", "k", `{"value":"MDk="}`, "bad_value: …set decimal_scale"},
		{"connect date", "format='connect'", "k", `{"schema":{"fields":[{"field":"time","name":"org.apache.kafka.connect.data.Date"}]},"payload":{"time":365,"value":1}}`, "k 1971-01-01T00:00:00Z 1"},
		{"debezium envelope", debezium, "", `{"schema":{"fields":[{"field":"after","fields":[{"field":"level","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"1"}}]}]},
			"payload":{"op":"r","after":{"tank":"t","at":"2026-05-04T10:00:00+02:00","level":"AIA="}}}`, "t" + now + "12.8"},
		{"debezium variable scale", debezium, "", `{"op":"c","after":{"tank":"t","at":1777881600,"level":{"scale":3,"value":"gA=="}}}`, "t" + now + "-0.128"},
		{"debezium deletion", debezium, "", `{"op":"d","before":{"tank":"t","at":1,"level":1},"after":null}`, ""},
		{"debezium empty envelope", debezium, "", `{"schema":null,"payload":null}`, ""},
		{"debezium key is no name", "format='debezium'\ntime='$timestamp'\nvalue='v'", `{"id":1}`, `{"op":"c","after":{"v":1}}`, "v" + now + "1"},
		{"debezium flattened", debezium, "", `{"tank":"t"}`, `malformed: no field "op"…`},

		{"chunk of one channel", rated, "k", `{"d":[1,null,3]}`, "k/ch0 2026-05-04T07:59:58Z 1\nk/ch0" + now + "3"},
		{"chunk with literal lists", "chunk={samples='d',time_channel=0,pick=[2,1],names=['z','y']}", "", `{"d":[[1777881600,1,2]]}`, "z" + now + "2\ny" + now + "1"},
		{"chunk absent", rated, "", `{"type":"status"}`, ""},
		{"chunk ragged", rated, "", `{"d":[[1,2],[3]]}`, "bad_value: row 1…"},
		{"chunk short of times", "chunk={channels='d',times='t'}", "", `{"d":[[1,2]],"t":[1]}`, "bad_time: …1 times for 2 samples"},
		{"chunk short of names", "chunk={channels='d',rate=1,names='n'}", "", `{"d":[[1],[2]],"n":["a"]}`, "bad_series: 1 names for 2 channels"},
		{"chunk pick beyond", "chunk={channels='d',rate=1,pick=[5]}", "", `{"d":[[1]]}`, `bad_value: no channel "5"…`},
	} {
		t.Run(c.name, func(t *testing.T) {
			record := ingest.Record{Key: []byte(c.key), Value: []byte(c.value), Time: testkit.Stamp, Headers: []ingest.Header{{Key: "unit", Value: []byte("kW")}}}
			testkit.Expect(t, outcome(t, newDecoder(t, c.config, nil), record), c.want)
		})
	}
}

func TestAMisspeltValueSendsRecordsToTheDeadLetters(t *testing.T) {
	decoder := newDecoder(t, "value='kW'", nil)
	repeat := func(value string) (last string) {
		for range 30 {
			last = outcome(t, decoder, ingest.Record{Key: []byte("k"), Value: []byte(value), Time: testkit.Stamp})
		}
		return last
	}
	testkit.Expect(t, repeat(`{"kw":1}`), `bad_value: no field "kW"…`)
	testkit.Expect(t, repeat(`{"kW":null}`), "")
	testkit.Expect(t, repeat(`{"type":"heartbeat"}`), "")
}

func TestSettingsThatMatchNoRecordAreNamed(t *testing.T) {
	const record = `{"type":"match","site":"s","rows":[{"kw":1,"temp":2,"next":[3],"m":{"a":{"v":1}}}]}`
	const rows = "each='rows'\n"
	for _, c := range [][3]string{
		{rows + "value=['kw','m.*.v']\nlabels=['$.site','$key']\ncovariates='temp'\nahead={temp='next'}", record, ""},
		{"each='row'\nvalue='kw'", record, `each "row"`},
		{"where={type='mach'}\nvalue='kw'", record, `where "type"`},
		{rows + "value=['kw','m.*.w']", record, `value "m.*.w"`},
		{rows + "value='kw'\nlabels='site'\ncovariates='tmp'\nahead={tmp='nxt'}", record, `labels "site", covariates "tmp", ahead "nxt"`},
		{"chunk={channels='d',rate=1}", record, `chunk "d"`},
		{"format='influx'\nvalue=['x','y']\ncovariates=['t','u']", "p x=1,u=2", `value "y", covariates "t"`},
	} {
		decoder := newDecoder(t, c[0], nil)
		outcome(t, decoder, ingest.Record{Key: []byte("k"), Value: []byte(c[1]), Time: testkit.Stamp})
		testkit.Expect(t, decoder.Unmatched(), c[2])
	}
}

func TestBadMappingsNameTheirKey(t *testing.T) {
	for config, want := range map[string]string{
		"format='xml'":                           "format: …telegraf…",
		"format='avro'":                          "format: …needs a schema registry",
		"time_format='yyyy-MM-dd'":               "time_format: …%d.%m.%Y…",
		"format='otlp'\nvalue='x'":               "value: has no meaning…",
		"format='debezium'":                      "time: …",
		"ahead={temp='outlook'}":                 "ahead: …",
		"value=[]":                               "value: …",
		"decimal_scale={kw=999}":                 "decimal_scale: …",
		"chunk={rate=1}":                         "chunk: give either…",
		"chunk={channels='d'}":                   "chunk: give exactly one…",
		"chunk={channels='d',rate=-1}":           "chunk.rate: …",
		"value='v'\nchunk={channels='d',rate=1}": "value: …",
	} {
		_, err := ingest.NewDecoder(testkit.ParseSettings(t, config).Mapping, nil, nil)
		testkit.Expect(t, fmt.Sprint(err), want)
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string {
		return `{"value":1,"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	named := func(length int) string { return `{"value":1,"series":"` + strings.Repeat("n", length) + `"}` }
	zeros := func(count int) string { return `{"d":[0` + strings.Repeat(",0", count-1) + "]}" }
	for _, c := range []struct{ config, value, want string }{
		{"", nested(ingest.MaxNesting), "k" + now + "1"},
		{"", nested(ingest.MaxNesting + 1), "over_limit: …deeper than 300…"},
		{"", named(ingest.MaxNameBytes), "nnn…" + now + "1"},
		{"", named(ingest.MaxNameBytes + 1), "over_limit: …longer than 4096 bytes"},
		{"", "1" + strings.Repeat(" ", ingest.MaxRecordBytes-1), "k" + now + "1"},
		{"", "1" + strings.Repeat(" ", ingest.MaxRecordBytes), "over_limit: …"},
		{"", zeros(3 * ingest.MaxReadings), "over_limit: …JSON values…"},
		{"chunk={channels='d',rate=1,pick=[0" + strings.Repeat(",0", 1024) + "]}", zeros(1024), "over_limit: …readings…"},
		{"each='d'\nseries='$.s'", `{"s":"` + strings.Repeat("n", 4000) + `",` + zeros(40_000)[1:], "over_limit: …in all"},
	} {
		testkit.Expect(t, outcome(t, newDecoder(t, c.config, nil), ingest.Record{Key: []byte("k"), Value: []byte(c.value), Time: testkit.Stamp}), c.want)
	}
}

func otlpPayload(t testing.TB, points int) []byte {
	t.Helper()
	sum := &metrics.Sum{IsMonotonic: true, AggregationTemporality: metrics.AggregationTemporality_AGGREGATION_TEMPORALITY_CUMULATIVE}
	for shard := range points {
		sum.DataPoints = append(sum.DataPoints, &metrics.NumberDataPoint{
			StartTimeUnixNano: uint64(testkit.Stamp.Add(-time.Hour).UnixNano()), TimeUnixNano: uint64(testkit.Stamp.UnixNano()) + 1,
			Value:      &metrics.NumberDataPoint_AsInt{AsInt: 5},
			Attributes: []*common.KeyValue{{Key: "shard", Value: &common.AnyValue{Value: &common.AnyValue_IntValue{IntValue: int64(shard)}}}},
		})
	}
	payload, err := proto.Marshal(&metrics.MetricsData{ResourceMetrics: []*metrics.ResourceMetrics{{ScopeMetrics: []*metrics.ScopeMetrics{{
		Scope:   &common.InstrumentationScope{Name: "app"},
		Metrics: []*metrics.Metric{{Name: "sent", Data: &metrics.Metric_Sum{Sum: sum}}},
	}}}}})
	if err != nil {
		t.Fatal(err)
	}
	return payload
}

func TestOTLPInProtobufTellsWhenACounterStarted(t *testing.T) {
	readings, err := newDecoder(t, "format='otlp'", nil).Decode(t.Context(), nil, ingest.Record{Value: otlpPayload(t, 1)})
	testkit.Expect(t, testkit.Lines(readings), "sent{otel.scope.name=app,shard=0} 2026-05-04T08:00:00.000000001Z 5 counter")
	if err != nil || !readings[0].CounterStart.Equal(testkit.Stamp.Add(-time.Hour)) {
		t.Errorf("got %+v, %v", readings, err)
	}
}

func TestPlainJSONAllocatesNothing(t *testing.T) {
	decoder, readings := newDecoder(t, "", nil), make([]window.Reading, 0, 1)
	record := ingest.Record{Value: []byte(`{"series":"meter-7","time":"2026-03-10T12:00:00.25Z","value":17.25}`)}
	if allocations := testing.AllocsPerRun(100, func() { readings, _ = decoder.Decode(t.Context(), readings[:0], record) }); allocations > 0 || len(readings) != 1 {
		t.Errorf("%v allocations for %d readings", allocations, len(readings))
	}
}

func TestAFloodOfNamesTakesBoundedMemory(t *testing.T) {
	decoder, before := newDecoder(t, "", nil), testkit.LiveHeap()
	for id := range 50_000 { // 100 MB of names
		key := strconv.AppendInt(make([]byte, 2000), int64(id), 10)
		if _, err := decoder.Decode(t.Context(), nil, ingest.Record{Key: key, Value: []byte("1"), Time: testkit.Stamp}); err != nil {
			t.Fatal(err)
		}
	}
	if grown := testkit.LiveHeap() - before; grown > 24<<20 {
		t.Errorf("the decoder holds %d MB", grown>>20)
	}
	runtime.KeepAlive(decoder)
}

func TestEncodedReadingsDecodeExactly(t *testing.T) {
	mapping := testkit.ParseSettings(t, "covariates=['a.b','c']\nahead={c=['c1','rest']}").Mapping
	encoder, decoder := ingest.NewEncoder(mapping), newDecoder(t, "covariates=['a.b','c']\nahead={c=['c1','rest']}", nil)
	finite := rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64)
	rapid.Check(t, func(r *rapid.T) {
		want := window.Reading{
			Series: rapid.StringN(1, 20, -1).Draw(r, "series"), Value: finite.Draw(r, "value"),
			Time: time.Unix(rapid.Int64Range(-6e10, 2e11).Draw(r, "second"), rapid.Int64Range(0, 1e9-1).Draw(r, "nanos")).UTC(),
			Covariates: []window.Covariate{
				{Value: math.NaN()}, {Value: finite.Draw(r, "now"), Ahead: rapid.SliceOfN(finite, 1, 4).Draw(r, "ahead")},
			},
		}
		if got := outcome(t, decoder, ingest.Record{Value: encoder.Append(nil, &want)}); got != testkit.Lines([]window.Reading{want}) {
			r.Fatalf("got %s, want %+v", got, want)
		}
	})
}
