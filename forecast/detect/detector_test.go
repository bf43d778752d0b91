package detect_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tidecast/forecast/detect"
	"tidecast/models"
)

func reading(i int, value float64) detect.Reading {
	return detect.Reading{Series: "s", Time: epoch.Add(time.Duration(i) * step), Value: value, Step: step}
}

func TestPIsCalibratedWhateverTheModelsTails(t *testing.T) {
	const count = 100_000
	for name, draw := range map[string]func(*rand.Rand) float64{
		"right":   (*rand.Rand).NormFloat64,
		"heavier": func(rng *rand.Rand) float64 { return rng.NormFloat64() / math.Sqrt(2*rng.ExpFloat64()+0.5) * 1.2 },
		"lighter": func(rng *rand.Rand) float64 { return 0.9 * rng.NormFloat64() },
	} {
		var d detect.Detector
		rng, settings, under := rand.New(rand.NewPCG(3, 4)), detect.Defaults(), map[float64]float64{0.01: 0, 0.001: 0}
		for i := range count {
			verdict, _ := d.Observe(reading(i, draw(rng)), &normal{0, 1}, &settings, nil)
			for level := range under {
				if verdict.P < level {
					under[level] += 1.0 / count
				}
			}
		}
		for level, share := range under {
			if share < level/2 || share > level*2 {
				t.Errorf("%s tails: %.5f of readings have p under %v", name, share, level)
			}
		}
	}
}

// TestAnySeries checks, on hostile values, that verdicts stay in range, that incidents alternate, and
// that a restored detector goes on exactly as the original.
func TestAnySeries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var original, restored detect.Detector
		settings, rng := detect.Defaults(), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		settings.Sensitivity = rapid.IntRange(detect.MinSensitivity, detect.MaxSensitivity).Draw(t, "sensitivity")
		magnitude := rapid.SampledFrom([]float64{0, 1, -1, 17, 1e-300, 1e-42, 1e9, 1e38, -1e300})
		at, open, predicted := 0, "", normal{0, 1}
		for range rapid.IntRange(1, 8).Draw(t, "spells") {
			level, noise := magnitude.Draw(t, "level"), magnitude.Draw(t, "noise")
			at += rapid.SampledFrom([]int{0, 0, 3, 100_000}).Draw(t, "gap")
			for range rapid.SampledFrom([]int{1, 20, 300}).Draw(t, "length") {
				at++
				r := reading(at, level+noise*rng.NormFloat64())
				verdict, events := original.Observe(r, &predicted, &settings, nil)
				if again, same := restored.Observe(r, &predicted, &settings, nil); again != verdict || !reflect.DeepEqual(same, events) {
					t.Fatalf("restored: %+v %+v; original: %+v %+v", again, same, verdict, events)
				}
				if !(verdict.P > 0 && verdict.P <= 1 && verdict.Score >= 0 && verdict.Score <= 1) {
					t.Fatalf("out of range: %+v", verdict)
				}
				open, predicted.mean = checkEvents(t, open, verdict, events), r.Value
			}
			stored, err := restored.AppendBinary(nil)
			if restored = (detect.Detector{}); err != nil || restored.UnmarshalBinary(stored) != nil {
				t.Fatal("cannot store and restore")
			}
		}
	})
}

// checkEvents returns the id of the incident that is open after the events.
func checkEvents(t *rapid.T, open string, verdict detect.Verdict, events []detect.Event) string {
	if verdict.Alert != (len(events) == 1 && events[0].State == detect.Opened) {
		t.Fatalf("%+v with %+v", verdict, events)
	}
	for _, e := range events {
		if e.State == detect.Opened && open == "" {
			open = e.ID()
		} else if e.State == detect.Opened || e.ID() != open {
			t.Fatalf("%+v while %q is open", e, open)
		}
		if e.State == detect.Closed {
			open = ""
		}
	}
	return open
}

func FuzzUnmarshalBinary(f *testing.F) {
	var d detect.Detector
	settings := detect.Defaults()
	for i := range 300 {
		d.Observe(reading(i, float64(i%7)), &normal{3, 2}, &settings, nil)
	}
	stored, _ := d.AppendBinary(nil)
	f.Add(stored)
	f.Add(stored[:40])
	f.Fuzz(func(_ *testing.T, stored []byte) {
		var d detect.Detector
		if d.UnmarshalBinary(stored) == nil {
			_, events := d.Observe(reading(301, 50), &normal{3, 2}, &settings, nil)
			for _, e := range d.Close("s", events) {
				_ = e.Summary()
			}
		}
	})
}

func TestAHoveringProbabilityPagesOnce(t *testing.T) {
	var (
		d        detect.Detector
		events   []detect.Event
		settings = detect.Defaults()
	)
	for i, p := range []float64{0.1, 0.85, 0.7, 0.9, 0.1, 0.2, 0.85, 0, 0, 0, 0, 0, 0, 0.7} {
		events = d.Foresee(reading(i, 0), detect.Crossing{Kind: detect.WillFallBelow, Probability: p}, &settings, events)
	}
	if len(events) != 2 || events[0].State != detect.Opened || indexOf(events[1].Start) != 1 || events[1].State != detect.Closed {
		t.Errorf("events: %+v", events)
	}
}

func TestWatchdog(t *testing.T) {
	always := func(time.Time, time.Time, time.Duration) bool { return true }
	never := func(time.Time, time.Time, time.Duration) bool { return false }
	w := detect.Watchdog{Name: "readings/0", After: time.Minute}
	events := w.Check(epoch.Add(time.Minute), always, w.Heard(epoch, nil))
	if events = w.Check(epoch.Add(time.Hour), never, events); len(events) > 0 {
		t.Fatalf("too soon, or in closed hours: %+v", events)
	}
	events = w.Check(epoch.Add(3*time.Hour), always, w.Check(epoch.Add(2*time.Hour), always, nil))
	events = w.Heard(epoch.Add(4*time.Hour), events)
	if len(events) != 2 || events[1].State != detect.Closed || events[0].ID() != events[1].ID() || !events[0].Start.Equal(epoch) {
		t.Errorf("events: %+v", events)
	}
}

func TestValidateNamesEachKey(t *testing.T) {
	bad := detect.Settings{Direction: "upward", MinDeviation: -1, MinRelativeDeviation: math.NaN(), MinDuration: -1, AlertAbove: new(math.Inf(1)), SilentSteps: -1}
	err := bad.Validate()
	for key := range strings.FieldsSeq("sensitivity direction min_deviation min_relative_deviation min_duration alert_above alert_probability silent_steps") {
		if err == nil || !strings.Contains(err.Error(), key+" is ") {
			t.Errorf("no word of %s in: %v", key, err)
		}
	}
}

func BenchmarkObserve(b *testing.B) {
	var d detect.Detector
	settings, rng := detect.Defaults(), rand.New(rand.NewPCG(1, 2))
	curve := models.Curve{Scale: 1}
	for i := range curve.Points {
		u := 2*float32(i)/(models.CurvePoints-1) - 1
		curve.Points[i] = u * (2.6 + 2.4*u*u)
	}
	means, values := make([]float64, 96*100), make([]float64, 96*100)
	for i := range values {
		means[i], values[i] = day(i, 0), day(i, rng.NormFloat64())
	}
	r, events := reading(0, 0), make([]detect.Event, 0, 4)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		r.Time, r.Value, curve.Centre = r.Time.Add(step), values[i%len(values)], means[i%len(means)]
		d.Observe(r, &curve, &settings, events)
	}
}
