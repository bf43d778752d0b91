package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (t target) apply(op operation, summing bool) {
	TEXT(op.name+t.name, NOSPLIT, applySignature)
	var at [4]Mem
	var strides [4]reg.Register
	for i, name := range op.pointers() {
		at[i], strides[i] = Mem{Base: argument(name)}, argument(name+"Col")
	}
	sum := func(n int) Op { return t.vector(8 + n) }
	repeat("row", spilled("rows"), func() {
		for n := 0; summing && n < t.parts; n++ {
			VXORPS(sum(n), sum(n), sum(n))
		}
		repeat("cell", spilled("cols"), func() {
			for n := range t.parts {
				m := x86{t, at, n}
				VMOVUPS(t.part(at[1], n), m.place(x))
				op.emit(m)
				if summing {
					VADDPS(m.place(x), sum(n), sum(n))
				} else {
					VMOVUPS(m.place(x), t.part(at[0], n))
				}
			}
			for i := range op.pointers() {
				ADDQ(strides[i], at[i].Base)
			}
		})
		for n := 0; summing && n < t.parts; n++ {
			VMOVUPS(sum(n), t.part(at[0], n))
		}
		for i, name := range op.pointers() {
			ADDQ(spilled(name+"Skip"), at[i].Base)
		}
	})
	finish()
}

// x86 is the machine for the nth part of the cells at some addresses.
type x86 struct {
	target
	cells [4]Mem
	n     int
}

func (m x86) place(o operand) Op {
	switch o := o.(type) {
	case bits:
		return constantCell(uint32(o))
	case input:
		return m.part(m.cells[o], m.n)
	}
	return m.vector(int(o.(register)))
}

func (m x86) do(op instruction, dst, a register, b operand) {
	[...]func(...Op){
		add: VADDPS, subtract: VSUBPS, multiply: VMULPS, divide: VDIVPS, maximum: VMAXPS, minimum: VMINPS,
		and: VANDPS, or: VORPS, xor: VXORPS, addInteger: VPADDD, subtractInteger: VPSUBD,
		addProduct: VFMADD231PS, subtractProduct: VFNMADD231PS, horner: VFMADD213PS,
	}[op](m.place(b), m.place(a), m.place(dst))
}

func (m x86) move(dst register, src operand) {
	if _, ok := src.(register); ok {
		VMOVAPS(m.place(src), m.place(dst))
	} else {
		VMOVUPS(m.place(src), m.place(dst))
	}
}

func (m x86) shift(dst, src register, by int) {
	if by < 0 {
		VPSRAD(U8(-by), m.place(src), m.place(dst))
	} else {
		VPSLLD(U8(by), m.place(src), m.place(dst))
	}
}

func (m x86) toFloat(x register) { VCVTDQ2PS(m.place(x), m.place(x)) }

func (m x86) sqrt(x register) { VSQRTPS(m.place(x), m.place(x)) }

// inverseRoot is the CPU's estimate after one Newton step.
func (m x86) inverseRoot(dst, src, correction register) {
	if m.target == avx512 {
		VRSQRT14PS(m.place(src), m.place(dst))
	} else {
		VRSQRTPS(m.place(src), m.place(dst))
	}
	m.do(multiply, correction, dst, src)
	VFNMADD213PS(m.place(number(3)), m.place(dst), m.place(correction))
	m.do(multiply, dst, dst, number(0.5))
	m.do(multiply, dst, dst, correction)
}

// greater is the comparison that is false for NaN.
const greater = U8(0x1e)

func (m x86) ifGreater(x register, b, c operand) {
	if m.target == avx512 {
		VCMPPS(greater, m.place(b), m.place(x), reg.K1)
		VMOVUPS_Z(m.place(c), reg.K1, m.place(x))
		return
	}
	VCMPPS(greater, m.place(b), m.place(x), m.place(x))
	m.do(and, x, x, c)
}
