package window

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func snapshotOf(tb testing.TB, s *Series) []byte {
	tb.Helper()
	b, err := s.AppendBinary(nil)
	if err != nil {
		tb.Fatal(err)
	}
	return b
}

var variedOptions = []Options{
	{},
	{Counter: true},
	{Step: time.Minute},
	{Step: 5 * time.Minute, Aggregate: "mean", Timezone: "Asia/Kolkata"},
	{Step: 2 * time.Minute, Aggregate: "max", Counter: true},
	{Hours: "Mon-Fri 06:00-22:00", Timezone: "Europe/Paris", Holidays: []string{"2026-03-11"}},
}

// unruly makes readings with every fault that a series has a policy for.
func unruly(random *rand.Rand, count int) []Reading {
	readings, step, at, total := make([]Reading, count), 60.0, 0.0, 0.0
	faults, width := 10+random.IntN(300), random.IntN(3)
	drivers := weather(random.Int(), count+3)
	for i := range readings {
		at, total = at+step, total+random.Float64()
		r := Reading{Time: after(noon, at), Value: total + 5*drivers[i]}
		switch random.IntN(faults) {
		case 0:
			r.Time = after(r.Time, random.NormFloat64()*math.Pow(10, 10*random.Float64()))
		case 1:
			at += math.Pow(10, 7*random.Float64())
		case 2:
			at -= step
		case 3:
			r.Value = []float64{0, math.NaN(), 1e300, -math.MaxFloat64}[random.IntN(4)]
		case 4:
			step = math.Pow(10, 5*random.Float64()-2)
		case 5:
			total = 0
		case 6:
			at -= math.Pow(10, 9*random.Float64())
		}
		r.Covariates = []Covariate{{drivers[i], drivers[i+1 : i+3]}, {Value: drivers[i+2]}}[:width]
		readings[i] = r
	}
	return readings
}

// outlook is everything that the engine can see of a series.
func (f *feeder) outlook() string {
	if f.Count() == 0 {
		return ""
	}
	var task Task
	f.Cut(&task, 1, 4)
	return fmt.Sprint(f.Count(), f.Step(), f.TimeAt(1), f.Even(4), task)
}

func TestARestoredSeriesGoesOnExactly(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		options := rapid.SampledFrom(variedOptions).Draw(rt, "options")
		random := seeded(rapid.Int().Draw(rt, "seed"))
		whole, broken := newFeeder(t, options), newFeeder(t, options)
		for i, r := range unruly(random, 300) {
			whole.send(r)
			broken.send(r)
			if random.IntN(30) > 0 {
				continue
			}
			restored := NewSeries(broken.rules)
			if err := restored.UnmarshalBinary(snapshotOf(t, broken.Series)); err != nil {
				rt.Fatalf("reading %d: %v", i, err)
			}
			broken.Series = restored
			if !slices.Equal(snapshotOf(t, whole.Series), snapshotOf(t, restored)) || i%4 == 0 && whole.outlook() != broken.outlook() {
				rt.Fatalf("the series differ after reading %d", i)
			}
		}
		if !slices.Equal(whole.steps, broken.steps) || !slices.Equal(whole.values(), broken.values()) || whole.drops != broken.drops {
			rt.Fatal("the points differ")
		}
	})
}

func TestSnapshotsSurviveChangedOptions(t *testing.T) {
	for _, before := range variedOptions {
		for _, now := range variedOptions {
			old, f := newFeeder(t, before), newFeeder(t, now)
			next := old.run(0, 60, 200)
			if err := f.UnmarshalBinary(snapshotOf(t, old.Series)); err != nil {
				t.Fatal(err)
			}
			f.run(next, 60, 200)
			want := max(now.Step.Seconds(), 60)
			if remembers := f.Count() > len(f.kept); f.Step() != want || remembers != (before.Counter == now.Counter) {
				t.Errorf("%+v to %+v: step %v, %d points of which %d are new", before, now, f.Step(), f.Count(), len(f.kept))
			}
		}
	}
}

func TestATruncatedSnapshotIsRefused(t *testing.T) {
	f := newFeeder(t, Options{Counter: true})
	f.run(0, 60, 20)
	whole := snapshotOf(t, f.Series)
	for n := range whole {
		if f.UnmarshalBinary(whole[:n]) == nil || f.Count() != 19 {
			t.Fatalf("%d of %d bytes were accepted or changed the series", n, len(whole))
		}
	}
}

func FuzzSeriesSnapshot(f *testing.F) {
	var rules []*Rules
	for i, options := range variedOptions {
		source := newFeeder(f, options)
		for _, r := range unruly(seeded(i), 20+15*i) {
			source.send(r)
		}
		rules = append(rules, source.rules)
		f.Add(snapshotOf(f, source.Series), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, choice uint8) {
		restored := &feeder{Series: NewSeries(rules[int(choice)%len(rules)])}
		if restored.UnmarshalBinary(data) != nil {
			return
		}
		restored.run(between(noon, restored.Last()), 60, 20)
		if outlook := restored.outlook(); !finite(restored.Step()) {
			t.Errorf("the step is not finite: %s", outlook)
		}
	})
}
