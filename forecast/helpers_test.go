package forecast_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"tidecast/forecast"
	"tidecast/sink"
	"tidecast/window"
)

var epoch = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

// tester is what testing.T, testing.B and rapid.T have in common.
type tester interface {
	Helper()
	Fatal(...any)
	Fatalf(string, ...any)
}

func newStream(t tester, change func(*forecast.Settings)) *forecast.Stream {
	t.Helper()
	settings := forecast.Defaults()
	if change != nil {
		change(&settings)
	}
	stream, err := forecast.NewStream(settings, sink.AppendMessage)
	if err != nil {
		t.Fatal(err)
	}
	return stream
}

func newEngine(t tester, change func(*forecast.Settings)) *forecast.Engine {
	t.Helper()
	return forecast.NewEngine(newStream(t, change), "readings/0")
}

func reading(series string, minute int, value float64) forecast.Input {
	return forecast.Input{Reading: window.Reading{Series: series, Time: epoch.Add(time.Duration(minute) * time.Minute), Value: value}}
}

// wave is a noisy cycle of 30 minutes.
func wave(series string, count int) (inputs []forecast.Input) {
	random := rand.New(rand.NewPCG(1, uint64(len(series))))
	for i := range count {
		inputs = append(inputs, reading(series, i, 10+3*math.Sin(2*math.Pi*float64(i)/30)+0.3*random.NormFloat64()))
	}
	return numbered(inputs)
}

// untidy interleaves waves, unevenly, with gaps, late readings, missing values and spikes.
func untidy(seed uint64, series, count int) (inputs []forecast.Input) {
	random, minutes := rand.New(rand.NewPCG(seed, 2)), make([]int, series)
	for range count {
		s := min(random.IntN(series), random.IntN(series))
		minutes[s]++
		minute, value := minutes[s], 10+3*math.Sin(float64(minutes[s])/5)+0.3*random.NormFloat64()
		switch random.IntN(60) {
		case 0:
			minutes[s] += random.IntN(400)
		case 1:
			minute -= 3
		case 2:
			value = math.NaN()
		case 3:
			value += 40 * float64(random.IntN(4)/3)
		}
		inputs = append(inputs, reading(fmt.Sprint("s", s), minute, value))
	}
	return numbered(inputs)
}

func numbered(inputs []forecast.Input) []forecast.Input {
	for i := range inputs {
		inputs[i].Origin = forecast.Origin{Offset: int64(i)}
	}
	return inputs
}

func inMode(mode forecast.Mode, inputs []forecast.Input) []forecast.Input {
	inputs = slices.Clone(inputs)
	for i := range inputs {
		inputs[i].Mode = mode
	}
	return inputs
}

// process gives all inputs to the engine at once, and fails the test if the engine fails.
func process(t tester, engine *forecast.Engine, inputs []forecast.Input) *forecast.Output {
	t.Helper()
	out := new(forecast.Output)
	if engine.Process(inputs, out); len(out.Failures) > 0 {
		t.Fatal(out.Failures)
	}
	return out
}

// transcript is the JSON of what an engine published.
type transcript struct{ messages, alerts []string }

func (tr *transcript) play(t tester, engine *forecast.Engine, inputs []forecast.Input, batchSize int) *transcript {
	t.Helper()
	var out forecast.Output
	for batch := range slices.Chunk(inputs, batchSize) {
		if engine.Process(batch, &out); len(out.Failures) > 0 {
			t.Fatal(out.Failures)
		}
		for _, m := range out.Messages {
			tr.messages = append(tr.messages, string(m.Encoded))
		}
		for i := range out.Events {
			tr.alerts = append(tr.alerts, string(sink.AppendAlert(nil, &out.Events[i])))
		}
	}
	return tr
}

func play(t tester, engine *forecast.Engine, inputs []forecast.Input, batchSize int) *transcript {
	t.Helper()
	return new(transcript).play(t, engine, inputs, batchSize)
}

func requireSame(t tester, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("line %d is\n%s\nwant\n%s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%d lines, want %d", len(got), len(want))
	}
}

// everything turns on all that a message can hold, over a short horizon. Silence is off, since it
// depends on other series.
func everything(s *forecast.Settings) {
	s.Horizon, s.Total, s.Above, s.Below, s.AlertAbove, s.SilentSteps = 6, true, new(12.0), new(8.0), new(12.0), 0
}
