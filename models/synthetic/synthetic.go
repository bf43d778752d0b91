// Package synthetic makes up series for meta-training, so that a model meets far more kinds of
// behaviour than any collection of real data holds. A seed fixes each series.
package synthetic

import (
	"math"
	"math/rand/v2"
)

// maker draws one series of n steps.
type maker struct {
	*rand.Rand
	n int
	// step is in seconds. day is in steps, and 0 for a series that does not follow the clock.
	step float64
	day  int
}

// Series returns at least the given number of values and their step in seconds.
func Series(random *rand.Rand, length int) (values []float64, step float64) {
	m := &maker{Rand: random, n: length}
	m.step = pick(m, 0.01, 1, 15, 60, 60, 60, 60, 300, 300, 300, 300, 600, 900, 900, 1800, 1800, 3600, 3600, 3600, 86400, 86400)
	if m.step >= 1 {
		m.day = int(86400 / m.step)
	}
	switch kind := m.Float64(); {
	case kind < 0.15:
		values = m.price()
	case kind < 0.22:
		values = m.rhythms()
	case kind < 0.38:
		values = m.switching()
	case kind < 0.45:
		values = m.household()
	case kind < 0.49:
		values = m.clockwork()
	case kind < 0.515:
		// Weeks of fine steps, to be seen through the coarse profile.
		m.step = pick(m, 60.0, 120, 120)
		m.day = int(86400 / m.step)
		m.n += m.between(7, 21) * m.day
		values = m.schedule()
	case kind < 0.54 && m.day <= 288 && m.day > 1:
		values = m.schedule()
	default:
		values = m.activity()
	}
	return values, m.step
}

func pick[T any](m *maker, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *maker) chance(p float64) bool { return m.Float64() < p }

func (m *maker) between(low, high int) int { return low + m.IntN(high-low+1) }

func (m *maker) uniform(low, high float64) float64 { return low + (high-low)*m.Float64() }

// size is uniform in the logarithm.
func (m *maker) size(low, high float64) float64 { return low * math.Pow(high/low, m.Float64()) }

// wait is the number of steps, at least 1, to the next of events that come at the given rate.
func (m *maker) wait(rate float64) int { return 1 + int(min(m.ExpFloat64()/rate, 1e9)) }

// spell is a length of about mean steps. Its regularity is the shape of a gamma distribution: 1 has no memory.
func (m *maker) spell(mean float64, regularity int) int {
	if regularity > 8 {
		return max(1, int(mean*(1+m.NormFloat64()/math.Sqrt(float64(regularity)))+0.5))
	}
	var sum float64
	for range regularity {
		sum += m.ExpFloat64()
	}
	return 1 + int(mean*sum/float64(regularity))
}
