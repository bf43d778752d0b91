package window

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unsafe"
)

// noon is a Tuesday.
var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

// feeder drives a series as the engine does, and keeps what comes out.
type feeder struct {
	*Series
	kept  []Point
	steps []int
	drops [Drops]int
	notes [NoteKinds]int
}

func mustCompile(tb testing.TB, options Options) *Rules {
	tb.Helper()
	rules, err := options.Compile()
	if err != nil {
		tb.Fatal(err)
	}
	return rules
}

func newFeeder(tb testing.TB, options Options) *feeder {
	tb.Helper()
	return &feeder{Series: NewSeries(mustCompile(tb, options))}
}

func (f *feeder) send(r Reading) { f.take(f.Offer(nil, &r)) }

func (f *feeder) take(points []Point) {
	for _, p := range points {
		if f.drops[p.Drop]++; p.Drop != Kept {
			continue
		}
		f.steps = append(f.steps, f.Place(&p))
		f.Take(&p)
		f.kept = append(f.kept, p)
		for note := range NoteKinds {
			if p.Notes.Has(note) {
				f.notes[note]++
			}
		}
	}
}

// put sends a value so many seconds after noon.
func (f *feeder) put(seconds, value float64) {
	f.send(Reading{Time: after(noon, seconds), Value: value})
}

// run sends count readings a step apart, each with its own time as its value, and gives the next time.
func (f *feeder) run(from, step float64, count int) float64 {
	for i := range count {
		f.put(from+float64(i)*step, from+float64(i)*step)
	}
	return from + float64(count)*step
}

func (f *feeder) values() []float64 {
	var values []float64
	for _, p := range f.kept {
		values = append(values, p.Value)
	}
	return values
}

func (f *feeder) wantDrops(t *testing.T, why Drop, count int) {
	t.Helper()
	if f.drops[why] != count {
		t.Errorf("dropped %d as %v, want %d; all reasons: %v", f.drops[why], why, count, f.drops)
	}
}

func (f *feeder) wantAt(t *testing.T, back int, want float64) {
	t.Helper()
	if got := f.At(back); !closeTo(got, want) {
		t.Errorf("%d slots back is %v, want %v", back, got, want)
	}
}

func closeTo(a, b float64) bool {
	return math.Abs(a-b) <= 1e-5*max(1, math.Abs(b)) || math.IsNaN(a) && math.IsNaN(b)
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func instantOf(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at.UTC()
}

func TestMissingValuesLeaveNoTrace(t *testing.T) {
	options := Options{Missing: new(-200.0)}
	clean, dirty := newFeeder(t, options), newFeeder(t, options)
	for i, bad := range slices.Repeat([]float64{math.NaN(), math.Inf(1), math.Inf(-1), -200}, 20) {
		dirty.put(float64(60*i-7), bad)
		dirty.put(float64(60*i), float64(i))
		clean.put(float64(60*i), float64(i))
	}
	dirty.wantDrops(t, DropMissing, 80)
	if !slices.Equal(snapshotOf(t, clean.Series), snapshotOf(t, dirty.Series)) {
		t.Error("missing values changed the series")
	}
}

func TestGapsAreMaskedAtTheirTrueLength(t *testing.T) {
	for _, gap := range []int{2, 10, 300, 4000, 1e6} {
		f := newFeeder(t, Options{})
		next := f.run(0, 60, 100)
		f.run(next+float64(gap-1)*60, 60, 2)
		if len(f.kept) != 102 || f.steps[100] != min(gap, MaxHorizon) || f.notes[NoteGap] != 1 || f.Step() != 60 {
			t.Fatalf("gap %d: %d points, steps %v, notes %v", gap, len(f.kept), f.steps[99:], f.notes)
		}
		f.wantAt(t, 2, math.NaN())
		if gap < Capacity {
			f.wantAt(t, 1+gap, next-60)
		}
	}
}

func TestRepeatedTimesOnAGrid(t *testing.T) {
	f := newFeeder(t, Options{})
	next := f.run(0, 60, 50)
	f.put(next-60, next-60)
	f.put(next-60, 7)
	f.put(next, 8)
	f.wantDrops(t, DropDuplicate, 1)
	if len(f.kept) != 52 || f.notes[NoteRepeat] != 1 {
		t.Errorf("%d points and notes %v, want a point for the correction", len(f.kept), f.notes)
	}
	f.wantAt(t, 1, 7)
	f.wantAt(t, 2, next-120)
}

// A gas meter's reading is repeated in every telegram until it is next read.
func TestAReadingRepeatedUntilTheNextIsOneReading(t *testing.T) {
	f := newFeeder(t, Options{})
	for i := range 60 * 30 {
		f.put(float64(i/30*300), float64(i/30))
	}
	if !f.Regular() || f.Step() != 300 {
		t.Fatalf("step %v, regular %v", f.Step(), f.Regular())
	}
	for back := range 60 {
		f.wantAt(t, back, float64(59-back))
	}
}

func TestTradesGetASlotEachAndAreScoredByElapsedTime(t *testing.T) {
	for seed := range 20 {
		random, f := seeded(seed), newFeeder(t, Options{})
		var at float64
		for i := range 2000 {
			if i == 1000 {
				at += 2.5 * day
			} else if random.Float64() > 0.2 {
				at += math.Round(math.Pow(6e5, random.Float64())) / 1000
			}
			f.put(at, float64(random.IntN(3)))
		}
		f.take(f.Flush(nil))
		if len(f.kept) != 2000 || f.Regular() || f.steps[1000] != MaxHorizon {
			t.Fatalf("seed %d: %d points, regular %v, %d steps over the weekend", seed, len(f.kept), f.Regular(), f.steps[1000])
		}
		if slots := f.history.end; slots < 2000 || slots > 2000*maxIrregularGap {
			t.Errorf("seed %d: %d slots", seed, slots)
		}
	}
}

func TestBurstsOfFastSamplesKeepEverySample(t *testing.T) {
	f := newFeeder(t, Options{Step: 4 * time.Millisecond})
	for i := range 1000 {
		f.put(float64(i/10)*0.04, float64(i))
	}
	for back := range 1000 {
		f.wantAt(t, back, float64(999-back))
	}
}

func TestLateReadingsAreDroppedAndTimeNeverRunsBackwards(t *testing.T) {
	random, f := seeded(1), newFeeder(t, Options{})
	late, pending := 0, map[int][]int{}
	for i := range 2000 {
		if i < 1980 && random.Float64() < 0.05 {
			due := i + 1 + random.IntN(10)
			pending[due] = append(pending[due], i)
		} else {
			f.run(float64(60*i), 0, 1)
		}
		for _, j := range pending[i] {
			if after(noon, float64(60*j)).Before(f.Last()) {
				late++
			}
			f.run(float64(60*j), 0, 1)
		}
	}
	f.run(0, 60, 1999) // The producer sends everything again.
	f.wantDrops(t, DropLate, late+1999)
	if !slices.IsSorted(f.values()) || len(f.kept) != 2000-late || f.Step() != 60 {
		t.Errorf("%d points, step %v", len(f.kept), f.Step())
	}
}

func TestABacklogIsUsedEvenBehindOneLiveReading(t *testing.T) {
	f := newFeeder(t, Options{})
	next := f.run(0, 60, 100)
	f.run(next+6*hour, 0, 1)
	f.run(next, 60, 360)
	if len(f.kept) != 460 || !slices.IsSorted(f.values()) || f.notes[NoteGap] != 0 {
		t.Errorf("%d points, notes %v, drops %v", len(f.kept), f.notes, f.drops)
	}
}

func TestOneWrongStampCostsOneReading(t *testing.T) {
	for wrong, why := range map[float64]Drop{2 * hour: DropClock, 70 * year: DropClock, 9000 * year: DropClock, -56 * year: DropLate} {
		f := newFeeder(t, Options{})
		next := f.run(0, 60, 100)
		f.put(next+wrong, 0)
		f.run(next+60, 60, 100)
		f.wantDrops(t, why, 1)
		if len(f.kept) != 200 {
			t.Errorf("a stamp %v s off left %d points", wrong, len(f.kept))
		}
	}
}

func TestASeriesRecoversFromAWrongClock(t *testing.T) {
	for name, c := range map[string]struct {
		right, wrong int
		off          float64
		maxLost      int
	}{
		"first reading in the future":  {0, 1, 70 * year, 2},
		"second reading in the future": {1, 1, 70 * year, 2},
		"booted in 1970":               {0, 20, -56 * year, 0},
		"a month ahead for a while":    {100, 20, month, 20},
		"back in 1970 for a while":     {100, 50, -56 * year, 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFeeder(t, Options{})
			next := f.run(0, 60, c.right)
			next = f.run(f.run(next+c.off, 60, c.wrong)-c.off, 60, 100)
			if lost := c.right + c.wrong + 100 - len(f.kept); lost > c.maxLost || f.Step() != 60 || !f.TimeAt(1).Equal(after(noon, next)) {
				t.Errorf("lost %d readings; step %v, next slot %v", lost, f.Step(), f.TimeAt(1))
			}
		})
	}
}

func TestAggregates(t *testing.T) {
	for how, want := range map[string][]float64{"last": {2, 5}, "mean": {4, 5}, "sum": {16, 5}, "min": {1, 5}, "max": {9, 5}} {
		f := newFeeder(t, Options{Step: time.Minute, Aggregate: how})
		for _, r := range [][2]float64{{5, 4}, {5, 1}, {59.9, 2}, {30, 9}, {180, 5}, {59, 100}, {240, 0}} {
			f.put(r[0], r[1])
		}
		f.wantDrops(t, DropLate, 1)
		if !slices.Equal(f.values(), want) || !f.kept[0].Time.Equal(noon) || f.steps[1] != 3 {
			t.Errorf("%s: points %v, steps %v, want %v", how, f.kept, f.steps, want)
		}
	}
}

func TestDailyBucketsFollowTheLocalDate(t *testing.T) {
	f := newFeeder(t, Options{Step: 24 * time.Hour, Aggregate: "sum", Timezone: "Europe/Paris"})
	for at := instantOf(t, "2026-03-28T00:00:00+01:00"); len(f.kept) < 3; at = at.Add(time.Hour) {
		f.send(Reading{Time: at, Value: 1})
	}
	if !slices.Equal(f.values(), []float64{24, 23, 24}) || !f.TimeAt(1).Equal(instantOf(t, "2026-03-31T00:00:00+02:00")) {
		t.Errorf("points %v, next %v", f.kept, f.TimeAt(1))
	}
}

func TestASteadyReadingAllocatesNothing(t *testing.T) {
	s, points, r := NewSeries(mustCompile(t, Options{Timezone: "Europe/Paris"})), make([]Point, 0, 4), Reading{Time: noon}
	next := func() {
		r.Time, r.Value = r.Time.Add(time.Hour), r.Value+1
		for _, p := range s.Offer(points, &r) {
			s.Place(&p)
			s.Take(&p)
		}
	}
	for range 2 * Capacity {
		next()
	}
	if allocations := testing.AllocsPerRun(100, next); allocations != 0 {
		t.Errorf("%v allocations a reading", allocations)
	}
	if size := unsafe.Sizeof(*s) - unsafe.Sizeof(s.history); size > 512 {
		t.Errorf("a series adds %d bytes to its history", size)
	}
}

func BenchmarkSeries(b *testing.B) {
	ahead := make([]float64, 24)
	for _, c := range []struct {
		name       string
		options    Options
		jitter     float64
		covariates []Covariate
	}{
		{name: "plain"},
		{name: "jitter", jitter: 0.1},
		{name: "irregular", jitter: 20},
		{name: "counter", options: Options{Counter: true}},
		{name: "zone", options: Options{Timezone: "Europe/Paris", Holidays: []string{"2026-05-01", "2026-12-25"}}},
		{name: "hours", options: Options{Timezone: "America/New_York", Hours: "Mon-Fri 09:30-16:00"}},
		{name: "leading covariate", covariates: []Covariate{{}}},
		{name: "forecast covariate", covariates: []Covariate{{Ahead: ahead}}},
	} {
		for _, work := range []string{"take", "take and cut"} {
			b.Run(c.name+"/"+work, func(b *testing.B) {
				random, s, points := seeded(1), NewSeries(mustCompile(b, c.options)), make([]Point, 0, 4)
				r, task := Reading{Time: noon.Add(2 * time.Hour), Covariates: c.covariates}, new(Task)
				for b.Loop() {
					r.Time = s.rules.advance(r.Time, 60*(1+c.jitter*math.Pow(random.Float64(), 4)), false)
					r.Value += random.Float64()
					if c.covariates != nil {
						r.Value += r.Covariates[0].Value
						r.Covariates[0].Value = random.Float64()
						ahead[0] = r.Covariates[0].Value
					}
					for _, p := range s.Offer(points, &r) {
						s.Place(&p)
						if s.Take(&p); work != "take" {
							s.Cut(task, 1, 24)
						}
					}
				}
			})
		}
	}
}
