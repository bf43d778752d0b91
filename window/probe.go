package window

import "math"

// probeSteps are the distances at which the covariates' forecasts are checked. One step ahead needs
// no check, because that error stays in the history.
var probeSteps = [...]int{2, 4, 8, 16, 24, 48, 96, 192, MaxHorizon}

// probe follows one forecast at a time of the covariates, to learn how wrong their effect turns out.
type probe struct {
	// due is the history's end once the slot has come. What was expected there is in column.probed.
	due   int
	count int
	// miss is the mean absolute error of the effect, and rest that of the history's own change.
	miss, rest float64
}

// checkProbes settles the probes that the newest slot answers, and sends out the next ones.
func (c *covariates) checkProbes(h *History, dayLag int) {
	const memory = 48
	for i, steps := range probeSteps {
		p := &c.probes[i]
		if p.due < h.end || p.due > h.end+steps {
			// Waiting a slot between probes keeps them from falling on one time of day.
			p.due = h.end + steps
			for k := range c.columns {
				c.columns[k].probed[i] = c.columns[k].expected(h, steps, dayLag)
			}
		}
		if p.due != h.end || !c.hasEffect() {
			continue
		}
		miss := c.effectAt(h, 0)
		for k := range c.columns {
			miss -= c.columns[k].effect.at(c.columns[k].probed[i])
		}
		rest := h.unit * (c.departure(h, 0, 0, dayLag) - c.departure(h, 0, steps, dayLag))
		if finite(miss) && finite(rest) {
			p.count = min(p.count+1, memory)
			p.miss += (math.Abs(miss) - p.miss) / float64(p.count)
			p.rest += (math.Abs(rest) - p.rest) / float64(p.count)
		}
	}
}

func (c *covariates) hasEffect() bool {
	for i := range c.columns {
		if c.columns[i].effect != (curve{}) {
			return true
		}
	}
	return false
}

// widening is by how much the effect's error raises the standard deviation so many steps ahead,
// given that independent errors add in squares. It never falls with distance.
func (c *covariates) widening(steps int) float64 {
	const deviationsPerMiss = 1.25 // √(π/2)
	from, low := 1, 0.0
	for i, to := range probeSteps {
		p := &c.probes[i]
		high := max(low, deviationsPerMiss*(math.Hypot(p.miss, p.rest)-p.rest))
		if steps <= to {
			return low + (high-low)*float64(steps-from)/float64(to-from)
		}
		from, low = to, high
	}
	return low
}
