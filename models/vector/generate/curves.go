package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// tanh uses tanh x = (e²ˣ − 1)/(e²ˣ + 1).
func (t target) tanh(x reg.Physical) {
	VADDPS(x, x, x)
	t.exp(x)
	VADDPS(number(1), x, t.vector(1))
	VSUBPS(number(1), x, x)
	VDIVPS(t.vector(1), x, x)
}

// wave uses cos 2πx = sin 2π(¼ − |x − round x|), and a Taylor series for that sine.
func (t target) wave(x reg.Physical) {
	const rounder = 3 << 22
	scratch, series := t.vector(1), t.vector(2)
	VADDPS(number(rounder), x, scratch)
	VSUBPS(number(rounder), scratch, scratch)
	VSUBPS(scratch, x, x)
	VORPS(bits(signBit), x, x)
	VADDPS(number(0.25), x, x)
	VMULPS(number(2*math.Pi), x, x)
	VMULPS(x, x, scratch)
	polynomial(series, scratch, -1.0/39916800, 1.0/362880, -1.0/5040, 1.0/120, -1.0/6, 1)
	VMULPS(series, x, x)
}
