package window

import (
	"math"
	"time"
)

// implausible is the multiple of a counter's recent peak rate above which a rise awaits confirmation.
const implausible = 100

// counter turns an accumulating total into rates.
type counter struct {
	base  total     // the last trusted total
	start time.Time // as the payload states it
	rate  float64   // the last one given
	peak  float64   // a fading maximum of the rates

	// beforeReset is the total that the last reset fell from. A device that reports 0 for a while
	// and then its true total returns there.
	beforeReset total

	held *Point // a total that fell or leapt
}

type total struct {
	time  time.Time
	value float64
}

// count passes on the rates that a total yields.
func (s *Series) count(points []Point, p Point, start time.Time) []Point {
	c := s.counter
	if c == nil {
		s.counter = &counter{base: total{p.Time, p.Value}, start: start}
		return points
	}
	if !p.Time.After(c.base.time) || c.held != nil && !p.Time.After(c.held.Time) {
		// No rate exists over no time. What the reading added shows in the next one.
		return append(points, Point{Time: p.Time, Value: p.Value, Drop: DropDuplicate})
	}
	restarted := !start.IsZero() && !c.start.IsZero() && between(c.start, start) > 1
	if !start.IsZero() {
		c.start = start
	}
	if c.held != nil {
		points = s.settle(points, total{p.Time, p.Value})
	}
	rise := p.Value - c.base.value
	switch {
	case restarted:
		p.Notes.add(NoteReset)
		return s.rate(points, p, max(0, p.Value))
	case c.returns(p):
		c.base, c.beforeReset = c.beforeReset, total{}
		return s.rate(points, p, p.Value-c.base.value)
	case rise < 0 || c.peak > 0 && rise > implausible*c.peak*between(c.base.time, p.Time):
		held := p
		held.covariates = cloneCovariates(p.covariates)
		c.held = &held
		return points
	}
	return s.rate(points, p, rise)
}

// skipTo leaves what was counted in closed hours out of the next rate.
func (c *counter) skipTo(r *Reading) {
	if c != nil && c.held == nil && r.Value >= c.base.value && r.Time.After(c.base.time) && between(c.base.time, r.Time) < week {
		c.base = total{r.Time, r.Value}
	}
}

// returns reports whether a total leaps back to where the last reset fell from.
func (c *counter) returns(p Point) bool {
	before, rise := c.beforeReset.value, p.Value-c.base.value
	if before <= 0 || p.Value < before || rise <= before/2 || rise <= 4*c.peak*between(c.base.time, p.Time) {
		return false
	}
	return c.peak == 0 || p.Value-before <= implausible*c.peak*between(c.beforeReset.time, p.Time)
}

// settle decides, from the total after it, what the held one was.
func (s *Series) settle(points []Point, next total) []Point {
	c := s.counter
	held := *c.held
	if c.isGlitch(next) {
		return c.abandon(points)
	}
	if held.Value >= c.base.value {
		c.held = nil
		return s.rate(points, held, held.Value-c.base.value)
	}
	usual := c.peak * between(c.base.time, held.Time)
	if rise, ok := rollover(c.base.value, held.Value, usual, s.rules.options.CounterWrap); ok {
		c.held = nil
		held.Notes.add(NoteRollover)
		return s.rate(points, held, rise)
	}
	c.beforeReset = c.base
	ongoing := (next.value - held.Value) / between(held.Time, next.time) * between(c.base.time, held.Time)
	if held.Value < 0 || held.Value > 4*max(usual, ongoing) {
		// Too much to have been counted since a restart: the total was corrected, or the meter changed.
		c.base = total{held.Time, held.Value}
		return c.abandon(points)
	}
	c.held = nil
	held.Notes.add(NoteReset)
	return s.rate(points, held, held.Value)
}

// isGlitch reports whether the next total continues from the base rather than from the held one.
func (c *counter) isGlitch(next total) bool {
	held := c.held
	switch {
	case next.value < c.base.value:
		return false
	case held.Value > c.base.value:
		return next.value < held.Value
	}
	// A small counter can restart and pass its old total at once; the last rate tells which happened.
	skipping := (next.value - c.base.value) / between(c.base.time, next.time)
	restarting := (next.value - held.Value) / between(held.Time, next.time)
	return math.Abs(skipping-c.rate) <= math.Abs(restarting-c.rate)
}

// rollover gives the rise of a counter that fell by passing its limit, if that fits its usual rise.
func rollover(from, to, usual, declared float64) (rise float64, ok bool) {
	if declared > 0 {
		rise = declared - from + to
		return rise, from <= declared && (rise <= 10*usual || usual == 0 && rise < declared/2)
	}
	limit := math.Pow10(max(4, int(math.Floor(math.Log10(max(from, 1))))+1))
	for _, binary := range [...]float64{1 << 16, 1 << 24, 1 << 31, 1 << 32, 1 << 48, 1 << 63, 1 << 64} {
		if from <= binary {
			limit = min(limit, binary)
			break
		}
	}
	rise = limit - from + to
	return rise, rise <= 2*usual && rise < limit/2
}

// abandon drops the held total, if there is one.
func (c *counter) abandon(points []Point) []Point {
	if c == nil || c.held == nil {
		return points
	}
	held := c.held
	c.held = nil
	return append(points, Point{Time: held.Time, Value: held.Value, Drop: DropGlitch})
}

// rate trusts a total and passes on its rise per active second.
func (s *Series) rate(points []Point, p Point, rise float64) []Point {
	c := s.counter
	seconds := s.rules.OpenSeconds(c.base.time, p.Time)
	if seconds <= 0 { // from one session's close to the next one's opening
		seconds = between(c.base.time, p.Time)
	}
	c.base = total{p.Time, p.Value}
	if p.Value = rise / seconds; !finite(p.Value) {
		return append(points, Point{Time: p.Time, Value: c.base.value, Drop: DropGlitch})
	}
	if c.rate = p.Value; c.rate > 0 {
		c.peak = max(c.rate, c.peak*(1-1.0/64))
	}
	return s.collect(points, p, seconds)
}
