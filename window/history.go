package window

import (
	"math"
	"slices"
)

// Capacity is how many slots a History remembers in full.
const Capacity = 4096

const (
	// offsetLimit keeps offsets, and sums of a few thousand of them, finite in float32.
	offsetLimit = 1e30
	// A series that moves in steps this much smaller than its distance from the anchor is losing digits.
	coarseRatio = 4096
	// So is one whose steps are this much smaller or larger than its unit.
	unitRange = 1e12
	// coarseRun such steps in a row move the anchor. One wild reading never does.
	coarseRun = 4
)

var missing = float32(math.NaN())

// History is the recent past of one series on its grid of slots. A slot without a reading is
// masked, never filled in. The zero value is empty and ready to use.
type History struct {
	// A value is anchor + unit·offset, which keeps float32 offsets precise at any magnitude.
	anchor, unit float64
	// ring holds slot number i, counted from the first, at i mod Capacity. It grows with the series.
	ring []float32
	// end is the number of the slot after the newest.
	end      int
	readings int
	newest   float64
	coarse   int
	profile  *profile

	// Caches, each a pure function of the fields above.
	digest digest
	period foundPeriod
}

// Len is the number of slots remembered, masked ones included.
func (h *History) Len() int { return len(h.ring) }

// Count is the number of readings ever appended.
func (h *History) Count() int { return h.readings }

// Reset forgets everything.
func (h *History) Reset() { *h = History{} }

// At returns the value that lies back slots before the newest, or NaN.
func (h *History) At(back int) float64 {
	return h.anchor + h.unit*float64(h.slot(h.end-1-back))
}

// Append puts a finite value gap slots after the newest one. The calendar counts from the new slot.
// With a gap of 0 the value replaces the newest.
func (h *History) Append(value float64, gap int, calendar Calendar) {
	if h.readings == 0 {
		h.anchor, gap = value, 1
	}
	h.keepPrecision(value)
	if gap == 0 {
		h.ring[(h.end-1)%Capacity], h.newest = h.offset(value), value
		if h.digest.end == h.end || h.period.end == h.end {
			h.digest, h.period = digest{}, foundPeriod{}
		}
		return
	}
	for skipped := range min(gap, Capacity+1) - 1 {
		h.push(missing, skipped+1-gap, calendar)
	}
	if gap > Capacity {
		// Nothing is left but the profile, and statistics must keep up as they do for a young series.
		h.ring, h.end, h.digest, h.period = nil, 0, digest{}, foundPeriod{}
	}
	h.push(h.offset(value), 0, calendar)
	h.readings++
	h.newest = value
}

// push adds the slot that the calendar knows as at, and hands the one it displaces to the profile.
func (h *History) push(offset float32, at int, calendar Calendar) {
	if len(h.ring) < Capacity {
		if len(h.ring) == cap(h.ring) {
			h.ring = append(make([]float32, 0, max(8, 2*len(h.ring))), h.ring...)
		}
		h.ring = append(h.ring, offset)
	} else {
		cell := &h.ring[h.end%Capacity]
		h.retire(*cell, at-Capacity, calendar)
		*cell = offset
	}
	h.end++
}

func (h *History) offset(value float64) float32 {
	if value == h.anchor {
		return 0
	}
	return float32(clamp((value-h.anchor)/h.unit, -offsetLimit, offsetLimit))
}

// keepPrecision picks the unit at the first change, and picks anchor and unit afresh for a series
// that has settled far from them.
func (h *History) keepPrecision(value float64) {
	move := math.Abs(value - h.newest)
	switch {
	case move == 0 || h.readings == 0:
		return
	case h.unit == 0:
		h.rebase(h.anchor, move)
	case math.Abs(value-h.anchor) > coarseRatio*move || move < h.unit/unitRange || move > h.unit*unitRange:
		if h.coarse++; h.coarse >= coarseRun {
			h.rebase(value, move)
		}
	default:
		h.coarse = 0
	}
}

func (h *History) rebase(anchor, move float64) {
	_, exponent := math.Frexp(min(move, math.MaxFloat64))
	unit := math.Ldexp(1, max(-1000, min(exponent, 1000)))
	convert := func(offset float32) float32 {
		return float32(clamp((h.anchor-anchor+h.unit*float64(offset))/unit, -offsetLimit, offsetLimit))
	}
	for i, offset := range h.ring {
		h.ring[i] = convert(offset)
	}
	if h.profile != nil {
		h.profile.rebase(convert, min(h.unit/unit, offsetLimit))
	}
	h.anchor, h.unit, h.coarse = anchor, unit, 0
	h.digest, h.period = digest{}, foundPeriod{}
}

// slot returns the offset in slot number i, masked if the history does not hold it.
func (h *History) slot(i int) float32 {
	if i >= h.end || i < h.end-len(h.ring) {
		return missing
	}
	return h.ring[uint(i)%Capacity]
}

// read copies the slots from number first on into dst, and masks those that the history does not hold.
func (h *History) read(dst []float32, first int) {
	if at := int(uint(first) % Capacity); first >= h.end-len(h.ring) && first+len(dst) <= h.end && at+len(dst) <= len(h.ring) {
		copy(dst, h.ring[at:])
		return
	}
	from := min(max(0, h.end-len(h.ring)-first), len(dst))
	to := max(min(h.end-first, len(dst)), from)
	mask(dst[:from])
	mask(dst[to:])
	if from < to {
		copied := copy(dst[from:to], h.ring[(first+from)%Capacity:])
		copy(dst[from+copied:to], h.ring)
	}
}

var masked = slices.Repeat([]float32{missing}, Capacity)

func mask(offsets []float32) { copy(offsets, masked) }

func present(offset float32) bool { return offset == offset } // Only NaN differs from itself.

func clamp[T float32 | float64](x, low, high T) T {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

func abs32(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
