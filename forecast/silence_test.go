package forecast_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"tidecast/forecast"
	"tidecast/forecast/detect"
	"tidecast/window"
)

// silences feeds each of count series a reading at every step that reports allows, in batches of the
// given size, and lists the silence events.
func silences(t *testing.T, hours string, count, steps, batch int, reports func(series int, at time.Time) bool) (events []string) {
	t.Helper()
	settings := forecast.Defaults()
	settings.Every, settings.SilentSteps, settings.Hours = 0, 5, hours
	stream, err := forecast.NewStream(settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	var inputs []forecast.Input
	for step := range steps {
		at := time.Date(2026, 3, 2, 9, 10*step, 0, 0, time.UTC) // from a Monday
		for series := range count {
			if reports(series, at) {
				inputs = append(inputs, forecast.Input{Reading: window.Reading{Series: fmt.Sprint("s", series), Time: at, Value: 1}})
			}
		}
	}
	engine, out := forecast.NewEngine(stream, "test"), new(forecast.Output)
	for some := range slices.Chunk(inputs, batch) {
		engine.Process(some, out)
		for _, e := range out.Events {
			if e.Kind == detect.Silence {
				events = append(events, fmt.Sprint(e.Series, " ", e.State, " ", e.Time.Format("Mon 15:04")))
			}
		}
	}
	return events
}

func TestASilentSeriesHasOneIncident(t *testing.T) {
	got := silences(t, "", 3, 60, 1, func(series int, at time.Time) bool { return series > 0 || at.Hour() < 12 || at.Hour() >= 15 })
	if want := []string{"s0 opened Mon 13:00", "s0 closed Mon 15:00"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPauseOfTheWholeStreamSilencesNoSeries(t *testing.T) {
	if got := silences(t, "", 600, 32, 50, func(_ int, at time.Time) bool { return at.Hour() < 11 || at.Hour() >= 13 }); got != nil {
		t.Errorf("got %d events, such as %q", len(got), got[0])
	}
}

func TestClosedHoursAreNotSilence(t *testing.T) {
	market := func(series int, at time.Time) bool {
		weekend := at.Weekday() == time.Saturday || at.Weekday() == time.Sunday
		outage := at.Day() == 11 && at.Hour() >= 11 && at.Hour() < 14
		return series > 0 || !weekend && !outage && at.Hour() >= 9 && at.Hour() < 17
	}
	// Without declared hours the first night cannot be told from an outage; later ones can.
	got := silences(t, "", 3, 16*144, 3, market)
	want := []string{"s0 opened Mon 18:00", "s0 closed Tue 09:00", "s0 opened Wed 12:00", "s0 closed Wed 14:00"}
	if !slices.Equal(got, want) {
		t.Errorf("learnt hours: got %q, want %q", got, want)
	}
	if got = silences(t, "Mon-Fri 09:00-17:00", 3, 16*144, 3, market); !slices.Equal(got, want[2:]) {
		t.Errorf("declared hours: got %q, want %q", got, want[2:])
	}
}
