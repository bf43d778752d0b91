package backtest_test

import (
	"slices"
	"testing"
	"time"

	"tidecast/forecast"
	"tidecast/forecast/backtest"
	"tidecast/window"
)

func TestAlertsAreMatchedWithLabels(t *testing.T) {
	hour := func(n float64) time.Time {
		return time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC).Add(time.Duration(n * float64(time.Hour)))
	}
	settings := forecast.Defaults()
	backtest.Prepare(&settings)
	settings.Every = 0
	stream, err := forecast.NewStream(settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	// Fifty days of a flat line, with ever larger spikes.
	spikes := map[int]float64{400: 10, 700: 1e2, 1000: 1e4}
	var inputs []forecast.Input
	for i := range 1201 {
		inputs = append(inputs, forecast.Input{Reading: window.Reading{Series: "a", Time: hour(float64(i)), Value: spikes[i]}})
	}
	alerts := backtest.NewAlerts(stream, []backtest.Label{
		{Series: "a", Start: hour(397), End: hour(410)},
		{Series: "a", Start: hour(500), End: hour(510)},
		{Start: hour(699.5), End: hour(699.5)}, // between two readings, and for every series
		{Series: "a", Start: hour(2000), End: hour(2001)},
		{Series: "b", Start: hour(1000), End: hour(1001)},
	})
	var out forecast.Output
	forecast.NewEngine(stream, "test").Process(inputs, &out)
	for _, m := range out.Messages {
		alerts.Add(m)
	}

	r := alerts.Result()
	want := backtest.Matches{Caught: 2, Missed: 1, MedianDelay: 1800, False: 1, FalseADay: 0.02}
	if got := r.Sensitivities[2]; got.Alerts != 3 || *got.Matches != want || r.Unmatched != 2 {
		t.Errorf("%d alerts, %+v, %d unmatched", got.Alerts, got.Matches, r.Unmatched)
	}
	if len(r.Incidents) != 3 || r.Incidents[0].Delay != 3*3600 || r.Incidents[1].Caught {
		t.Errorf("incidents: %+v", r.Incidents)
	}
	outline := r.Timelines[0].Outline()
	for at, value := range spikes {
		if !slices.Contains(outline, forecast.Point{Time: hour(float64(at)), Value: value}) || len(outline) > 1024 {
			t.Errorf("an outline of %d points lacks the spike at %d", len(outline), at)
		}
	}
}
