package main

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// site is where an anomaly goes, and the yardsticks that size it.
type site struct {
	rng *rand.Rand
	// before holds the values up to the onset, and rest those from it on, to be changed in place.
	before, rest []float64
	// room is the longest that a passing anomaly may last.
	room int
	// spread is the width of the middle 99.9% of the series, with the anomaly's sign.
	spread float64
}

var anomalies = []struct {
	name  string
	apply func(site)
}{
	{"spike", spike}, {"burst", burst}, {"swell", swell}, {"plateau", plateau},
	{"level_shift", levelShift}, {"drift", drift},
	{"variance", variance}, {"missed_peak", missedPeak}, {"stuck", stuck}, {"outage", outage},
}

// inject labels a series' own standouts, and adds up to two anomalies after its first fifth. As in
// the Numenta Anomaly Benchmark, windows are centred on the onsets and cover about a tenth of a series.
func inject(rng *rand.Rand, s *series, recorded bool) {
	sorted := slices.Sorted(slices.Values(s.values))
	spread := cmp.Or(stat.Quantile(0.9995, stat.Empirical, sorted, nil)-stat.Quantile(0.0005, stat.Empirical, sorted, nil), 1)
	var onsets []int
	if recorded {
		onsets = standouts(s.values)
	}
	length, count := len(s.values), max(1+rng.IntN(2), len(onsets))
	half := length / 20 / count
	mark := func(onset int, kind string) {
		s.labels = append(s.labels, label{s.times[max(onset-half, 0)], s.times[min(onset+half, length-1)], kind})
	}
	for _, onset := range onsets {
		mark(onset, "standout")
	}
	for range count - len(onsets) {
		onset := length/5 + rng.IntN(length*4/5-half)
		if slices.ContainsFunc(onsets, func(other int) bool { return max(onset-other, other-onset) <= 2*half }) {
			continue
		}
		anomaly := anomalies[rng.IntN(len(anomalies))]
		at := site{rng: rng, before: s.values[:onset], rest: s.values[onset:], room: half, spread: spread}
		if rng.IntN(3) == 0 {
			at.spread = -spread
		}
		original := slices.Clone(at.rest[:half])
		// Holding a series that was constant anyway is no anomaly.
		if anomaly.apply(at); !slices.Equal(original, at.rest[:half]) {
			onsets = append(onsets, onset)
			mark(onset, anomaly.name)
		}
	}
	slices.SortFunc(s.labels, func(a, b label) int { return a.start.Compare(b.start) })
}

// stretch is the part of the series that an anomaly of at least the given length covers.
func (s site) stretch(shortest int) []float64 {
	return s.rest[:int(between(s.rng, float64(min(shortest, s.room)), float64(s.room)))]
}

func (s site) add(values []float64, low, high float64) {
	size := s.spread * between(s.rng, low, high)
	for i := range values {
		values[i] += size
	}
}

func spike(s site)      { s.add(s.rest[:1+s.rng.IntN(2)], 0.5, 2) }
func plateau(s site)    { s.add(s.stretch(6), 0.2, 1) }
func levelShift(s site) { s.add(s.rest, 0.15, 0.8) }

// burst is a run of erratic values to one side, which fades.
func burst(s site) {
	values, size := s.stretch(8), s.spread*between(s.rng, 0.4, 1.5)
	for i := range values {
		values[i] += size * s.rng.ExpFloat64() * math.Exp(-3*float64(i)/float64(len(values)))
	}
}

// swell rises and falls smoothly, so that no single step gives it away.
func swell(s site) {
	values, size := s.stretch(16), s.spread*between(s.rng, 0.4, 1.2)
	for i := range values {
		values[i] += size * math.Pow(math.Sin(math.Pi*float64(i)/float64(len(values))), 2)
	}
}

func drift(s site) {
	size := s.spread * between(s.rng, 0.5, 1.5)
	for i := range s.rest {
		s.rest[i] += size * min(1, float64(i)/float64(s.room))
	}
}

func variance(s site) {
	var moves float64
	for i := 1; i < len(s.before); i++ {
		moves += math.Abs(s.before[i] - s.before[i-1])
	}
	values, deviation := s.stretch(30), between(s.rng, 2, 5)*moves/float64(len(s.before))
	for i := range values {
		values[i] += deviation * s.rng.NormFloat64()
	}
}

// missedPeak takes away most of whatever rises above the series' lower quartile.
func missedPeak(s site) {
	low := stat.Quantile(0.25, stat.Empirical, slices.Sorted(slices.Values(s.before)), nil)
	for i, value := range s.rest[:s.room] {
		s.rest[i] = min(value, low+0.15*(value-low))
	}
}

func stuck(s site) { fill(s.stretch(30), s.rest[0]) }

func outage(s site) { fill(s.stretch(6), min(0, slices.Min(s.before))) }

func fill(values []float64, value float64) {
	for i := range values {
		values[i] = value
	}
}
