package window

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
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
		(s.Len() == 0 || !math.IsNaN(s.At(0)))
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
	list(c, &s.early, func(one *spaced, c *coder) {
		c.within(0, maxSeconds, &one.gap)
		c.number(&one.value)
	})
}

// maxSeconds exceeds the time between any two readings.
const maxSeconds = 2 * (latestStamp - earliestStamp)

func (k *clock) code(c *coder) {
	c.flag(&k.started)
	c.time(&k.first, &k.newest, &k.leapFrom, &k.leapTo, &k.lateNewest)
	c.number(&k.value)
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

// coder writes or reads the fields that it is shown, so that one list defines both directions.
type coder struct {
	bytes           []byte // written so far, or left to read
	reading, failed bool
}

func (c *coder) require(ok bool) { c.failed = c.failed || !ok }

// take consumes up to 8 bytes, which are zeros once the input has run out.
func (c *coder) take(n int) []byte {
	if len(c.bytes) < n {
		c.failed = true
		return make([]byte, n)
	}
	taken := c.bytes[:n]
	c.bytes = c.bytes[n:]
	return taken
}

func (c *coder) byte(b *byte) {
	if c.reading {
		*b = c.take(1)[0]
	} else {
		c.bytes = append(c.bytes, *b)
	}
}

func (c *coder) flag(flags ...*bool) {
	for _, flag := range flags {
		var b byte
		if *flag {
			b = 1
		}
		if c.byte(&b); c.reading {
			*flag = b != 0
		}
	}
}

func (c *coder) integer(x int64) int64 {
	if !c.reading {
		c.bytes = binary.AppendVarint(c.bytes, x)
		return x
	}
	x, n := binary.Varint(c.bytes)
	c.require(n > 0)
	c.take(max(n, 0))
	return x
}

func (c *coder) count(counts ...*int) {
	for _, count := range counts {
		n := c.integer(int64(*count))
		if c.require(n >= 0 && n < 1<<60); c.reading && !c.failed {
			*count = int(n)
		}
	}
}

func (c *coder) time(times ...*time.Time) {
	for _, t := range times {
		seconds, nanoseconds := c.integer(t.Unix()), c.integer(int64(t.Nanosecond()))
		if c.reading {
			*t = time.Unix(seconds, nanoseconds).UTC()
			c.require(math.Abs(unix(*t)) < maxSeconds/2)
		}
	}
}

func (c *coder) float(x *float64) {
	if c.reading {
		*x = math.Float64frombits(binary.LittleEndian.Uint64(c.take(8)))
	} else {
		c.bytes = binary.LittleEndian.AppendUint64(c.bytes, math.Float64bits(*x))
	}
}

func (c *coder) float32(x *float32) {
	if c.reading {
		*x = math.Float32frombits(binary.LittleEndian.Uint32(c.take(4)))
	} else {
		c.bytes = binary.LittleEndian.AppendUint32(c.bytes, math.Float32bits(*x))
	}
}

func (c *coder) within(low, high float64, values ...*float64) {
	for _, x := range values {
		c.float(x)
		c.require(*x >= low && *x <= high)
	}
}

// number codes floats that must be finite.
func (c *coder) number(values ...*float64) { c.within(-math.MaxFloat64, math.MaxFloat64, values...) }

func optional[T any](c *coder, part **T, code func(*T, *coder)) {
	present := *part != nil
	if c.flag(&present); !present {
		return
	}
	if c.reading {
		*part = new(T)
	}
	code(*part, c)
}

func list[T any](c *coder, items *[]T, code func(*T, *coder)) {
	n := len(*items)
	if c.count(&n); c.reading && n > 0 {
		if c.require(n <= len(c.bytes)); c.failed {
			return
		}
		*items = make([]T, n)
	}
	for i := range *items {
		code(&(*items)[i], c)
	}
}
