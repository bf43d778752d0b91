package naming

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// An excerpt holds at most Before readings from before an incident and After from its start on. It
// needs LeastBefore of the former.
const (
	Before      = 64
	After       = 48
	LeastBefore = 4
)

// Ages are the numbers of readings, from its start on, after which an incident is named afresh.
// Each age has its own prototypes, so that a beginning is only ever compared with beginnings.
var Ages = [...]int{1, 4, 12, 24, After}

// Excerpt is the finite readings around an incident's start.
type Excerpt struct {
	Values []float64
	// Start is the index of the incident's first reading.
	Start int
}

// Cut returns the excerpt of a series around one of its readings. It shares the values' memory.
func Cut(values []float64, start int) Excerpt {
	first := max(start-Before, 0)
	return Excerpt{values[first:min(start+After, len(values))], start - first}
}

// Age is the number of readings from the start on.
func (e Excerpt) Age() int { return len(e.Values) - e.Start }

// Traits is the number of inputs to the encoder.
const Traits = 80

var (
	// Readings are told singly near the start, and as means of the stretches between these later on.
	meanEdges = [...]int{16, 20, 24, 28, 32, 40, After}
	// Roughness is told for the stretches between these.
	roughEdges = [...]int{1, 4, 8, 12, 18, 24, 36, After}
	lags       = [...]int{1, 2, 3, 4, 6, 8, 12}
)

// AppendTraits appends the encoder's inputs for the excerpt as it was at Ages[stage], which it must
// have reached. They do not change with the readings' unit. Those of later readings are 0.
func (e Excerpt) AppendTraits(dst []float32, stage int) []float32 {
	var memory [Before + After]float64
	values := memory[:e.Start+Ages[stage]]
	level := e.normalise(values)
	before, after := values[:e.Start], values[e.Start:]

	out := traits(dst)
	for i := range Ages {
		out.add(indicator(i == stage))
	}
	out.addLevel(level, after)
	out.addPast(before)
	out.addCourse(after)
	out.addSpread(after)
	out.addRhythm(after)
	return out
}

// normalise fills dst with the readings less the median just before the start, over their greatest
// departure from it since. It returns that median in the same unit.
func (e Excerpt) normalise(dst []float64) (level float64) {
	const recent, farthest = 8, 1e6
	for i := range dst {
		dst[i] = e.Values[i] / 2 // Halves cannot overflow when subtracted.
	}
	var memory [recent]float64
	sorted := append(memory[:0], dst[max(e.Start-recent, 0):e.Start]...)
	slices.Sort(sorted)
	centre := sorted[len(sorted)/2]
	floats.AddConst(-centre, dst)
	// The last readings before the start count too: a sensor may get stuck just where it was.
	size := max(floats.Norm(dst[e.Start-LeastBefore:], math.Inf(1)), math.SmallestNonzeroFloat64)
	for i, x := range dst {
		dst[i] = max(-farthest, min(x/size, farthest))
	}
	return max(-farthest, min(centre/size, farthest))
}

type traits []float32

func (t *traits) add(values ...float64) {
	for _, value := range values {
		*t = append(*t, float32(value))
	}
}

// addLevel tells where zero lies, which sets a dropout or a switch from off apart from other changes.
func (t *traits) addLevel(level float64, after []float64) {
	const near = 0.01
	var zeros, repeats float64
	for i, x := range after {
		zeros += indicator(math.Abs(x+level) < near)
		repeats += indicator(i > 0 && x == after[i-1])
	}
	n := float64(len(after))
	t.add(math.Tanh(level), math.Asinh(10*level)/5, 2*zeros/n, 2*repeats/n)
}

func (t *traits) addPast(before []float64) {
	n := len(before)
	t.add(before[n-LeastBefore:]...)
	t.add(math.Asinh(floats.Min(before)), math.Asinh(floats.Max(before)), math.Asinh(mean(before)),
		math.Asinh(mean(before[max(n-16, 0):])), roughness(before), roughness(before[max(n-12, 0):]))
}

func (t *traits) addCourse(after []float64) {
	for i := range meanEdges[0] {
		t.add(mean(stretch(after, i, i+1)))
	}
	for i, to := range meanEdges[1:] {
		t.add(mean(stretch(after, meanEdges[i], to)))
	}
	for i, to := range roughEdges[1:] {
		part := stretch(after, roughEdges[i]-1, to)
		t.add(roughness(part), span(part))
	}
}

// addSpread tells what does not depend on the incident's exact timing.
func (t *traits) addSpread(after []float64) {
	var memory [After]float64
	sorted := append(memory[:0], after...)
	slices.Sort(sorted)
	for _, share := range [...]float64{0, 0.1, 0.25, 0.5, 0.75, 0.9, 1} {
		t.add(stat.Quantile(share, stat.Empirical, sorted, nil))
	}
	var rise, fall, up, down float64
	for i, x := range after[1:] {
		move := x - after[i]
		rise, fall = max(rise, move), min(fall, move)
		up, down = up+indicator(move > 0.25), down+indicator(move < -0.25)
	}
	t.add(rise, fall, math.Log1p(up)/2, math.Log1p(down)/2)
	t.add(math.Log1p(float64(floats.MaxIdx(after)))/3, math.Log1p(float64(floats.MinIdx(after)))/3)
}

// addRhythm tells the autocorrelations, and how often the incident has crossed its own mean.
func (t *traits) addRhythm(after []float64) {
	var memory [After]float64
	centred := append(memory[:0], after...)
	floats.AddConst(-mean(after), centred)
	squares := floats.Dot(centred, centred) + 1e-4
	for _, lag := range lags {
		later := stretch(centred, lag, After)
		t.add(floats.Dot(later, centred[:len(later)]) / squares)
	}
	var crossings float64
	for i, x := range centred[1:] {
		crossings += indicator(x*centred[i] < -1e-6)
	}
	t.add(math.Log1p(crossings)/2, 2*math.Sqrt(squares/float64(len(after))))
	t.add(roughness(after), stat.Quantile(0.5, stat.Empirical, sortedMoves(memory[:0], after), nil), after[len(after)-1])
}

// sortedMoves appends the sizes of the steps between values, after one of 0, in rising order.
func sortedMoves(dst, values []float64) []float64 {
	dst = append(dst, 0)
	for i, x := range values[1:] {
		dst = append(dst, math.Sqrt(math.Abs(x-values[i])))
	}
	slices.Sort(dst)
	return dst
}

// roughness is the mean step between values on a logarithmic scale: 0 for none, and 1 for steps of 1.
func roughness(values []float64) float64 {
	const finest = 0.002
	if len(values) < 2 {
		return 0
	}
	step := floats.Distance(values[1:], values[:len(values)-1], 1) / float64(len(values)-1)
	return math.Log1p(step/finest) / math.Log1p(1/finest)
}

func stretch(values []float64, from, to int) []float64 {
	return values[min(from, len(values)):min(to, len(values))]
}

func mean(values []float64) float64 { return floats.Sum(values) / float64(max(len(values), 1)) }

func span(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return floats.Max(values) - floats.Min(values)
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
