package window

import (
	"math"
	"testing"
	"time"
)

func TestExactStepsAreKnownFromTheThirdReading(t *testing.T) {
	for _, step := range []float64{1e-4, 1.0 / 256, 1.0 / 250, 1.0 / 128, 1.0 / 60, 0.3, 1, 7, 60, 61, 420, 1800, hour, day, 3 * day, week} {
		f := newFeeder(t, Options{})
		for i := range 300 {
			f.put(math.Round(float64(i)*step*1e6)/1e6, 1)
			if i >= 2 && (f.Step() != step || !f.Regular()) {
				t.Fatalf("step %v is %v at reading %d", step, f.Step(), i+1)
			}
		}
		if f.Len() != 300 || math.Abs(between(noon, f.TimeAt(1))-300*step) > 2e-6 || !f.Even(24) {
			t.Errorf("step %v: %d slots, next at %v", step, f.Len(), f.TimeAt(1))
		}
	}
}

func TestAFirstGapMayBeAnOutage(t *testing.T) {
	for _, outage := range []float64{120, 600, 3617, day} {
		f := newFeeder(t, Options{})
		f.put(0, -1)
		f.run(outage, 60, 3)
		if f.Step() != 60 || !f.Regular() {
			t.Errorf("after %v s the step is %v", outage, f.Step())
		}
		f.wantAt(t, 2+int(math.Round(outage/60)), -1)
	}
}

func TestJitterKeepsTheStepAndTheSlots(t *testing.T) {
	for _, c := range []struct {
		jitter  float64
		knownBy int
	}{{0.05, 3}, {1, 8}, {5, 8}, {15, 100}} {
		for seed := range 50 {
			random, f := seeded(seed), newFeeder(t, Options{})
			for i := range 1000 {
				f.put(60*float64(i)+c.jitter*(2*random.Float64()-1), float64(i))
				if i+1 >= c.knownBy && (f.Step() != 60 || !f.Regular()) {
					t.Fatalf("jitter %v, seed %d: step %v at reading %d", c.jitter, seed, f.Step(), i+1)
				}
			}
			f.wantAt(t, 900, 99)
			if !f.TimeAt(1).Equal(after(noon, 60000)) {
				t.Errorf("jitter %v, seed %d: next slot at %v", c.jitter, seed, f.TimeAt(1))
			}
		}
	}
}

func TestMillisecondStampsRevealTheTrueRate(t *testing.T) {
	f := newFeeder(t, Options{})
	for i := range 1000 {
		f.put(math.Round(float64(i)*1000/128)/1000, 1)
	}
	if f.Step() != 1.0/128 || f.Len() != 1000 {
		t.Errorf("step %v, %d slots", f.Step(), f.Len())
	}
}

func TestASeriesWithHolesKeepsItsGrid(t *testing.T) {
	for _, share := range []float64{0.9, 0.5, 0.2, 0.05} {
		for seed := range 40 {
			random, f := seeded(seed), newFeeder(t, Options{})
			jitter := float64(seed % 2)
			for i := 0; len(f.kept) < 1000; i++ {
				if random.Float64() < share {
					f.put(60*float64(i)+jitter*random.Float64(), float64(i))
					if len(f.kept) >= 16 && (f.Step() != 60 || !f.Regular()) {
						t.Fatalf("share %v, seed %d: step %v at reading %d", share, seed, f.Step(), len(f.kept))
					}
				}
			}
			older := f.kept[900].Value
			f.wantAt(t, int(f.kept[len(f.kept)-1].Value-older), older)
		}
	}
}

func TestALastingChangeOfCadenceRegridsTheHistory(t *testing.T) {
	for _, step := range []float64{10, 30, 45, 90, 120, 300} {
		f := newFeeder(t, Options{})
		next := f.run(0, 60, 500)
		next = f.run(next, step, 40)
		if f.Step() != step || len(f.kept) != 540 {
			t.Errorf("step %v, want %v; %d points", f.Step(), step, len(f.kept))
			continue
		}
		oldest := 0
		for back := range f.Len() {
			if value := f.At(back); !math.IsNaN(value) {
				oldest = back
				if want := next - float64(back+1)*step; math.Abs(value-want) > max(step, 120) {
					t.Fatalf("step %v: %d slots back holds the reading of %v s, want about %v", step, back, value, want)
				}
			}
		}
		if oldest < 100 {
			t.Errorf("step %v: only %d slots survive", step, oldest)
		}
	}
}

func TestAPassingBurstLeavesTheGrid(t *testing.T) {
	random, f := seeded(1), newFeeder(t, Options{})
	next := f.run(0, hour, 500)
	for at := next; at < next+3*hour; at += 600 * random.Float64() {
		f.put(at, at)
	}
	f.run(next+3*hour, hour, 50)
	if f.notes[NoteRegrid] != 0 || f.Len() != 553 {
		t.Errorf("notes %v, %d slots", f.notes, f.Len())
	}
}

func TestMonthsAndYears(t *testing.T) {
	for _, c := range []struct {
		first  string
		months int
		period float64
		next   string
	}{
		{"1949-01-01T00:00:00Z", 1, 12, "1952-05-01T00:00:00Z"},
		{"1949-02-01T00:00:00Z", 1, 12, "1952-06-01T00:00:00Z"},
		{"2000-01-01T00:00:00Z", 3, 4, "2010-01-01T00:00:00Z"},
		{"1610-07-01T00:00:00Z", 12, 0, "1650-07-01T00:00:00Z"},
	} {
		f := newFeeder(t, Options{})
		for i := range 40 {
			f.send(Reading{Time: instantOf(t, c.first).AddDate(0, i*c.months, 0), Value: 1})
			if i > 0 && f.Step() != float64(c.months)*month {
				t.Fatalf("%s: step of %v days at reading %d", c.first, f.Step()/day, i+1)
			}
		}
		if f.Len() != 40 || f.seasons.Period() != c.period || !f.TimeAt(1).Equal(instantOf(t, c.next)) || f.Even(24) {
			t.Errorf("%s: %d slots, period %v, next %v", c.first, f.Len(), f.seasons.Period(), f.TimeAt(1))
		}
	}
}

func TestMonthEndsStayMonthEnds(t *testing.T) {
	f := newFeeder(t, Options{})
	for m := range time.Month(14) {
		f.send(Reading{Time: time.Date(2025, 2+m, 0, 0, 0, 0, 0, time.UTC), Value: 1})
	}
	if !f.TimeAt(1).Equal(instantOf(t, "2026-03-31T00:00:00Z")) {
		t.Errorf("after %v comes %v", f.Last(), f.TimeAt(1))
	}
}

func TestADayOfTheMonthOutlastsShortMonths(t *testing.T) {
	for _, dayOfMonth := range []int{28, 30} {
		f := newFeeder(t, Options{})
		for m := range time.Month(14) { // up to February
			f.send(Reading{Time: time.Date(2025, 1+m, min(dayOfMonth, monthLength(2025, 1+m)), 0, 0, 0, 0, time.UTC), Value: 1})
		}
		if want := time.Date(2026, time.March, dayOfMonth, 0, 0, 0, 0, time.UTC); !f.TimeAt(1).Equal(want) {
			t.Errorf("after %v comes %v, not %v", f.Last(), f.TimeAt(1), want)
		}
	}
}

func TestExtraReportsLeaveAnHourlyStationHourly(t *testing.T) {
	random, f := seeded(1), newFeeder(t, Options{})
	for h := range 2000 {
		f.run(float64(h)*hour, 0, 1)
		if stormy := h%200 > 150; stormy && random.IntN(3) > 0 {
			f.put(float64(h)*hour+minute*float64(1+random.IntN(59)), -1)
		}
	}
	if f.notes[NoteRegrid] != 0 || f.Step() != hour {
		t.Errorf("step %v, notes %v", f.Step(), f.notes)
	}
	f.wantAt(t, f.Len()-1-1900, 1900*hour)
}

func TestTicksDoNotSettleOnTheirStampsLastDigit(t *testing.T) {
	random, f := seeded(1), newFeeder(t, Options{})
	at := f.run(0, 0.001, 40)
	for range 100 {
		at += math.Round(1000*random.ExpFloat64()) / 1000
		f.put(at, 1)
	}
	if f.Regular() || f.Step() < 0.2 {
		t.Errorf("step %v, regular %v", f.Step(), f.Regular())
	}
}

func TestTheGridFollowsARestartAtAnotherPhase(t *testing.T) {
	f := newFeeder(t, Options{})
	next := f.run(f.run(0, 60, 100)+143, 60, 2)
	if !f.TimeAt(1).Equal(after(noon, next)) {
		t.Errorf("after %v comes %v", f.Last(), f.TimeAt(1))
	}
}
