package synthetic

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// price is a random walk, far from zero, with the blemishes of a market's quotes.
func (m *maker) price() []float64 {
	moves := m.shocks()
	if m.chance(0.6) {
		floats.Mul(moves, m.swell(m.size(30, 1000), m.uniform(0.2, 0.6)))
	}
	for i, rate := 0, m.size(2e-4, 5e-3); i < m.n; i += m.wait(rate) {
		moves[i] *= m.size(3, 20)
	}
	x := floats.CumSum(moves, moves)
	if m.chance(0.25) {
		floats.AddScaled(x, m.size(0.1, 1), m.shocks())
	}
	if m.chance(0.35) {
		roundTo(x, m.size(0.1, 2))
	}
	if m.chance(0.85) {
		floats.AddConst(m.size(30, 5000)-floats.Min(x), x)
	}
	return x
}

// rhythms is a signal like a brain's or a machine's: resonances over drifting noise.
func (m *maker) rhythms() []float64 {
	if m.chance(0.7) {
		m.step, m.day = 0.01, 0
	}
	x := m.roughness()
	for range m.between(1, 3) {
		floats.AddScaled(x, m.size(0.1, 2), m.resonance(m.size(3, 80), m.size(0.2, 12)))
	}
	if m.chance(0.25) {
		height, period := m.size(0.1, 3), m.size(2.2, 50)
		for i := range x {
			x[i] += height * math.Sin(2*math.Pi*float64(i)/period)
		}
	}
	if m.chance(0.3) {
		m.addBursts(x, m.size(5e-4, 5e-3), m.size(2, 10))
	}
	floats.AddConst(pick(m, 0, m.size(1, 1000)), x)
	return x
}

// activity is a load, a request rate or a temperature: cycles of the clock under noise.
func (m *maker) activity() []float64 {
	x := m.roughness()
	noise := m.size(0.04, 2)
	floats.Scale(noise, x)
	if m.day > 0 && m.day <= 5760 && m.chance(0.85) {
		floats.Add(x, floats.MulTo(make([]float64, m.n), m.weeks(pick(m, 0, 0, 0, 1, 2)), m.swell(float64(m.day)*m.size(0.5, 10)+8, m.size(0.02, 0.4))))
	}
	cycle := pick(m, m.shape, m.ticks)
	if hour := m.day / 24; hour >= 3 && hour <= 240 && m.chance(0.4) {
		floats.AddScaled(x, noise*m.size(0.1, 3), m.tile(cycle(hour)))
	}
	if m.chance(0.2) {
		floats.AddScaled(x, noise*m.size(0.3, 10), m.tile(cycle(int(m.size(3, 500)))))
	}
	if m.chance(0.1) {
		floats.AddScaled(x, m.size(0.1, 1.5), m.resonance(m.size(8, 200), m.size(0.3, 5)))
	}
	if m.chance(0.2) {
		m.addShifts(x, m.size(3e-4, 1e-2), noise*m.size(0.5, 8))
	}
	if m.chance(0.15) {
		floats.AddScaled(x, m.NormFloat64()*m.size(0.5, 20), floats.Span(make([]float64, m.n), -1, 1))
	}
	if m.chance(0.3) {
		m.addBursts(x, m.size(1e-3, 5e-2), pick(m, 1.0, 1, 1, -1)*noise*m.size(0.5, 6))
	}
	return m.measure(standardise(x))
}

// schedule follows a weekly timetable.
func (m *maker) schedule() []float64 {
	x := m.weeks(int(m.size(1, 40)))
	floats.AddScaled(x, m.size(0.05, 1), pick(m, m.shocks, m.roughness)())
	return m.measure(standardise(x))
}

// measure turns a signal of unit size into what a sensor or a counter would report.
func (m *maker) measure(x []float64) []float64 {
	switch kind, bend, level := m.Float64(), m.size(0.15, 1), m.NormFloat64(); {
	case kind < 0.3:
		for i := range x {
			x[i] = math.Exp(bend * min(x[i], 7))
		}
	case kind < 0.38:
		for i := range x {
			x[i] = max(0, x[i]+0.6*level)
		}
	case kind < 0.48:
		for i := range x {
			if rate := math.Exp(bend*min(x[i], 7) + 2*level + 1); rate < 10 {
				x[i] = distuv.Poisson{Lambda: rate, Src: m.Rand}.Rand()
			} else {
				x[i] = max(0, math.Round(rate+math.Sqrt(rate)*m.NormFloat64()))
			}
		}
	default:
		floats.AddConst(pick(m, level, m.size(2, 10), m.size(2, 100)), x)
		if m.chance(0.15) {
			roundTo(x, m.size(0.02, 0.7))
		}
	}
	return x
}

// switching moves between a few levels, by chance or by a duty cycle.
func (m *maker) switching() []float64 {
	count := pick(m, 2, 2, 2, 3, 3, 4)
	heights, spells, appeal := make([]float64, count), make([]float64, count), make([]float64, count)
	usualSpell, unevenness := m.size(8, 200), pick(m, 1.01, 2, 8)
	for i := range count {
		spells[i], appeal[i] = usualSpell*m.size(1/unevenness, unevenness), m.size(1/unevenness, 1)
		if i > 0 {
			heights[i] = heights[i-1] + m.size(0.25, 2)
		}
	}
	if m.chance(0.25) {
		// The other levels are rare.
		floats.Scale(m.size(5, 40)/usualSpell, spells)
		spells[0] = m.size(80, 600)
	}
	regularity, inTurn, scatter := pick(m, 1, 1, 1, 1, 1, 1, 3, 20, 200), m.chance(0.25), pick(m, 0, 0, 0, 0, 0.02, 0.06)
	noise, silentOff := m.size(0.002, 0.08), m.chance(0.35)
	x := m.shocks()
	if m.chance(0.35) {
		x = m.roughness()
	}
	for at, level := 0, 0; at < m.n; {
		height, size := heights[level]*(1+scatter*m.NormFloat64()), noise
		if level == 0 && silentOff {
			size = 0
		}
		for end := min(m.n, at+m.spell(spells[level], regularity)); at < end; at++ {
			x[at] = height + size*x[at]
		}
		next := (level + 1) % count
		for !inTurn {
			if next = m.IntN(count); next != level && m.chance(appeal[next]) {
				break
			}
		}
		level = next
	}
	floats.AddConst(pick(m, 0, 0, m.size(0.05, 20)), x)
	return x
}

// household adds up appliances that are used more at some hours than at others.
func (m *maker) household() []float64 {
	m.step = pick(m, 60.0, 60, 300, 900, 1800, 1800, 3600)
	m.day = int(86400 / m.step)
	x, habits := m.swell(m.size(5, 500), m.size(0.02, 0.4)), m.weeks(0)
	floats.Scale(m.size(0.03, 0.4), x)
	// run adds a spell that may cover only part of its first and last step.
	run := func(start, length, power float64) {
		for i := int(start); i < m.n && float64(i) < start+length; i++ {
			x[i] += power * (min(float64(i+1), start+length) - max(float64(i), start))
		}
	}
	on, off, power := m.size(600, 2400)/m.step, m.size(1200, 5400)/m.step, m.size(0.03, 0.3)
	for start := 0.0; start < float64(m.n); start += (on + off) * m.uniform(0.85, 1.15) {
		run(start, on*m.uniform(0.9, 1.1), power)
	}
	for range m.between(2, 6) {
		length, power, keenness, variety := m.size(120, 12000)/m.step, m.size(0.1, 3), m.uniform(0.3, 2), m.size(0.05, 1)
		const peak = 2 // of the habits, above which use grows no likelier
		rate := m.size(0.5, 6) / float64(m.day) * math.Exp(keenness*peak*0.7)
		for start := m.ExpFloat64() / rate; start < float64(m.n); start += m.ExpFloat64() / rate {
			if m.chance(math.Exp(keenness * (habits[int(start)] - peak))) {
				spell := length * math.Exp(variety*m.NormFloat64())
				run(start, spell, power*m.uniform(0.9, 1.1))
				start += spell
			}
		}
	}
	return x
}

// clockwork is nearly or wholly predictable: a constant, a ramp, a wave, a filling disk, plain noise.
func (m *maker) clockwork() []float64 {
	x, period := make([]float64, m.n), m.size(4, 600)
	kind := m.IntN(7)
	for i := range x {
		switch turns := float64(i) / period; kind {
		case 0:
			x[i] = turns
		case 1:
			x[i] = math.Sin(2 * math.Pi * turns)
		case 2:
			_, x[i] = math.Modf(turns)
		}
	}
	switch kind {
	case 3:
		x = m.tile(m.ticks(int(period)))
	case 4:
		m.addBursts(x, m.size(2e-4, 5e-2), 1)
	case 5:
		m.addShifts(x, m.size(1e-4, 2e-2), 1)
	}
	floats.AddScaled(x, pick(m, 0.0, 1, 1)*m.size(1e-3, 0.3), m.shocks())
	floats.AddConst(pick(m, 0, m.size(1, 1000)), x)
	return x
}
