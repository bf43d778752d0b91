package window

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A snapshot is a version byte, the fields that Series.code lists, and the History's own bytes.
// Integers and lengths are varints, floats little-endian IEEE 754, and a time its Unix seconds and
// nanoseconds. An optional part follows a flag.
const snapshotVersion = 1

var errSnapshot = errors.New("series snapshot is damaged")

// AppendBinary appends a snapshot, to be taken between readings.
func (s *Series) AppendBinary(b []byte) ([]byte, error) {
	c := coder{bytes: append(b, snapshotVersion)}
	s.code(&c)
	return s.history.AppendBinary(c.bytes)
}

// UnmarshalBinary restores a snapshot into a series from NewSeries, whose rules may have changed
// since. After an error the series is as it was.
func (s *Series) UnmarshalBinary(b []byte) error {
	if len(b) == 0 {
		return errSnapshot
	}
	if b[0] != snapshotVersion {
		return fmt.Errorf("series snapshot has version %d, and this release reads %d", b[0], snapshotVersion)
	}
	restored, c := Series{rules: s.rules}, coder{bytes: b[1:], reading: true}
	restored.code(&c)
	if c.failed {
		return errSnapshot
	}
	if err := restored.history.UnmarshalBinary(c.bytes); err != nil {
		return err
	}
	if !restored.consistent() {
		return errSnapshot
	}
	*s = restored
	s.followRules()
	return nil
}

func (s *Series) consistent() bool {
	c := &s.cadence
	return (c.step >= 1e-10 || c.step == 0 && !c.regular) && (s.points > 0) == (s.Len() > 0) &&
		(s.Len() == 0 || present(s.history.slot(s.history.end-1))) && (s.covariates == nil || s.covariates.fits(s.Len()))
}

// followRules brings restored state in line with the present options.
func (s *Series) followRules() {
	o := &s.rules.options
	if o.Aggregate == "" {
		s.bucket = nil
	}
	s.closes = s.closes && s.rules.hours != nil
	if o.Step > 0 {
		s.adopt(grid{o.Step.Seconds(), true})
	}
	s.setCalendar()
}

func (s *Series) code(c *coder) {
	s.clock.code(c)
	optional(c, &s.counter, (*counter).code)
	optional(c, &s.bucket, (*bucket).code)
	s.cadence.code(c)
	c.count(&s.points)
	c.time(&s.last)
	c.flag(&s.closes, &s.rates)
	optional(c, &s.covariates, (*covariates).code)
	list(c, &s.early, func(one *spaced, c *coder) {
		c.within(0, maxSeconds, &one.gap)
		c.number(&one.value)
	})
}

// maxSeconds exceeds the time between any two readings.
const maxSeconds = 2 * (latestStamp - earliestStamp)

func (k *clock) code(c *coder) {
	c.flag(&k.started)
	c.time(&k.newest)
	c.number(&k.value, &k.first, &k.leapFrom, &k.leapTo, &k.lateNewest)
	c.count(&k.sinceLeap, &k.lateRun)
	optional(c, &k.held, func(r *Reading, c *coder) {
		c.time(&r.Time, &r.CounterStart)
		c.number(&r.Value)
		list(c, &r.Covariates, (*Covariate).code)
	})
}

func (k *counter) code(c *coder) {
	c.time(&k.base.time, &k.beforeReset.time, &k.start)
	c.number(&k.base.value, &k.beforeReset.value, &k.rate, &k.peak)
	optional(c, &k.held, func(p *Point, c *coder) {
		c.time(&p.Time)
		c.number(&p.Value)
		c.byte((*byte)(&p.Notes))
		list(c, &p.covariates, (*Covariate).code)
	})
}

func (b *bucket) code(c *coder) {
	c.time(&b.start)
	c.number(&b.last, &b.weight, &b.low, &b.high)
	c.float(&b.sum)
	c.byte((*byte)(&b.notes))
	list(c, &b.covariates, (*Covariate).code)
}

func (v *Covariate) code(c *coder) {
	c.float(&v.Value)
	list(c, &v.Ahead, func(x *float64, c *coder) { c.float(x) })
}

func (c *covariates) code(to *coder) {
	offset := func(x *float32, to *coder) { to.float32(x) }
	to.count(&c.sinceFit)
	list(to, &c.columns, func(col *column, to *coder) {
		to.number(&col.anchor)
		to.float32(&col.latest)
		to.flag(&col.forecast)
		list(to, &col.past, offset)
		list(to, &col.ahead, offset)
		for i := range col.probed {
			to.float32(&col.probed[i])
		}
		to.numbers(col.effect.knots[:])
		to.numbers(col.effect.slopes[:])
	})
	list(to, &c.lead.weights, func(row *[]float64, to *coder) {
		list(to, row, func(x *float64, to *coder) { to.float(x) })
	})
	to.numbers(c.lead.shifts[:])
	for i := range c.probes {
		p := &c.probes[i]
		to.count(&p.due, &p.count)
		to.within(0, math.MaxFloat64, &p.miss, &p.rest)
	}
}

// fits reports whether the covariates have the shape that a history of so many slots needs.
func (c *covariates) fits(slots int) bool {
	width := 1 + len(leadLags)
	for i := range c.columns {
		if len(c.columns[i].past) != slots {
			return false
		}
		if c.leads(1 + i) {
			width += len(leadLags)
		}
	}
	return len(c.lead.weights) <= len(leadSteps) &&
		!slices.ContainsFunc(c.lead.weights, func(row []float64) bool { return len(row) != width })
}

func (k *cadence) code(c *coder) {
	c.within(0, maxSeconds, &k.step)
	c.flag(&k.regular, &k.upset)
	c.count(&k.seen, &k.trust)
	for i := range min(k.seen, memory) {
		c.float32(&k.recent[i])
		c.require(k.recent[i] == 0 || k.recent[i] >= 1e-10 && k.recent[i] <= maxSeconds)
	}
	c.within(0, math.MaxFloat64, &k.single.count, &k.single.sum, &k.single.squares)
	c.require(k.single.count == 0 || k.single.sum >= 1e-10*k.single.count && k.single.sum <= maxSeconds*k.single.count)
	c.within(-1e10, 1, &k.phase.offset, &k.phase.jitter)
}
