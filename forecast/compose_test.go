package forecast_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"
	"time"

	"tidecast/forecast"
)

// published is a forecast as a consumer reads it.
type published struct {
	Start     time.Time
	Step      float64
	Times     []time.Time
	Quantiles map[string][]float64
	Modes     map[string][]forecast.Peak
	Total     map[string]float64
}

func lastForecast(t *testing.T, inputs []forecast.Input, change func(*forecast.Settings)) (published, *forecast.Forecast) {
	t.Helper()
	engine, out := newEngine(t, change), new(forecast.Output)
	process(t, engine, inMode(forecast.Absorb, inputs))
	engine.Latest(engine.Names(), out)
	var message struct{ Forecast published }
	if err := json.Unmarshal(out.Messages[0].Encoded, &message); err != nil || len(out.Failures) > 0 {
		t.Fatal(err, out.Failures)
	}
	return message.Forecast, out.Messages[0].Forecast
}

func TestDigitsSufficeAtAnyOffsetAndUnit(t *testing.T) {
	plain, exact := lastForecast(t, wave("a", 300), nil)
	band := plain.Quantiles["0.9"][0] - plain.Quantiles["0.1"][0]
	for _, c := range []struct{ offset, unit float64 }{{1e12, 1}, {0, 1e-9}, {-5e6, 1}, {0, 1e15}, {0, 1e-40}} {
		inputs := wave("a", 300)
		for i := range inputs {
			inputs[i].Value = c.offset + c.unit*inputs[i].Value
		}
		got, unrounded := lastForecast(t, inputs, nil)
		for level, label := range exact.Labels {
			for step, value := range got.Quantiles[label] {
				if lost := math.Abs(value-unrounded.Path(level)[step]) / c.unit; lost > band/200 {
					t.Fatalf("%+v: rounding moved a quantile by %v, in a band of %v", c, lost, band)
				}
				// The model knows how far off zero is, so its forecasts may differ a little.
				if moved := math.Abs((value-c.offset)/c.unit - plain.Quantiles[label][step]); step == 0 && moved > band {
					t.Fatalf("%+v: quantile %s of step %d moved by %v, in a band of %v", c, label, step, moved, band)
				}
			}
		}
	}
}

func TestNothingIsPublishedBeyondFloorOrCeiling(t *testing.T) {
	const floor, ceiling = 9.123412, 10.876587
	got, _ := lastForecast(t, wave("a", 300), func(s *forecast.Settings) {
		s.Floor, s.Ceiling, s.Quantiles, s.Total = new(floor), new(ceiling), []float64{0.001, 0.5, 0.999}, true
	})
	var values []float64
	for label, path := range got.Quantiles {
		values = append(values, path...)
		if mean := got.Total[label] / 24; mean < floor-1e-6 || mean > ceiling+1e-6 {
			t.Errorf("quantile %s of the total is %v a step", label, mean)
		}
	}
	for _, peak := range append(got.Modes["1"], got.Modes["24"]...) {
		values = append(values, peak.Value)
	}
	if low, high := slices.Min(values), slices.Max(values); low != floor || high != ceiling {
		t.Errorf("values run from %v to %v", low, high)
	}
}

func TestUnevenStepsListTheirTimes(t *testing.T) {
	if even, _ := lastForecast(t, wave("a", 20), nil); even.Times != nil || even.Step != 60 || !even.Start.Equal(epoch.Add(20*time.Minute)) {
		t.Errorf("minutes start at %v, %v s apart, with the times %v", even.Start, even.Step, even.Times)
	}
	months := wave("a", 24)
	for i := range months {
		months[i].Time = time.Date(1610, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC)
	}
	if got, _ := lastForecast(t, months, nil); len(got.Times) != 24 || !got.Times[2].Equal(time.Date(1612, 3, 1, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("months stand for %v", got.Times)
	}
	got, _ := lastForecast(t, wave("a", 50), func(s *forecast.Settings) { s.Hours = "Mon-Fri 12:00-13:00" })
	if len(got.Times) != 24 || !got.Times[10].Equal(epoch.AddDate(0, 0, 1)) {
		t.Errorf("steps across the close stand for %v", got.Times)
	}
}
