package window

import (
	"math"
	"slices"
)

// Covariates act as the mean function of the Gaussian process, in two ways.
//
// Those that records forecast have an effect: the history holds the target less that effect, and a
// task adds back the effect expected at each step. The effect is taken from what had been forecast
// for a slot, not from what happened, so that error stays in the history; probes measure the greater
// error further ahead. Every refit rewrites the history, which therefore never mixes two sets of coefficients.
//
// The others can only lead: their recent moves correct the next steps, and the history keeps their
// effect, since nothing is known of their future that would let a task restore it.
type covariates struct {
	columns []column
	lead    lead
	probes  [len(probeSteps)]probe
	// sinceFit counts points.
	sinceFit int
}

// column is one covariate.
type column struct {
	anchor float64
	// past holds offsets from anchor, laid out like the history's ring.
	past []float32
	// latest is the newest offset known, and ahead are those expected after the newest slot.
	latest float32
	ahead  []float32
	// forecast is whether ahead held anything at the last fit.
	forecast bool
	effect   curve
	probed   [len(probeSteps)]float32
}

const (
	// firstFit is the number of points before which no fit could be told from chance.
	firstFit = 48
	// Fits come at intervals, in points, that grow with the series between these two.
	minRefit, maxRefit = 16, 512
	// usualDays is how many earlier days define a slot's usual value.
	usualDays = 7
)

// takeWithCovariates appends a point, less its covariates' effect, to the history.
func (s *Series) takeWithCovariates(p *Point) {
	h := &s.history
	if s.covariates != nil && len(p.covariates) > 0 && len(p.covariates) != len(s.covariates.columns) {
		s.forgetCovariates()
	}
	if s.covariates == nil {
		s.covariates = &covariates{columns: make([]column, len(p.covariates))}
		for i := range s.covariates.columns {
			s.covariates.columns[i] = column{past: slices.Repeat([]float32{missing}, h.Len()), latest: missing}
		}
	}
	c := s.covariates
	slots := s.placed.slots
	if h.Len() == 0 {
		slots = 1
	}
	var effect float64
	due := c.sinceFit >= min(max(minRefit, s.points/4), maxRefit)
	for i := range c.columns {
		col, given := &c.columns[i], Covariate{Value: math.NaN()}
		if i < len(p.covariates) {
			given = p.covariates[i]
		}
		effect += col.effect.at(col.take(given, h.end, slots, s.rules))
		due = due || c.sinceFit >= minRefit && col.forecast != (len(col.ahead) > 0)
	}
	h.Append(storable(p.Value-effect), slots, &s.seasons)
	if c.sinceFit++; due && s.points >= firstFit {
		c.fitEffects(h, s.dayLag())
		c.fitLead(h, s.dayLag())
		c.sinceFit = 0
	}
	c.predictLead(h, s.dayLag())
	c.checkProbes(h, s.dayLag())
}

// forgetCovariates puts their effect back into the history.
func (s *Series) forgetCovariates() {
	if c := s.covariates; c != nil {
		c.setEffects(&s.history, make([]curve, len(c.columns)))
		s.covariates = nil
	}
}

// dayLag is the slots in a day, or 0 if the history holds too few days to say what is usual.
func (s *Series) dayLag() int {
	lag, _ := s.seasons.Back(0, 1)
	if lag == 1 {
		lag, _ = s.seasons.Back(0, 7)
	}
	if 2*lag > Capacity {
		return 0
	}
	return lag
}

// take moves on so many slots from number end − 1, and gives the offset that it keeps for the new slot.
func (c *column) take(given Covariate, end, slots int, rules *Rules) float32 {
	if rules.present(given.Value) {
		c.latest = c.offset(given.Value)
	}
	kept := c.latest
	if slots > 0 && slots <= len(c.ahead) {
		kept = c.ahead[slots-1]
	}
	c.ahead = slices.Delete(c.ahead, 0, min(slots, len(c.ahead)))
	for k, value := range given.Ahead[:min(len(given.Ahead), MaxHorizon)] {
		if !rules.present(value) {
			break
		}
		if k == len(c.ahead) {
			c.ahead = append(c.ahead, 0)
		}
		c.ahead[k] = c.offset(value)
	}
	if slots > Capacity { // The history starts its ring anew.
		c.past, end, slots = nil, 0, 1
	}
	for range slots {
		if len(c.past) < Capacity {
			c.past = append(c.past, missing)
		}
		c.past[end%Capacity] = missing
		end++
	}
	c.past[(end-1)%Capacity] = kept
	return kept
}

func (c *column) offset(value float64) float32 {
	if !present(c.latest) {
		c.anchor, c.latest = value, 0
	}
	return float32(clamp(value-c.anchor, -offsetLimit, offsetLimit))
}

// at is the offset kept for the slot that lies back before the history's newest.
func (c *column) at(h *History, back int) float32 {
	if back < 0 || back >= len(c.past) {
		return missing
	}
	return c.past[(h.end-1-back)%Capacity]
}

// expected is the offset expected so many steps ahead. Where the forecast ends, it goes on from
// there as it usually does at that time of day.
func (c *column) expected(h *History, steps, dayLag int) float32 {
	known := len(c.ahead)
	if steps <= known {
		return c.ahead[steps-1]
	}
	from := c.latest
	if known > 0 {
		from = c.ahead[known-1]
	}
	var sum, count float32
	for d := 1; d <= usualDays && dayLag > 0; d++ {
		if change := c.at(h, d*dayLag-steps) - c.at(h, d*dayLag-known); present(change) {
			sum, count = sum+change, count+1
		}
	}
	return from + sum/max(count, 1)
}

// effectAt is what was taken from the slot that lies back before the newest.
func (c *covariates) effectAt(h *History, back int) (effect float64) {
	for i := range c.columns {
		effect += c.columns[i].effect.at(c.columns[i].at(h, back))
	}
	return effect
}

// fill sets a task's Offset and Widening.
func (c *covariates) fill(task *Task, h *History, dayLag int) {
	task.Offset = slices.Grow(task.Offset[:0], task.Count)[:task.Count]
	for k := range task.Offset {
		task.Offset[k] = c.lead.at(task.First + k)
	}
	if !c.hasEffect() {
		return
	}
	for k := range task.Offset {
		task.Widening = append(task.Widening, c.widening(task.First+k))
		for i := range c.columns {
			col := &c.columns[i]
			task.Offset[k] += col.effect.at(col.expected(h, task.First+k, dayLag))
		}
	}
}
