package forecast_test

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tidecast/forecast"
	"tidecast/forecast/archive"
	"tidecast/forecast/backtest"
	"tidecast/forecast/detect"
	"tidecast/models/naming"
)

// faultAt is the minute at which a faulty series' one incident starts.
const faultAt = 400

var faults = map[string]func(minutes float64) float64{
	"surge":  func(m float64) float64 { return math.Exp(-m / 6) },
	"stuck":  func(float64) float64 { return 1 },
	"ringer": func(m float64) float64 { return math.Cos(m) * math.Exp(-m/30) },
}

// faulty gives series that are called after their fault, such as "surge/2".
func faulty(labels ...string) (inputs []forecast.Input) {
	random := rand.New(rand.NewPCG(uint64(len(labels)), 3))
	for minute := range faultAt + 120 {
		for _, label := range labels {
			value := 100 + random.NormFloat64()
			if fault, _, _ := strings.Cut(label, "/"); minute >= faultAt {
				value += 30 * faults[fault](float64(minute-faultAt))
			}
			inputs = append(inputs, reading(label, minute, value))
		}
	}
	return numbered(inputs)
}

// withPrototypes lists a surge, a little early, and a stuck series, late.
func withPrototypes(t testing.TB) func(*forecast.Settings) {
	t.Helper()
	var past archive.Archive
	past.Add(process(t, newEngine(t, nil), faulty("surge/1", "stuck/1", "surge/2", "stuck/2")))
	examples := map[string][]naming.Excerpt{}
	for name, minute := range map[string]int{"surge": faultAt - 5, "stuck": faultAt + 9} {
		at := epoch.Add(time.Duration(minute) * time.Minute)
		example, err := past.Claim(name, name+"/1", at, at)
		if err != nil || !example.Detected || example.Values[example.Start-1] > 110 || example.Values[example.Start] < 120 {
			t.Fatalf("the %s was not found at its start: %v, %v", name, example, err)
		}
		examples[name] = []naming.Excerpt{example.Excerpt}
	}
	path := filepath.Join(t.TempDir(), "prototypes")
	var data []byte
	var prototypes *naming.Prototypes
	model, err := naming.Embedded()
	if err == nil {
		prototypes, err = model.Learn(examples, past.Unclaimed())
	}
	if err == nil {
		data, err = prototypes.Marshal()
	}
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return func(s *forecast.Settings) { s.Prototypes, s.Every = path, 0 }
}

func TestIncidentsAreNamed(t *testing.T) {
	named := withPrototypes(t)
	for _, wait := range []time.Duration{0, 5 * time.Minute} {
		engine := newEngine(t, func(s *forecast.Settings) { named(s); s.MinDuration = wait })
		var names backtest.Names
		names.Add(process(t, engine, faulty("surge/3", "stuck/3", "ringer/3")).Events)
		got := map[string]string{}
		for _, incident := range names.Incidents {
			if incident.Start.Equal(epoch.Add(faultAt * time.Minute)) {
				got[incident.Series] = incident.Name
			}
		}
		if got["surge/3"] != "surge" || got["stuck/3"] != "stuck" || wait == 0 && got["ringer/3"] != naming.Unknown {
			t.Errorf("with min_duration %v: %v", wait, names.Incidents)
		}
	}
}

func TestAChangeOfNameIsAnnouncedAtOnce(t *testing.T) {
	engine, announced, changes := newEngine(t, withPrototypes(t)), "", 0
	for in := range slices.Chunk(faulty("ringer/3"), 1) {
		for _, event := range process(t, engine, in).Events {
			if event.State != detect.Opened && event.Name != announced {
				changes++
			}
			announced = event.Name
		}
		for _, open := range engine.OpenIncidents() {
			if open.Name == "" || open.Name != announced {
				t.Fatalf("at %v the incident is %q, but was announced as %q", in[0].Time, open.Name, announced)
			}
		}
	}
	if changes == 0 {
		t.Error("the name never changed, so nothing was tested")
	}
}

func TestNamesDependOnNeitherBatchesNorRestores(t *testing.T) {
	stream, inputs := newStream(t, withPrototypes(t)), faulty("surge/3", "stuck/3", "ringer/3")
	want := play(t, forecast.NewEngine(stream, ""), inputs, len(inputs)).alerts
	requireSame(t, play(t, forecast.NewEngine(stream, ""), inMode(forecast.Recover, inputs), 1).alerts, want)

	engine, got := forecast.NewEngine(stream, ""), new(transcript)
	for part := range slices.Chunk(inputs, 17) {
		got.play(t, engine, part, len(part))
		engine = moved(t, engine, stream)
	}
	requireSame(t, got.alerts, want)
}

func TestPrototypesComeAndGoDuringAnIncident(t *testing.T) {
	plain, named := newStream(t, nil), newStream(t, withPrototypes(t))
	inputs := faulty("stuck/3")
	for _, c := range []struct {
		from, to *forecast.Stream
		want     string
	}{{plain, named, naming.Unknown}, {named, plain, ""}, {named, named, "stuck"}} {
		engine := forecast.NewEngine(c.from, "")
		process(t, engine, inputs[:faultAt+14])
		engine = moved(t, engine, c.to)
		process(t, engine, inputs[faultAt+14:faultAt+16])
		var out forecast.Output
		if engine.Evict("stuck/3", &out); len(out.Events) != 1 || out.Events[0].Name != c.want {
			t.Errorf("got %+v, want one event named %q", out.Events, c.want)
		}
	}
}
