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
	// maxTrust is the number of bad reviews that a long-standing grid survives.
	maxTrust = 8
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
	if c.regular && gap > 0.5*c.step && gap < 1.5*c.step {
		c.single.add(gap)
	}
	if c.seen%reviewEvery != 0 {
		return c.grid
	}
	if !c.upset {
		c.trust = min(c.trust+1, 4*maxTrust)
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

// review keeps a grid unless the evidence against it is plain, since leaving it costs the calendar.
func (c *cadence) review() grid {
	var buffer [memory]float64
	all := c.newest(buffer[:])
	if !c.regular {
		return cmp.Or(all.infer(), c.grid)
	}
	if step, ok := all[:memory/2].unbroken(); ok && !similar(step, c.step) {
		return grid{step, true}
	}
	misfit := all.misfit(c.step)
	if misfit > closeFit || slices.Min(all) > 1.5*c.step {
		found := all.infer()
		if found.regular && !similar(found.step, c.step) && all.strays(found.step) == 0 {
			return found
		}
		if misfit > noFit {
			if c.trust -= 4; c.trust < 0 {
				c.trust = 0
				return cmp.Or(found, c.grid)
			}
			return c.grid
		}
	}
	c.trust = min(c.trust+1, 4*maxTrust)
	if c.single.count >= memory && c.step < month {
		if mean, tolerance := c.single.estimate(); math.Abs(mean-c.step) > 1.5*tolerance {
			return grid{c.single.step(), true}
		}
	}
	return c.grid
}

// unbroken gives the step of gaps that are all about the same.
func (g gaps) unbroken() (step float64, ok bool) {
	low, high := slices.Min(g), slices.Max(g)
	if high >= 1.5*low {
		return 0, false
	}
	return g.refine((low + high) / 2), true
}

// similar reports whether two steps are close enough to share a history's slots.
func similar(a, b float64) bool { return max(a, b) < 1.12*min(a, b) }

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
		p.offset *= 7.0 / 8 // The grid drifts towards the readings.
	}
	return int(min(slots, maxGap))
}
