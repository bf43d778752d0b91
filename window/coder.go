package window

import (
	"encoding/binary"
	"math"
	"time"
)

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

func (c *coder) numbers(values []float64) {
	for i := range values {
		c.number(&values[i])
	}
}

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
