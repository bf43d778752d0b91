package backtest

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"tidecast/forecast"
	"tidecast/forecast/detect"
)

var levels = []float64{0.1, 0.5, 0.9}

func newBacktest(t *testing.T, horizon int, zone string) *Backtest {
	t.Helper()
	settings := forecast.Defaults()
	settings.Horizon, settings.Quantiles, settings.Timezone = horizon, nil, zone
	Prepare(&settings)
	stream, err := forecast.NewStream(settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	return New(stream)
}

// hourly is a message at some hour, with a forecast if there are quantiles.
func hourly(hour int, value float64, quantiles ...float64) *forecast.Message {
	at := time.Date(2026, 3, 20, hour, 0, 0, 0, time.UTC)
	m := &forecast.Message{Series: "a", Time: at, Value: value, Status: forecast.OK}
	if len(quantiles) > 0 {
		m.Forecast = &forecast.Forecast{Start: at.Add(time.Hour), Step: 3600, Levels: levels, Quantiles: quantiles}
	}
	return m
}

func requireNear(t *testing.T, what string, got Number, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestMeasuresOfAWorkedExample(t *testing.T) {
	b := newBacktest(t, 3, "")
	for _, m := range []*forecast.Message{
		hourly(0, 8),
		hourly(1, 10 /* 0.1: */, 9, 0, 8 /* 0.5: */, 10, 0, 10 /* 0.9: */, 12, 0, 13),
		hourly(2, 11),
		hourly(4, 15), // The second step gets no reading.
		hourly(5, 16), // This is past the horizon.
	} {
		b.Add(m)
	}
	r := b.Result()
	series := r.Series[0]
	if r.Origins != 1 || series.Points != 2 || r.Steps[1].Points != 0 || r.Steps[1].Model.MASE.Known() {
		t.Fatalf("got %+v", r)
	}
	const first, third, scale = (0.2 + 0.5 + 0.1) / 3, (0.7 + 2.5 + 1.8) / 3, (2 + 1 + 4 + 1) / 4
	requireNear(t, "pinball loss", series.Model.Pinball, (first+third)/2, 1e-12)
	requireNear(t, "scaled pinball loss at step 3", r.Steps[2].Model.Pinball, third/scale, 1e-12)
	requireNear(t, "MASE", series.Model.MASE, (1+5)/2.0/scale, 1e-12)
	requireNear(t, "coverage", series.Model.Coverage, 0.5, 0)
	requireNear(t, "share below 0.9", r.Calibration[2].Model, 0.5, 0)
	// Naive knew one change, of 2, so its band at step 1 is 10 ± 2.563.
	requireNear(t, "naive's loss at step 1", r.Steps[0].Naive.Pinball, (0.3563+0.5+0.1563)/3/scale, 1e-4)
	if text, err := json.Marshal(r); err != nil || !strings.Contains(string(text), `"mase":null`) {
		t.Errorf("%s: %v", text, err)
	}
}

func TestTrueDistributionOfAWalkIsCalibratedAndTiesWithNaive(t *testing.T) {
	const horizon = 2
	b, random, x := newBacktest(t, horizon, ""), rand.New(rand.NewPCG(1, 1)), 0.0
	for hour := range 20_000 {
		x += random.NormFloat64()
		var quantiles, total []float64
		for _, level := range levels {
			z := distuv.UnitNormal.Quantile(level)
			quantiles, total = append(quantiles, x+z, x+z*math.Sqrt2), append(total, 2*x+z*math.Sqrt(5))
		}
		m := hourly(hour, x, quantiles...)
		if hour < 8 {
			m.Status = forecast.Warming
		}
		// A symmetric walk stays at or below its start for two steps with probability 3/8.
		m.Forecast.Total, m.Forecast.Crossings = total, []detect.Crossing{{Kind: detect.WillExceed, Threshold: x, Probability: 0.625}}
		b.Add(m)
	}
	r := b.Result()
	for _, c := range r.Calibration {
		requireNear(t, "the model's share below", c.Model, c.Level, 0.015)
		requireNear(t, "naive's share below", c.Naive, c.Level, 0.015)
	}
	requireNear(t, "loss over naive's", r.Overall.Model.Pinball/r.Overall.Naive.Pinball, 1, 0.01)
	requireNear(t, "MASE at step 2", r.Steps[1].Model.MASE, math.Sqrt2, 0.03)
	requireNear(t, "coverage of totals", r.Totals.Coverage, 0.8, 0.015)
	requireNear(t, "share of crossings", r.Crossings[0].Bins[3].Observed, 0.625, 0.015)
	if e := r.Examples[0]; len(e.Forecasts) != exampleForecasts || e.Forecasts[1].Start.Sub(e.Forecasts[0].Start) != horizon*time.Hour {
		t.Errorf("the example has the forecasts %+v", e.Forecasts)
	}
}

func TestSeasonalNaiveFollowsTheLocalDayAndKnowsOnlyThePast(t *testing.T) {
	const horizon = 30
	b := newBacktest(t, horizon, "Europe/Paris")
	for hour := range 24 * 14 { // The clocks change on the tenth day.
		m := hourly(hour, 0, slices.Repeat([]float64{0}, 3*horizon)...)
		local := m.Time.In(b.rules.Zone())
		if m.Value = float64(100*max(local.Hour(), 3) + local.YearDay()); hour > 0 && hour < 48 {
			m.Forecast = nil
		} else if hour == 0 {
			b.Add(m) // It tells the step, and is then forgotten.
			b.series["a"].open = nil
			continue
		}
		b.Add(m)
	}
	// The value gains 1 a day, so that is the error from one day back, and 2 from two.
	r := b.Result()
	scale := r.Series[0].Scale
	requireNear(t, "the error 5 hours ahead", r.Steps[4].SeasonalNaive.MASE*scale, 1, 0.01)
	requireNear(t, "the error 30 hours ahead", r.Steps[29].SeasonalNaive.MASE*scale, 2, 0.01)
}

func TestSeasonSuitsTheStep(t *testing.T) {
	for step, want := range map[time.Duration]season{
		8 * time.Millisecond: {}, time.Second: {days: 1, length: day}, day: {days: 7, length: 7 * day},
		30 * day: {years: 1, length: 366 * day}, 365 * day: {},
	} {
		if got := seasonOf(step.Seconds(), 0); got != want {
			t.Errorf("a step of %v has the season %+v", step, got)
		}
	}
}
