package window

import (
	"math"
	"slices"
)

// grid is a reading of a series' cadence.
type grid struct {
	step    float64 // seconds; the median gap if not regular, and 0 while unknown
	regular bool
}

const (
	// outage is the gap, in steps, beyond which a device may have come back at any phase.
	outage = 16
	// Limits on misfit. Stamps that are off by up to a fifth of a step score about 0.13, by up to
	// a third 0.21, and arrivals at random 0.4.
	closeFit, looseFit, noFit = 0.13, 0.22, 0.3
	// sparsest is the longest median gap, in steps, of a grid with holes: 98% missing.
	sparsest = 35
)

// roundSteps are the steps that people choose, in rising order.
var roundSteps = []float64{
	1.0 / 2048, 0.0005, 1.0 / 1024, 0.001, 1.0 / 512, 0.002, 1.0 / 256, 0.004, 0.005, 1.0 / 128, 0.008, 0.01,
	0.02, 0.025, 0.04, 0.05, 0.1, 0.2, 0.25, 0.5, 1, 2, 3, 4, 5, 6, 10, 15, 20, 30,
	minute, 2 * minute, 3 * minute, 5 * minute, 10 * minute, 15 * minute, 20 * minute, 30 * minute,
	hour, 2 * hour, 3 * hour, 4 * hour, 6 * hour, 8 * hour, 12 * hour, day, week, month, year,
}

// gaps are the seconds between consecutive readings, 0 for a tie.
type gaps []float64

// infer finds the grid that best explains some gaps, which it sorts.
func (g gaps) infer() grid {
	slices.Sort(g)
	step := g.findStep()
	// A burst of ticks looks like a fast grid, on which the next pause would empty the history.
	if step == 0 || step < 0.5 && g.singles(step) < len(g)-1-len(g)/8 {
		return g.irregular()
	}
	return grid{step, true}
}

// apart is sorted gaps without the ties.
func (g gaps) apart() gaps {
	first, _ := slices.BinarySearch(g, math.SmallestNonzeroFloat64)
	return g[first:]
}

func (g gaps) median() float64 { return g[(len(g)-1)/2] }

// irregular takes sorted gaps as they come.
func (g gaps) irregular() grid {
	apart := g.apart()
	if len(apart) == 0 {
		return grid{}
	}
	return grid{step: shortest(apart.median(), apart.median()*1e-6)}
}

// findStep is the step of a grid that sorted gaps lie on, or 0.
func (g gaps) findStep() float64 {
	apart := g.apart()
	if len(apart) == 0 {
		return 0
	}
	median := apart.median()
	// The shortest common gap is the step if the others are its multiples.
	if step := g.refine(apart[len(apart)/5]); g.isLattice(step, median) {
		return step
	}
	steady := g.refine(median)
	misfit := g.misfit(steady)
	if misfit <= closeFit {
		return steady
	}
	// Where nearly everything is missing, no gap need be a single step.
	for _, step := range slices.Backward(roundSteps) {
		if step < 1.1*median && g.isLattice(step, median) {
			return step
		}
	}
	if misfit <= looseFit {
		return steady
	}
	return 0
}

// isLattice reports whether nine gaps in ten are close to a whole number of steps.
func (g gaps) isLattice(step, median float64) bool {
	limit := float64(sparsest)
	if step == 1 || step < 0.1 { // Any events lie on the lattice of their stamps' last digit.
		limit = 2.1
	}
	return median <= limit*step && g.strays(step) <= len(g)/10
}

// strays counts the gaps that are over a tenth of a step from a multiple of it.
func (g gaps) strays(step float64) (count int) {
	for _, gap := range g {
		if deviation(gap/step) > 0.1 {
			count++
		}
	}
	return count
}

func deviation(steps float64) float64 { return math.Abs(steps - max(1, math.RoundToEven(steps))) }

// misfit is the mean distance, in steps, of the gaps from whole steps. A few outages are excused,
// and further ones count as the worst fit.
func (g gaps) misfit(step float64) float64 {
	var sum float64
	var outages int
	for _, gap := range g {
		if gap > outage*step {
			outages++
		} else {
			sum += deviation(gap / step)
		}
	}
	excused := min(outages, 1+len(g)/8, len(g)-1)
	return (sum + float64(outages-excused)) / float64(len(g)-excused)
}

// refine averages the gaps near a rough step, and gives the simplest step that they allow.
func (g gaps) refine(step float64) float64 {
	var t tally
	for range 2 { // The rough step is itself jittered, so the first selection is off centre.
		t = tally{}
		for _, gap := range g {
			if gap > 0.55*step && gap < 1.55*step {
				t.add(gap)
			}
		}
		step = t.sum / t.count
	}
	return t.step()
}

// tally accumulates gaps of a single step.
type tally struct{ count, sum, squares float64 }

func (t *tally) add(gap float64) { t.count, t.sum, t.squares = t.count+1, t.sum+gap, t.squares+gap*gap }

// estimate is the mean gap, and how far from it the true step may lie.
func (t *tally) estimate() (mean, tolerance float64) {
	mean = t.sum / t.count
	spread := math.Sqrt(max(0, t.squares/t.count-mean*mean))
	// The floor covers gaps kept as float32 and stamps rounded to microseconds.
	return mean, max(3*spread/math.Sqrt(t.count), min(spread, mean/1000), mean*2e-7, min(1e-6, mean/1000))
}

// step is the simplest step within the estimate's tolerance.
func (t *tally) step() float64 {
	mean, tolerance := t.estimate()
	// Months differ in length, so several equal gaps are a count of days instead.
	months := math.Round(mean / month)
	if months >= 1 && math.Abs(mean-months*month) < 2.6*day && (tolerance > hour || t.count < 3 || int(months)%12 == 0) {
		return months * month
	}
	// A few gaps say little about jitter, and a round step is likelier than its neighbours.
	i, _ := slices.BinarySearch(roundSteps, mean)
	if i == len(roundSteps) || i > 0 && mean-roundSteps[i-1] < roundSteps[i]-mean {
		i--
	}
	if math.Abs(roundSteps[i]-mean) <= max(tolerance*(1+8/t.count), 0.05*mean/(t.count*t.count)) {
		return roundSteps[i]
	}
	tolerance = min(tolerance, mean/20)
	if rate := math.Round(1 / mean); rate > 0 && math.Abs(1/rate-mean) <= tolerance {
		return 1 / rate
	}
	return shortest(mean, tolerance)
}

// shortest is the number with the fewest decimal digits within tolerance of a positive x.
func shortest(x, tolerance float64) float64 {
	for places := -int(math.Floor(math.Log10(x))); ; places++ {
		rounded := math.Round(x*math.Pow10(places)) / math.Pow10(places)
		if places < 0 {
			rounded = math.Round(x/math.Pow10(-places)) * math.Pow10(-places)
		}
		if math.Abs(rounded-x) <= tolerance {
			return rounded
		}
	}
}
