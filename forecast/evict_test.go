package forecast_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tidecast/forecast"
	"tidecast/forecast/detect"
)

const (
	hour = 60
	year = 365 * 24 * hour
)

// rounds gives each series a reading in each of some minutes.
func rounds(from, to int, names ...string) (inputs []forecast.Input) {
	for minute := from; minute < to; minute++ {
		for _, name := range names {
			inputs = append(inputs, reading(name, minute, float64(minute%5)))
		}
	}
	return inMode(forecast.Absorb, inputs)
}

func names(prefix string, count int) (list []string) {
	for i := range count {
		list = append(list, fmt.Sprint(prefix, i))
	}
	return list
}

func points(engine *forecast.Engine, prefix string) (counts []int) {
	for s := range engine.All() {
		if strings.HasPrefix(s.Series, prefix) {
			counts = append(counts, s.Points)
		}
	}
	return counts
}

func TestFloodOfIDsSparesSteadySeriesAndAdmitsANewcomer(t *testing.T) {
	var inputs []forecast.Input
	for minute := range 100 {
		inputs = append(inputs, rounds(minute, minute+1, append(names("steady", 100), names(fmt.Sprint("once", minute, "-"), 500)...)...)...)
	}
	inputs = append(inputs, rounds(100, 130, append(names("steady", 100), "newcomer")...)...)
	engine := newEngine(t, func(s *forecast.Settings) { s.MaxSeries = 1000 })
	for batch := range slices.Chunk(inputs, 2048) {
		if process(t, engine, batch); engine.Len() > 1000 {
			t.Fatalf("%d series", engine.Len())
		}
	}
	if steady := points(engine, "steady"); len(steady) != 100 || slices.Min(steady) != 130 {
		t.Errorf("steady series have these points: %v", steady)
	}
	if got := points(engine, "newcomer"); !slices.Equal(got, []int{30}) {
		t.Errorf("the newcomer has %v points", got)
	}
}

func TestTooManySteadySeriesDoNotDisplaceEachOther(t *testing.T) {
	engine := newEngine(t, func(s *forecast.Settings) { s.MaxSeries = 50 })
	out := process(t, engine, rounds(0, 40, names("s", 200)...))
	if kept := points(engine, "s"); len(kept) != 50 || slices.Min(kept) < 30 || out.Refused == 0 {
		t.Errorf("refused %d readings, and kept series with these points: %v", out.Refused, kept)
	}
}

func evictingAfterAnHour(t *testing.T) *forecast.Engine {
	return newEngine(t, func(s *forecast.Settings) { s.EvictAfter = time.Hour })
}

func TestIdleSeriesGoUnlessTheyAreSlow(t *testing.T) {
	engine := evictingAfterAnHour(t)
	for minute := -20 * hour; minute <= 0; minute += hour {
		play(t, engine, rounds(minute, minute+1, "hourly"), 1)
	}
	play(t, engine, append(rounds(0, 30, "a", "b", "idle"), rounds(30, 80, "a", "b")...), 4)
	if engine.Len() != 4 {
		t.Fatalf("after 50 minutes only %q are left", engine.Names())
	}
	play(t, engine, rounds(80, 3*hour, "a", "b"), 4)
	if want := []string{"a", "b", "hourly"}; !slices.Equal(engine.Names(), want) {
		t.Errorf("%q are left, want %q", engine.Names(), want)
	}
}

func TestOneSeriesCannotAdvanceEventTime(t *testing.T) {
	engine := evictingAfterAnHour(t)
	play(t, engine, rounds(0, 30, "a", "b", "fast"), 4)
	play(t, engine, rounds(year, year+20*hour, "fast"), 4)
	if now := engine.Now(); engine.Len() != 3 || now.After(epoch.Add(30*time.Minute)) || now.Before(epoch.Add(28*time.Minute)) {
		t.Errorf("%q are left at %v", engine.Names(), now)
	}
}

func TestDeviceWithAWrongClockNeitherCausesNorPreventsEviction(t *testing.T) {
	for _, wrongBy := range []int{year, -year} {
		engine := evictingAfterAnHour(t)
		play(t, engine, rounds(0, 5, "a", "b", "slow", "idle"), 1)
		for minute := 5; minute < 3*hour; minute++ {
			play(t, engine, rounds(wrongBy+minute, wrongBy+minute+1, "volts", "amps", "watts"), 1)
			play(t, engine, rounds(wrongBy+minute+1, wrongBy+minute+2, "volts", "amps", "watts"), 1)
			play(t, engine, rounds(minute, minute+2, "a", "b"), 1)
			if minute%30 == 0 {
				play(t, engine, rounds(minute, minute+1, "slow"), 1)
			}
		}
		if slow := points(engine, "slow"); len(slow) != 1 || slow[0] < 9 || len(points(engine, "idle")) > 0 {
			t.Errorf("wrong by %d: %q are left, and the slow one has %v points", wrongBy, engine.Names(), slow)
		}
	}
}

func TestLongOutageEvictsNothing(t *testing.T) {
	engine := evictingAfterAnHour(t)
	play(t, engine, rounds(0, 30, "a", "b", "slower"), 4)
	play(t, engine, append(rounds(year, year+20, "a", "b"), rounds(year+20, year+30, "a", "b", "slower")...), 4)
	if got := points(engine, "slower"); !slices.Equal(got, []int{40}) {
		t.Errorf("the series that came back last has %v points", got)
	}
}

func TestEvictionClosesIncidents(t *testing.T) {
	engine := newEngine(t, func(s *forecast.Settings) { s.AlertAbove = new(0.0) })
	opened, out := process(t, engine, wave("a", 50)).Events, new(forecast.Output)
	engine.Evict("a", out)
	if len(opened) != 1 || len(out.Events) != 1 || out.Events[0].State != detect.Closed || out.Events[0].ID() != opened[0].ID() {
		t.Errorf("opened %+v and closed %+v", opened, out.Events)
	}
	if want := []forecast.Change{{Series: "a", Origin: forecast.Origin{Offset: 49}}}; !slices.Equal(out.Evicted, want) || engine.Len() != 0 {
		t.Errorf("evicted %v", out.Evicted)
	}
}
