package synthetic

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func standardise(x []float64) []float64 {
	mean, deviation := stat.PopMeanStdDev(x, nil)
	floats.AddConst(-mean, x)
	floats.Scale(1/(deviation+1e-12), x)
	return x
}

// shocks is white noise, often with heavy tails and with calm and wild spells.
func (m *maker) shocks() []float64 {
	x, wildShare, wild := make([]float64, m.n), pick(m, 0, 0, 0.01, 0.05, 0.15), m.uniform(2, 4)
	for i := range x {
		x[i] = m.NormFloat64()
		if wildShare > 0 && m.chance(wildShare) {
			x[i] *= wild
		}
	}
	if m.chance(0.5) {
		floats.Mul(x, m.swell(m.size(15, 500), m.uniform(0.1, 0.6)))
	}
	return x
}

// remember filters x, in place, into a process whose memory fades over so many steps.
func remember(x []float64, memory float64) []float64 {
	keep := math.Exp(-1 / memory)
	fresh := math.Sqrt(1 - keep*keep)
	for i := 1; i < len(x); i++ {
		x[i] = keep*x[i-1] + fresh*x[i]
	}
	return x
}

// swell is a slowly wandering positive factor whose log has the given deviation.
func (m *maker) swell(memory, deviation float64) []float64 {
	stride := 1 + int(memory/8)
	nodes := make([]float64, m.n/stride+2)
	for i := range nodes {
		nodes[i] = deviation * m.NormFloat64()
	}
	for i, node := range remember(nodes, memory/float64(stride)) {
		nodes[i] = math.Exp(node)
	}
	x := make([]float64, 0, m.n+2*stride)
	for i, node := range nodes[:len(nodes)-1] {
		for k := range stride {
			x = append(x, node+(nodes[i+1]-node)*float64(k)/float64(stride))
		}
	}
	return x[:m.n]
}

// roughness is noise of unit size with memory at several time scales, sometimes smoothed.
func (m *maker) roughness() []float64 {
	x := remember(m.shocks(), m.size(0.5, 60))
	if m.chance(0.25) {
		standardise(remember(x, m.size(0.5, 12)))
	}
	if m.chance(0.75) {
		floats.AddScaled(x, m.size(0.3, 5), remember(m.shocks(), m.size(20, 2000)))
	}
	if m.chance(0.65) {
		floats.AddScaled(x, m.size(0.1, 3), m.shocks())
	}
	return standardise(x)
}

// resonance is noise through a two-pole filter: a rhythm that keeps its phase for a few cycles.
func (m *maker) resonance(period, cycles float64) []float64 {
	radius := math.Exp(-1 / (period * cycles))
	a, b := 2*radius*math.Cos(2*math.Pi/period), -radius*radius
	x := m.shocks()
	for i := 2; i < len(x); i++ {
		x[i] += a*x[i-1] + b*x[i-2]
	}
	return standardise(x)
}

// shape is one cycle of unit size: waves, bumps, plateaus, or a pattern with no smoothness at all.
func (m *maker) shape(period int) []float64 {
	const nodes = 288
	table := make([]float64, min(period, nodes))
	add := func(height float64, f func(phase float64) float64) {
		start := m.Float64()
		for i := range table {
			_, phase := math.Modf(start + float64(i)/float64(len(table)))
			table[i] += height * f(phase)
		}
	}
	kind := m.IntN(8)
	if kind < 5 {
		fading := m.uniform(1, 2.2)
		for k := 1.0; k <= float64(m.between(1, 8)); k++ {
			add((0.3+math.Abs(m.NormFloat64()))/math.Pow(k, fading), func(phase float64) float64 { return math.Sin(2 * math.Pi * k * phase) })
		}
	}
	for range m.between(1, 3) {
		width, edge := m.size(0.02, 0.5), m.size(0.003, 0.1)
		if kind >= 3 && kind < 7 {
			add(m.uniform(0.3, 2), func(phase float64) float64 { return max(0, min(1, (width/2-math.Abs(phase-0.5))/edge+0.5)) })
		}
	}
	if kind == 7 || m.chance(0.15) {
		add(m.size(0.03, 0.5), func(float64) float64 { return m.ExpFloat64() })
	}
	cycle := make([]float64, period)
	for i := range cycle {
		node, share := math.Modf(float64(i*len(table)) / float64(period))
		cycle[i] = (1-share)*table[int(node)] + share*table[(int(node)+1)%len(table)]
	}
	return standardise(cycle)
}

// ticks is one cycle of scheduled jobs: short spikes, some of them repeated within it.
func (m *maker) ticks(period int) []float64 {
	cycle := make([]float64, period)
	for range m.between(1, 4) {
		every, start, height, tail := max(2, period/pick(m, 1, 1, 2, 4, 6, 12)), m.IntN(period), m.size(0.3, 3), m.size(0.2, 3)
		for i := range cycle {
			cycle[i] += height * math.Exp(-min(float64((i+start)%every)/tail, 30))
		}
	}
	return standardise(cycle)
}

func (m *maker) tile(cycle []float64) []float64 {
	x := make([]float64, m.n)
	for at := copy(x, cycle[m.IntN(len(cycle)):]); at < m.n; {
		at += copy(x[at:], cycle)
	}
	return x
}

// weeks is a daily shape that often differs at weekends, with so many events on single weekdays.
func (m *maker) weeks(events int) []float64 {
	if m.day == 1 {
		return m.tile(m.shape(7))
	}
	workday := m.shape(m.day)
	weekend := floats.ScaleTo(make([]float64, m.day), 1, workday)
	if m.chance(0.65) {
		low, share := floats.Min(workday), m.uniform(0, 1)
		floats.AddConst(-low, weekend)
		floats.Scale(share, weekend)
		floats.AddConst(low, weekend)
		floats.AddScaled(weekend, m.uniform(0, 0.4), m.shape(m.day))
	}
	var week []float64
	for _, day := range [][]float64{workday, workday, workday, workday, workday, weekend, weekend} {
		week = append(week, day...)
	}
	steepness := m.size(1, 20)
	for range events {
		start, length, height := m.IntN(len(week)), 1+int(m.size(0.02, 0.4)*float64(m.day)), m.size(0.5, 10)
		for i := range length {
			week[(start+i)%len(week)] += height * min(1, steepness*math.Sin(math.Pi*(float64(i)+0.5)/float64(length)))
		}
	}
	return m.tile(week)
}

// addBursts adds events that start at once and fade.
func (m *maker) addBursts(x []float64, rate, height float64) {
	tail := m.size(0.2, 15)
	for start := m.wait(rate); start < len(x); start += m.wait(rate) {
		size, keep := height*m.ExpFloat64(), math.Exp(-1/(tail*m.size(0.5, 2)))
		for i := start; i < len(x) && math.Abs(size) > 1e-3*math.Abs(height); i++ {
			x[i] += size
			size *= keep
		}
	}
}

// addShifts adds lasting changes of level.
func (m *maker) addShifts(x []float64, rate, height float64) {
	level, next := 0.0, m.wait(rate)
	for i := range x {
		if i == next {
			level, next = 0.7*level+height*m.NormFloat64(), next+m.wait(rate)
		}
		x[i] += level
	}
}

func roundTo(x []float64, unit float64) {
	for i, value := range x {
		x[i] = unit * math.Round(value/unit)
	}
}
