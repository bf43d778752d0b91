package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// operation turns x, which holds a, into the result. Registers from 1 up are free.
type operation struct {
	name   string
	inputs int
	emit   func(t target, x reg.Physical, b, c Mem)
}

const signBit = 1 << 31

var operations = []operation{
	{"copy", 1, func(target, reg.Physical, Mem, Mem) {}},
	{"add", 2, func(_ target, x reg.Physical, b, _ Mem) { VADDPS(b, x, x) }},
	{"sub", 2, func(_ target, x reg.Physical, b, _ Mem) { VSUBPS(b, x, x) }},
	{"mul", 2, func(_ target, x reg.Physical, b, _ Mem) { VMULPS(b, x, x) }},
	{"div", 2, func(_ target, x reg.Physical, b, _ Mem) { VDIVPS(b, x, x) }},
	{"mulAdd", 3, func(t target, x reg.Physical, b, c Mem) {
		VMOVUPS(b, t.vector(1))
		VFMADD213PS(c, t.vector(1), x)
	}},
	{"distance", 2, func(_ target, x reg.Physical, b, _ Mem) {
		VSUBPS(b, x, x)
		VANDPS(bits(signBit-1), x, x)
	}},
	{"clamp", 3, func(_ target, x reg.Physical, b, c Mem) {
		VMAXPS(b, x, x)
		VMINPS(c, x, x)
	}},
	{"ifGreater", 3, func(t target, x reg.Physical, b, c Mem) {
		if t == avx512 {
			VCMPPS(greater, b, x, reg.K1)
			VMOVUPS_Z(c, reg.K1, x)
			return
		}
		VCMPPS(greater, b, x, x)
		VANDPS(c, x, x)
	}},
	{"sqrt", 1, func(_ target, x reg.Physical, _, _ Mem) { VSQRTPS(x, x) }},
	{"exp", 1, func(t target, x reg.Physical, _, _ Mem) { t.exp(x) }},
	{"log", 1, func(t target, x reg.Physical, _, _ Mem) { t.log(x) }},
	{"softsign", 1, func(t target, x reg.Physical, _, _ Mem) {
		_, inverse := t.hypotenuse(x)
		VMULPS(inverse, x, x)
	}},
	{"asinh", 1, func(t target, x reg.Physical, _, _ Mem) {
		sign := t.vector(7)
		VANDPS(bits(signBit), x, sign)
		VXORPS(sign, x, x)
		square, inverse := t.hypotenuse(x)
		VFMADD231PS(square, inverse, x)
		t.log(x)
		VXORPS(sign, x, x)
	}},
	{"tanh", 1, func(t target, x reg.Physical, _, _ Mem) { t.tanh(x) }},
	{"wave", 2, func(t target, x reg.Physical, b, _ Mem) {
		VSUBPS(b, x, x)
		t.wave(x)
	}},
}

// greater is the comparison that is false for NaN.
const greater = U8(0x1e)

func (t target) apply(op operation) {
	TEXT(op.name+t.name, NOSPLIT, "func(dst, a, b, c *float32, dstCol, aCol, bCol, cCol, dstSkip, aSkip, bSkip, cSkip, rows, cols int)")
	names := []string{"dst", "a", "b", "c"}[:op.inputs+1]
	var at [4]Mem
	var strides [4]reg.Register
	for i, name := range names {
		at[i], strides[i] = Mem{Base: argument(name)}, argument(name+"Col")
	}
	repeat("row", spilled("rows"), func() {
		repeat("cell", spilled("cols"), func() {
			for n := range t.parts {
				x := t.vector(0)
				VMOVUPS(t.part(at[1], n), x)
				op.emit(t, x, t.part(at[2], n), t.part(at[3], n))
				VMOVUPS(x, t.part(at[0], n))
			}
			for i := range names {
				ADDQ(strides[i], at[i].Base)
			}
		})
		for i, name := range names {
			ADDQ(spilled(name+"Skip"), at[i].Base)
		}
	})
	finish()
}

// polynomial sets dst to the polynomial in x with these coefficients, highest power first.
func polynomial(dst, x reg.Physical, coefficients ...float32) {
	VMOVUPS(number(coefficients[0]), dst)
	for _, coefficient := range coefficients[1:] {
		VFMADD213PS(number(coefficient), x, dst)
	}
}

// exp uses eˣ = 2ⁿ·eʳ, with n = round(x / log 2) and a Taylor series for the rest r.
func (t target) exp(x reg.Physical) {
	const (
		rounder = 3 << 22 // adding it leaves the nearest integer in the low bits
		ln2High = 0.693359375
	)
	rounded, n, power := t.vector(1), t.vector(2), t.vector(3)
	VMAXPS(number(-80), x, x)
	VMINPS(number(80), x, x)
	VMOVUPS(number(rounder), rounded)
	VFMADD231PS(number(math.Log2E), x, rounded)
	VSUBPS(number(rounder), rounded, n)
	VFNMADD231PS(number(ln2High), n, x)
	VFNMADD231PS(number(math.Ln2-ln2High), n, x)
	polynomial(power, x, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 0.5, 1, 1)
	VPSLLD(U8(23), rounded, rounded)
	VPADDD(rounded, power, x)
}

// log uses x = 2ⁿ·m with m in [√½, √2), and log m = 2·atanh((m − 1)/(m + 1)).
func (t target) log(x reg.Physical) {
	n, scratch, series := t.vector(1), t.vector(2), t.vector(3)
	VPSUBD(number(math.Sqrt2/2), x, n)
	VPSRAD(U8(23), n, n)
	VPSLLD(U8(23), n, scratch)
	VPSUBD(scratch, x, x)
	VADDPS(number(1), x, scratch)
	VSUBPS(number(1), x, x)
	VDIVPS(scratch, x, x)
	VMULPS(x, x, scratch)
	polynomial(series, scratch, 2.0/7, 2.0/5, 2.0/3, 2)
	VMULPS(series, x, x)
	VCVTDQ2PS(n, n)
	VFMADD231PS(number(math.Ln2), n, x)
}

// hypotenuse returns 1 + x² and its inverse square root, the CPU's estimate after one Newton step.
func (t target) hypotenuse(x reg.Physical) (square, inverse reg.Physical) {
	square, inverse = t.vector(4), t.vector(5)
	correction := t.vector(6)
	VMOVAPS(x, square)
	VFMADD213PS(number(1), x, square)
	if t == avx512 {
		VRSQRT14PS(square, inverse)
	} else {
		VRSQRTPS(square, inverse)
	}
	VMULPS(square, inverse, correction)
	VFNMADD213PS(number(3), inverse, correction)
	VMULPS(number(0.5), inverse, inverse)
	VMULPS(correction, inverse, inverse)
	return square, inverse
}
