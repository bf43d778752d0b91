package sink

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"tidecast/forecast"
	"tidecast/forecast/detect"
	"tidecast/window"
)

func validate(t *testing.T, path string, lines [][]byte) {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(line))
		if err == nil {
			err = schema.Validate(value)
		}
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
}

func TestRealOutputMeetsTheSchemas(t *testing.T) {
	settings := forecast.Defaults()
	settings.Horizon, settings.Hours, settings.Total = 4, "Mon-Sun 00:00-20:00", true
	settings.Above, settings.Below, settings.AlertAbove = new(11.0), new(9.0), new(50.0)
	stream, err := forecast.NewStream(settings, AppendMessage)
	if err != nil {
		t.Fatal(err)
	}
	var inputs []forecast.Input
	random := rand.New(rand.NewPCG(1, 1))
	for minute := range 1200 {
		value := 10 + random.NormFloat64()
		if minute >= 1000 && minute < 1050 {
			value += 100
		}
		inputs = append(inputs, forecast.Input{Reading: window.Reading{Series: "a", Time: time.Unix(int64(60*minute), 0), Value: value}})
	}
	var (
		out              forecast.Output
		messages, alerts [][]byte
	)
	forecast.NewEngine(stream, "readings/0").Process(inputs, &out)
	for _, m := range out.Messages {
		messages = append(messages, m.Encoded)
	}
	for i := range out.Events {
		alerts = append(alerts, AppendAlert(nil, &out.Events[i]))
	}
	all := bytes.Join(append(alerts, messages...), nil)
	for _, part := range []string{`"warming"`, `"times"`, `"alert":true`, `"peak"`, `"crossing"`, `"closed"`} {
		if !bytes.Contains(all, []byte(part)) {
			t.Errorf("no output has %s, so that part of a schema goes untested", part)
		}
	}
	for kind := detect.Spike; kind <= detect.PartitionSilence; kind++ {
		alerts = append(alerts, AppendAlert(nil, &detect.Event{Series: "a", State: detect.Updated, Kind: kind}))
	}
	alerts = append(alerts, AppendAlert(nil, &detect.Event{Series: "a", State: detect.Opened, Kind: detect.Spike, Name: "unknown"}))
	validate(t, "../docs/message.schema.json", messages)
	validate(t, "../docs/alert.schema.json", alerts)
}
