package detect_test

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"tidecast/forecast"
	"tidecast/forecast/detect"
	"tidecast/models"
	"tidecast/window"
)

// A shape gives the value of each reading in turn. Its noise is a standard normal draw.
type shape func(i int, noise float64) float64

func flat(_ int, noise float64) float64 { return 100 + noise }

// day has 96 readings a cycle, and peaks at the 24th.
func day(i int, noise float64) float64 { return 100 + 30*math.Sin(2*math.Pi*float64(i)/96) + noise }

// onOff flips between 0 and 17 at random, about once in 30 readings.
func onOff() shape {
	rng, on := rand.New(rand.NewPCG(7, 7)), false
	return func(_ int, noise float64) float64 {
		if rng.IntN(30) == 0 {
			on = !on
		}
		if on {
			return 17 + 0.3*noise
		}
		return 0.3 * noise
	}
}

// with replaces the readings from one index up to another.
func (s shape) with(from, to int, other shape) shape {
	return func(i int, noise float64) float64 {
		if i >= from && i < to {
			return other(i, noise)
		}
		return s(i, noise)
	}
}

func constant(value float64) shape { return func(int, float64) float64 { return value } }

func around(value float64) shape { return func(_ int, noise float64) float64 { return value + noise } }

const step = 15 * time.Minute

var (
	epoch = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	model = sync.OnceValues(func() (*models.Model, error) { return models.Load("nggp") })
)

func indexOf(t time.Time) int { return int(t.Sub(epoch) / step) }

// outcome is what the engine, with the shipped model, made of a series.
type outcome struct {
	verdicts []detect.Verdict
	events   []detect.Event
	// alerts lists the readings that opened an incident.
	alerts []int
}

func run(t *testing.T, count int, values shape, change func(*forecast.Settings)) (o outcome) {
	t.Helper()
	settings := forecast.Defaults()
	if settings.Every = 0; change != nil {
		change(&settings)
	}
	shipped, err := model()
	if err != nil {
		t.Fatal(err)
	}
	stream, err := forecast.NewStreamWithModel(settings, shipped, nil)
	if err != nil {
		t.Fatal(err)
	}
	rng, inputs := rand.New(rand.NewPCG(1, 2)), make([]forecast.Input, count)
	for i := range inputs {
		inputs[i].Reading = window.Reading{Series: "s", Time: epoch.Add(time.Duration(i) * step), Value: values(i, rng.NormFloat64())}
	}
	var out forecast.Output
	forecast.NewEngine(stream, "test").Process(inputs, &out)
	if len(out.Messages) != count || len(out.Failures) > 0 {
		t.Fatalf("%d messages for %d readings; failures: %v", len(out.Messages), count, out.Failures)
	}
	o.events, o.verdicts = out.Events, make([]detect.Verdict, count)
	for i, m := range out.Messages {
		if m.Anomaly != nil {
			if o.verdicts[i] = *m.Anomaly; m.Anomaly.Alert {
				o.alerts = append(o.alerts, i)
			}
		}
	}
	return o
}

// one checks that there was a single incident, opened between two readings and closed, and returns its last event.
func (o *outcome) one(t *testing.T, earliest, latest int) detect.Event {
	t.Helper()
	if len(o.alerts) != 1 || o.alerts[0] < earliest || o.alerts[0] > latest {
		t.Fatalf("alerts at %v, want one from %d to %d", o.alerts, earliest, latest)
	}
	first, last := o.events[0], o.events[len(o.events)-1]
	if first.State != detect.Opened || last.State != detect.Closed || first.ID() != last.ID() {
		t.Fatalf("events: %+v", o.events)
	}
	return last
}

// normal is a prediction for tests that need no model.
type normal struct{ mean, deviation float64 }

func (n *normal) Latent(value float64) float64 { return (value - n.mean) / n.deviation }
func (n *normal) Value(z float64) float64      { return n.mean + z*n.deviation }
