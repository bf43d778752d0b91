package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

const simulatedStep = 5 * time.Minute

// A process returns a function that gives the value at each step in turn.
type process func(rng *rand.Rand) func(step int) float64

// families are the clean processes. Each series draws its own parameters.
var families = []struct {
	name    string
	process process
}{
	{"noise", noise}, {"skewed", skewed}, {"correlated", correlated}, {"rhythm", rhythm}, {"walk", walk},
	{"daily", daily}, {"workday", workday}, {"counts", counts}, {"onoff", onOff},
}

// simulate returns count clean series of each family, named family/number.
func simulate(rng *rand.Rand, count, length int) []*series {
	var all []*series
	for _, family := range families {
		for number := range count {
			s := &series{name: fmt.Sprintf("%s/%d", family.name, number)}
			start := time.Date(2026, 1, 5+rng.IntN(7), rng.IntN(24), 0, 0, 0, time.UTC)
			next := family.process(rng)
			for step := range length {
				s.times = append(s.times, start.Add(time.Duration(step)*simulatedStep))
				s.values = append(s.values, next(step))
			}
			all = append(all, s)
		}
	}
	return all
}

// between draws from a range evenly on a logarithmic scale.
func between(rng *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, rng.Float64())
}

func dayWave(step int) float64 {
	return math.Sin(2 * math.Pi * float64(step) * simulatedStep.Hours() / 24)
}

func noise(rng *rand.Rand) func(int) float64 {
	deviation := between(rng, 0.1, 20)
	return func(int) float64 { return 100 + deviation*rng.NormFloat64() }
}

func skewed(rng *rand.Rand) func(int) float64 {
	gamma := distuv.Gamma{Alpha: between(rng, 1, 8), Beta: 1, Src: rng}
	return func(int) float64 { return gamma.Rand() }
}

func correlated(rng *rand.Rand) func(int) float64 {
	keep, x := 1-between(rng, 0.02, 0.5), 0.0
	return func(int) float64 {
		x = keep*x + rng.NormFloat64()
		return 50 + x
	}
}

// rhythm is noise through a resonance, like an EEG's.
func rhythm(rng *rand.Rand) func(int) float64 {
	keep, turn := 1-between(rng, 0.02, 0.2), 2*math.Pi/between(rng, 6, 24)
	var x, before float64
	return func(int) float64 {
		x, before = 2*keep*math.Cos(turn)*x-keep*keep*before+rng.NormFloat64(), x
		return x
	}
}

func walk(rng *rand.Rand) func(int) float64 {
	x := 1000.0
	return func(int) float64 {
		x += rng.NormFloat64()
		return x
	}
}

func daily(rng *rand.Rand) func(int) float64 {
	deviation, harmonic, phase := between(rng, 0.3, 8), 10*rng.Float64(), rng.IntN(288)
	return func(step int) float64 {
		return 100 + 30*dayWave(step) + harmonic*dayWave(2*step+phase) + deviation*rng.NormFloat64()
	}
}

// workday is a load that is switched on for the same hours of each day.
func workday(rng *rand.Rand) func(int) float64 {
	deviation, edge := between(rng, 0.3, 4), rng.Float64()-0.5
	return func(step int) float64 {
		return 50 + math.Copysign(30, dayWave(step)-edge) + deviation*rng.NormFloat64()
	}
}

func counts(rng *rand.Rand) func(int) float64 {
	rate, swing := between(rng, 0.2, 100), 0.8*float64(rng.IntN(2))
	return func(step int) float64 {
		return distuv.Poisson{Lambda: rate * (1 + swing*dayWave(step)), Src: rng}.Rand()
	}
}

// onOff flips at random between two levels, of which both, one or neither is noisy.
func onOff(rng *rand.Rand) func(int) float64 {
	flip, noisy, on := between(rng, 0.01, 0.1), rng.IntN(3), 0
	return func(int) float64 {
		if rng.Float64() < flip {
			on = 1 - on
		}
		if on+noisy < 2 {
			return 17 * float64(on)
		}
		return 17*float64(on) + 0.3*rng.NormFloat64()
	}
}
