package window

import (
	"math"
	"time"
)

// Series is one series in time. For each reading:
//
//	for _, point := range series.Offer(points[:0], &reading) {
//		if point.Drop != Kept {
//			continue
//		}
//		steps := series.Place(&point)
//		series.Cut(before, steps, 1) // to score the point under
//		series.Take(&point)
//		series.Cut(after, 1, horizon)
//	}
type Series struct {
	rules *Rules

	// A reading passes through these in turn; the last two are nil until needed.
	clock   clock
	counter *counter
	bucket  *bucket

	cadence cadence
	points  int
	last    time.Time
	closes  bool     // whether points have been stamped at a session's close
	rates   bool     // whether the points are a counter's rates
	early   []spaced // the first points, kept until the step is settled
	placed  placement

	history    History
	seasons    seasons
	covariates *covariates // nil unless readings carry some
}

// placement is what Place leaves for Take.
type placement struct {
	gap   float64
	slots int
	phase phase
}

// NewSeries returns an empty series.
func NewSeries(rules *Rules) *Series {
	s := &Series{rules: rules}
	if step := rules.options.Step; step > 0 {
		s.cadence.grid = grid{step.Seconds(), true}
	}
	s.setCalendar()
	return s
}

// The years that a reading may be stamped with, which leave forecasts room within RFC 3339.
const (
	earliestStamp = -1969 * year
	latestStamp   = 7030 * year
)

// Offer appends to points what the reading yields: usually one point, none while it is held or its
// bucket is open, and more when it settles earlier ones. Each kept point must go through Place and
// Take, in order, before the next Offer or the reuse of the reading's covariates.
func (s *Series) Offer(points []Point, r *Reading) []Point {
	if r.Repeat > 0 {
		r = s.inItsPass(r)
	}
	switch at := unix(r.Time); {
	case !s.rules.present(r.Value):
		return append(points, dropped(r, DropMissing))
	case at < earliestStamp || at > latestStamp:
		return append(points, dropped(r, DropClock))
	case !s.rules.isOpen(at) && !s.rules.atClose(r.Time):
		s.counter.skipTo(r)
		return append(points, dropped(r, DropClosed))
	}
	if rates := s.rules.options.Counter || r.Counter; rates != s.rates {
		// Totals and rates cannot share a history.
		*s = *NewSeries(s.rules)
		s.rates = rates
	}
	return s.admit(points, r)
}

// Flush appends what the end of a file settles. A reading held for its leap in time is kept, unless
// it leapt by years: sorting puts every stamp from 2099 last. A suspect counter total is dropped.
// An open bucket stays open, since it may be incomplete.
func (s *Series) Flush(points []Point) []Point {
	if held := s.clock.held; held != nil {
		s.clock.held = nil
		if between(s.clock.newest, held.Time) > absurdLeap {
			points = append(points, dropped(held, DropClock))
		} else {
			points = s.accept(points, held, 0)
		}
	}
	return s.counter.abandon(points)
}

// Place finds the point's slot and says how many steps ahead of the newest point it lies, from 1 to
// MaxHorizon. If it adds NoteRegrid to the point, predictions made earlier are for another step.
func (s *Series) Place(p *Point) (steps int) {
	c := &s.cadence
	if s.points == 0 || p.Time.Before(s.last) {
		s.placed = placement{gap: c.step, slots: 1}
		return 1
	}
	gap := s.rules.OpenSeconds(s.last, p.Time)
	switch {
	case s.rules.options.Step > 0:
		c.record(gap)
	case gap > 0 || p.Value != s.newest(): // A mere copy says nothing about cadence.
		if s.adopt(c.observe(gap)) {
			p.Notes.add(NoteRegrid)
		}
	}
	s.placed = placement{gap: gap, phase: c.phase}
	s.placed.slots = s.placed.phase.slots(c.grid, gap)
	steps = s.placed.slots
	switch {
	case gap == 0 || steps == 0:
		p.Notes.add(NoteRepeat)
	case !c.regular:
		steps = int(min(math.RoundToEven(gap/c.step), MaxHorizon))
	case steps > 1:
		p.Notes.add(NoteGap)
	}
	if c.regular && steps > 0 && c.step < day && deviation(gap/c.step) > 0.01 {
		p.Notes.add(NoteJitter)
	}
	return min(max(steps, 1), MaxHorizon)
}

// Take adds the point that was just placed to the history.
func (s *Series) Take(p *Point) {
	if s.rules.options.Step == 0 && s.cadence.seen < memory && s.points < 4*memory {
		s.early = append(s.early, spaced{s.placed.gap, p.Value})
	} else {
		s.early = nil
	}
	s.points++
	s.last, s.cadence.phase = p.Time, s.placed.phase
	s.closes = s.closes || s.rules.atClose(p.Time)
	s.setCalendar()
	if s.covariates != nil || len(p.covariates) > 0 {
		s.takeWithCovariates(p)
		return
	}
	s.history.Append(storable(p.Value), s.placed.slots, &s.seasons)
}

// storable keeps the difference of any two values finite.
func storable(value float64) float64 { return clamp(value, -1e300, 1e300) }

// newest is the last point's value while the series is young, and NaN afterwards.
func (s *Series) newest() float64 {
	if len(s.early) == 0 {
		return math.NaN()
	}
	return s.early[len(s.early)-1].value
}

// onSettledGrid reports whether the series is known to have one reading for each of its times.
func (s *Series) onSettledGrid() bool {
	c, o := &s.cadence, &s.rules.options
	return o.Aggregate == "" && c.regular && c.step >= 0.1 && (o.Step > 0 || c.seen >= 4)
}

// Cut fills a task for count steps, the first of them first steps after the newest point.
func (s *Series) Cut(task *Task, first, count int) {
	s.history.Cut(task, first, count, &s.seasons)
	task.Widening = task.Widening[:0]
	if s.covariates != nil {
		s.covariates.fill(task, &s.history, s.dayLag())
	}
}

// Count is the number of points taken.
func (s *Series) Count() int { return s.points }

// Last is the time of the newest point.
func (s *Series) Last() time.Time { return s.last }

// Step is the step in seconds: for an irregular series its recent median gap, and 0 while unknown.
// A month counts as a twelfth of 365.2425 days.
func (s *Series) Step() float64 { return s.cadence.step }

// Regular reports whether the series lies on a grid.
func (s *Series) Regular() bool { return s.cadence.regular }

// At is the value back slots before the newest, or NaN if there is none.
func (s *Series) At(back int) float64 {
	if s.covariates != nil {
		return s.history.At(back) + s.covariates.effectAt(&s.history, back)
	}
	return s.history.At(back)
}

// Len is the number of slots that At reaches.
func (s *Series) Len() int { return s.history.Len() }
