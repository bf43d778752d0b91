package window

import (
	"cmp"
	"math"
	"slices"
)

const (
	// memory is the number of recent gaps that inference sees.
	memory = 32
	// reviewEvery is the number of gaps between a grown series' reviews of its step.
	reviewEvery = 8
	// A good review earns a grid one unit of trust, up to maxTrust, and a bad one costs doubtCost.
	maxTrust, doubtCost = 24, 3
	// maxIrregularGap caps the slots between an irregular series' readings, so that a quiet
	// spell does not push every earlier reading out of a task's support.
	maxIrregularGap = 4
	// maxGap keeps a gap of any length within an int32.
	maxGap = 1 << 30
)

// cadence follows how often a series reports, and lays its readings on slots.
type cadence struct {
	grid
	recent [memory]float32 // a ring of gaps
	seen   int             // gaps ever
	trust  int
	upset  bool  // whether a gap since the last review was other than one exact step
	single tally // the single steps since the grid was adopted
	phase  phase
}

// observe records a gap and gives the grid that now seems right.
func (c *cadence) observe(gap float64) grid {
	c.record(gap)
	if c.seen <= memory {
		var buffer [memory]float64
		return c.newest(buffer[:c.seen]).infer()
	}
	if steps := gap / c.step; !c.regular || math.Abs(steps-1) > 2e-4 {
		c.upset = true
	}
	if gap <= 0.5*c.step { // An extra reading shortens the gaps around it, which would bias the tally.
		c.single = tally{}
	} else if c.regular && gap < 1.5*c.step {
		c.single.add(gap)
	}
	if c.seen%reviewEvery != 0 {
		return c.grid
	}
	if !c.upset {
		c.trust = min(c.trust+1, maxTrust)
		return c.grid
	}
	c.upset = false
	return c.review()
}

func (c *cadence) record(gap float64) {
	c.recent[c.seen%memory] = float32(gap)
	c.seen++
}

// newest fills a buffer with the most recent gaps.
func (c *cadence) newest(buffer gaps) gaps {
	for i := range buffer {
		buffer[i] = float64(c.recent[(c.seen-1-i)%memory])
	}
	return buffer
}

// review keeps a grid unless the evidence against it is plain or lasts, since leaving it costs
// the calendar or part of the history.
func (c *cadence) review() grid {
	var buffer [memory]float64
	all := c.newest(buffer[:])
	if !c.regular {
		return c.reviewIrregular(all)
	}
	// A run of like gaps, all to one side of the step, is a new cadence.
	run := all[:memory/2]
	if low, high := slices.Min(run), slices.Max(run); high < 1.25*low && (c.step < 0.98*low || c.step > 1.02*high) {
		c.single = tally{}
		return grid{run.refine(low), true}
	}
	all = all.withoutExtras(c.step)
	misfit := all.misfit(c.step)
	if misfit > closeFit || 2*all.singles(c.step) < len(all) {
		found := all.infer()
		fits := misfit <= noFit || all.isLattice(c.step, all.median())
		coarser := found.regular && found.step > 1.5*c.step && all.misfit(found.step) <= closeFit
		if !fits || coarser {
			return c.doubt(found)
		}
	}
	c.trust = min(c.trust+1, maxTrust)
	if c.single.count >= memory && c.step < month {
		if mean, tolerance := c.single.estimate(); math.Abs(mean-c.step) > 1.5*tolerance {
			return grid{c.single.step(), true}
		}
	}
	return c.grid
}

// doubt gives up the grid for another once its trust is spent.
func (c *cadence) doubt(other grid) grid {
	if c.trust -= doubtCost; c.trust >= 0 {
		return c.grid
	}
	c.trust = 0
	return cmp.Or(other, c.grid)
}

// reviewIrregular follows the median gap, until several reviews in a row find a grid.
func (c *cadence) reviewIrregular(all gaps) grid {
	found := all.infer()
	if !found.regular {
		c.trust = 0
		return cmp.Or(found, c.grid)
	}
	if c.trust++; c.trust < memory/reviewEvery {
		return all.irregular()
	}
	return found
}

// withoutExtras joins, in place, gaps that add up to one step: a station that reports hourly and
// also whenever the weather turns is still hourly. At most half of the readings can be extras.
func (g gaps) withoutExtras(step float64) gaps {
	joined, extras := g[:0], 0
	for i := 0; i < len(g); i++ {
		sum, end := g[i], i
		for ; sum < 0.97*step && end+1 < len(g); end++ {
			sum += g[end+1]
		}
		if math.Abs(sum-step) > 0.03*step || extras+end-i > len(g)/2 {
			sum, end = g[i], i
		}
		joined, extras, i = append(joined, sum), extras+end-i, end
	}
	return joined
}

// singles counts the gaps that round to one step.
func (g gaps) singles(step float64) (count int) {
	for _, gap := range g {
		if math.Abs(gap-step) < step/2 {
			count++
		}
	}
	return count
}

// similar reports whether two steps are close enough to share a history's slots.
func similar(a, b float64) bool { return max(a, b) < 1.12*min(a, b) }

func (c *cadence) lastGap() float64 { return float64(c.recent[(c.seen+memory-1)%memory]) }

// longest is the longest recent gap.
func (c *cadence) longest() float64 { return float64(slices.Max(c.recent[:])) }

// phase follows where a grid lies among jittered stamps. Both fields are in steps.
type phase struct {
	offset float64 // how far the newest reading lies after its slot
	jitter float64 // the usual size of offset
}

// slots is the number of slots that a reading moves on from the previous one, gap seconds before.
// It is 0 for a second reading in the same slot.
func (p *phase) slots(g grid, gap float64) int {
	if g.step == 0 {
		return 1
	}
	steps := gap / g.step
	if !g.regular {
		return int(min(max(1, math.RoundToEven(steps)), maxIrregularGap))
	}
	slots := math.Floor(steps + p.offset + 0.5)
	if direct := math.RoundToEven(steps); direct >= 1 && math.Abs(steps-direct) < 0.2 && p.offset > -0.5 {
		slots = direct
	}
	// Fast samples are often stamped in bursts, so they may run up to a second ahead of their stamps.
	if slots < 1 && g.step < 0.1 && (1-steps-p.offset)*g.step < 1 {
		slots = 1
	}
	slots = max(slots, 0)
	p.offset += steps - slots
	switch {
	case slots > outage && math.Abs(p.offset) > 0.1+3*p.jitter, p.offset > 0.5:
		p.offset = 0
	case slots > 0 && p.offset > -0.5:
		p.jitter += (math.Abs(p.offset) - p.jitter) / 16
		// The grid drifts towards the readings, and fast if they keep exact time, as after a restart.
		if p.offset *= 7.0 / 8; math.Abs(steps-slots) < 1e-3 {
			p.offset /= 4
		}
	}
	return int(min(slots, maxGap))
}
