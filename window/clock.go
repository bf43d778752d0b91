package window

import (
	"slices"
	"time"
)

const (
	// A gap is a leap, which the next reading must confirm, if it exceeds all three of these.
	leapSeconds = 30 * minute
	leapSteps   = 48
	leapRatio   = 8 // times the longest recent gap
	// A leap of this length is a wrong clock sooner than an outage.
	absurdLeap = 5 * year

	// A run of late readings that outlasts the readings since the last leap, within these limits,
	// is taken for a clock that was set back.
	minLateRun, maxLateRun = 3, 256
)

// clock guards a series against late readings and wrong device clocks.
type clock struct {
	started bool
	newest  time.Time
	value   float64 // at newest

	// The series saw nothing before first, or within its last leap of over a day. These are unix times.
	first, leapFrom, leapTo float64
	sinceLeap               int

	lateRun    int // consecutive late readings, each after the one before
	lateNewest float64

	held *Reading
}

// admit passes a reading on to the counter and the bucket if its time is in order.
func (s *Series) admit(points []Point, r *Reading) []Point {
	c := &s.clock
	if held := c.held; held != nil && r.Time.After(c.newest) {
		c.held = nil
		if between(r.Time, held.Time) > between(c.newest, r.Time) {
			points = append(points, dropped(held, DropClock))
		} else {
			points = s.accept(points, held, 0)
			if !r.Time.After(held.Time) {
				return s.admit(points, r)
			}
			return s.accept(points, r, 0)
		}
	}
	switch {
	case !c.started:
		*c = clock{started: true, first: unix(r.Time), newest: r.Time}
	case r.Time.Before(c.newest):
		return s.admitLate(points, r)
	case r.Time.Equal(c.newest) && r.Value == c.value && s.onSettledGrid():
		return append(points, dropped(r, DropDuplicate))
	case s.isLeap(r.Time):
		c.held = r.clone()
		return points
	}
	return s.accept(points, r, 0)
}

// inItsPass moves a reading to the second pass of a repeated hour if the series is past the first.
// The series remembers that through a restart, as a decoder does not.
func (s *Series) inItsPass(r *Reading) *Reading {
	past := s.clock.newest.Sub(r.Time)
	hourly := past == 0 && s.cadence.step >= r.Repeat.Seconds()
	if !s.clock.started || past < r.Repeat/2 && !hourly {
		return r
	}
	later := *r
	later.Time = r.Time.Add(r.Repeat)
	return &later
}

func (s *Series) isLeap(t time.Time) bool {
	if between(s.clock.newest, t) <= leapSeconds || s.cadence.step == 0 {
		return false
	}
	gap := s.rules.OpenSeconds(s.clock.newest, t)
	return gap > max(leapSeconds, leapSteps*s.cadence.step) && gap > leapRatio*s.cadence.longest()
}

func (s *Series) accept(points []Point, r *Reading, notes Notes) []Point {
	c := &s.clock
	if between(c.newest, r.Time) > max(day, leapSteps*s.cadence.step) {
		c.leapFrom, c.leapTo, c.sinceLeap = unix(c.newest), unix(r.Time), 0
	}
	c.newest, c.value, c.lateRun = r.Time, r.Value, 0
	c.sinceLeap++
	point := Point{Time: r.Time, Value: r.Value, Notes: notes, covariates: r.Covariates}
	if s.rates {
		return s.count(points, point, r.CounterStart)
	}
	return s.collect(points, point, 1)
}

func (s *Series) admitLate(points []Point, r *Reading) []Point {
	if !s.rates && s.bucket.takesLate(s.rules, r) {
		s.bucket.add(r.Value, 1)
		return points
	}
	c := &s.clock
	if !c.wasSetBack(unix(r.Time)) {
		return append(points, dropped(r, DropLate))
	}
	if c.held != nil {
		points = append(points, dropped(c.held, DropClock))
	}
	points = s.closeBucket(s.counter.abandon(points))
	s.counter = nil
	*c = clock{started: true, newest: r.Time, first: min(c.first, unix(r.Time))}
	return s.accept(points, r, 1<<NoteClockSet)
}

// wasSetBack counts a late reading, and reports whether the series should follow it. Only times
// that the series has not been through qualify, so that data sent twice is never learnt twice.
func (c *clock) wasSetBack(at float64) bool {
	lateness := unix(c.newest) - at
	unseen := at < c.first || at > c.leapFrom && at < c.leapTo
	if !unseen || lateness < day {
		return false
	}
	if at < c.lateNewest {
		c.lateRun = 0
	}
	c.lateRun, c.lateNewest = c.lateRun+1, at
	return c.lateRun >= minLateRun && (c.lateRun > min(c.sinceLeap, maxLateRun) || lateness > absurdLeap)
}

func (r *Reading) clone() *Reading {
	return &Reading{Time: r.Time, Value: r.Value, CounterStart: r.CounterStart, Covariates: cloneCovariates(r.Covariates)}
}

func cloneCovariates(covariates []Covariate) []Covariate {
	out := slices.Clone(covariates)
	for i := range out {
		out[i].Ahead = slices.Clone(out[i].Ahead)
	}
	return out
}

func dropped(r *Reading, why Drop) Point { return Point{Time: r.Time, Value: r.Value, Drop: why} }
