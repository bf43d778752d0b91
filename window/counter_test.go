package window

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestCountersBecomeRates(t *testing.T) {
	for name, c := range map[string]struct {
		totals, rates []float64
		wrap          float64
		glitches      int
	}{
		"steady":               {totals: []float64{5120, 5180, 5180}, rates: []float64{60, 0}},
		"glitch":               {totals: []float64{900, 900.1, 0, 900.2}, rates: []float64{0.1, 0.05}, glitches: 1},
		"reset":                {totals: []float64{900, 900.1, 0, 0.1, 0.2}, rates: []float64{0.1, 0, 0.1, 0.1}},
		"long glitch":          {totals: []float64{900, 900.1, 0, 0, 0, 900.5}, rates: []float64{0.1, 0, 0, 0, 0.1}},
		"glitch upwards":       {totals: []float64{900, 900.1, 65535, 900.3}, rates: []float64{0.1, 0.1}, glitches: 1},
		"true burst":           {totals: []float64{0, 1, 1001, 1002}, rates: []float64{1, 1000, 1}},
		"corrected downwards":  {totals: []float64{900, 900.1, 899, 899.1}, rates: []float64{0.1, 0.1}, glitches: 1},
		"new meter":            {totals: []float64{900, 900.1, 300, 300.1}, rates: []float64{0.1, 0.1}, glitches: 1},
		"small counter resets": {totals: []float64{0, 10, 2, 12}, rates: []float64{10, 2, 10}},
		"32 bits":              {totals: []float64{1<<32 - 150, 1<<32 - 50, 50, 150}, rates: []float64{100, 100, 100}},
		"five digits":          {totals: []float64{99997, 99999, 1, 3}, rates: []float64{2, 2, 2}},
		"declared limit":       {totals: []float64{340, 350, 0, 10}, rates: []float64{10, 10, 10}, wrap: 360},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFeeder(t, Options{Counter: true, CounterWrap: c.wrap})
			for i, total := range c.totals {
				f.put(float64(i), total)
			}
			f.wantDrops(t, DropGlitch, c.glitches)
			if !slices.EqualFunc(f.values(), c.rates, closeTo) {
				t.Errorf("rates %v, want %v", f.values(), c.rates)
			}
		})
	}
}

func TestANewStartTimeIsAResetAtOnce(t *testing.T) {
	f := newFeeder(t, Options{})
	for i, total := range []float64{10, 25, 30} {
		f.send(Reading{Time: after(noon, float64(15*i)), Value: total, Counter: true, CounterStart: after(noon, float64(i/2*16))})
	}
	if !slices.Equal(f.values(), []float64{1, 2}) || f.notes[NoteReset] != 1 {
		t.Errorf("rates %v, notes %v", f.values(), f.notes)
	}
}

func TestABucketOfRatesIsWeightedByTime(t *testing.T) {
	f := newFeeder(t, Options{Counter: true, Step: time.Minute, Aggregate: "mean"})
	for _, r := range [][2]float64{{0, 0}, {1, 10}, {50, 100}, {60, 101}} {
		f.put(r[0], r[1])
	}
	if !slices.EqualFunc(f.values(), []float64{2}, closeTo) {
		t.Errorf("rates %v, want 100 in 50 s", f.values())
	}
}

func TestFaultsNeverInventUse(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		f := newFeeder(t, Options{Counter: true})
		total := rapid.Float64Range(500, 9000).Draw(rt, "start")
		for i := range 200 {
			total += rapid.Float64Range(0.5, 1).Draw(rt, "use")
			shown := total
			if i%10 == 5 {
				switch rapid.IntRange(0, 3).Draw(rt, "fault") {
				case 1:
					shown = 0
				case 2:
					shown = 1e9
				case 3:
					total, shown = 0, 0
				}
			}
			f.put(float64(i), shown)
		}
		if low, high := slices.Min(f.values()), slices.Max(f.values()); low < 0 || high > 1.001 {
			rt.Fatalf("rates from %v to %v, and the true ones are at most 1", low, high)
		}
	})
}

func TestUseInClosedHoursIsNoSpikeAtTheOpening(t *testing.T) {
	f := newFeeder(t, Options{Counter: true, Hours: "08:00-18:00"})
	f.run(0, 600, 500)
	if low, high := slices.Min(f.values()), slices.Max(f.values()); low != 1 || high != 1 {
		t.Errorf("rates from %v to %v, want 1", low, high)
	}
}
