package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// piecewise walks all the knots without branching: each lane takes the next piece if it lies beyond the knot.
func (t target) piecewise() {
	TEXT("piecewise"+t.name, NOSPLIT, piecewiseSignature)
	dst, x, left := argument("dst"), argument("x"), argument("cells")
	knot, nextOffset, nextSlope, beyond := t.vector(0), t.vector(1), t.vector(2), t.vector(3)
	state := func(cell int) (value, offset, slope reg.Physical) {
		return t.vector(4 + 3*cell), t.vector(5 + 3*cell), t.vector(6 + 3*cell)
	}
	for _, cells := range []int{4, 1} {
		inTiles(fmt.Sprint("cells", cells), left, cells, func() {
			for n := range t.parts {
				knots, offsets, slopes := argument("knots"), argument("offsets"), argument("slopes")
				at := func(base reg.Register, cell int) Mem { return t.part(Mem{Base: base}, cell*t.parts+n) }
				for cell := range cells {
					value, offset, slope := state(cell)
					VMOVUPS(at(x, cell), value)
					VMOVUPS(at(offsets, 0), offset)
					VMOVUPS(at(slopes, 0), slope)
				}
				repeat(fmt.Sprint("knot", cells, "_", n), spilled("knotCount"), func() {
					VMOVUPS(at(knots, 0), knot)
					VMOVUPS(at(offsets, 1), nextOffset)
					VMOVUPS(at(slopes, 1), nextSlope)
					for cell := range cells {
						value, offset, slope := state(cell)
						if t == avx512 {
							VCMPPS(greater, knot, value, reg.K1)
							VMOVAPS(nextOffset, reg.K1, offset)
							VMOVAPS(nextSlope, reg.K1, slope)
							continue
						}
						VCMPPS(greater, knot, value, beyond)
						VBLENDVPS(beyond, nextOffset, offset, offset)
						VBLENDVPS(beyond, nextSlope, slope, slope)
					}
					for _, pointer := range []reg.Register{knots, offsets, slopes} {
						ADDQ(U8(cellBytes), pointer)
					}
				})
				for cell := range cells {
					value, offset, slope := state(cell)
					VFMADD231PS(value, slope, offset)
					VMOVUPS(offset, at(dst, cell))
				}
			}
			ADDQ(U32(cells*cellBytes), dst)
			ADDQ(U32(cells*cellBytes), x)
		})
	}
	finish()
}

// transpose turns 8 × 8 blocks. Loading rows i and i+4 into the halves of one register leaves two
// 4 × 4 transposes to do side by side.
func transpose() {
	TEXT("transposeAVX2", NOSPLIT, transposeSignature)
	dst, dstRow := argument("dst"), argument("dstRow")
	src := newRowCursor(spilled("src"), argument("srcRow"), 8)
	v := avx2.vector
	repeat("block", spilled("blocks"), func() {
		for half := range 2 {
			for i := range 4 {
				VMOVUPS(src.row(i).Offset(16*half), reg.Vector.Lookup(reg.Index(i), reg.S128))
				VINSERTF128(U8(1), src.row(i+4).Offset(16*half), v(i), v(i))
			}
			VUNPCKLPS(v(1), v(0), v(4))
			VUNPCKHPS(v(1), v(0), v(5))
			VUNPCKLPS(v(3), v(2), v(6))
			VUNPCKHPS(v(3), v(2), v(7))
			VUNPCKLPD(v(6), v(4), v(0))
			VUNPCKHPD(v(6), v(4), v(1))
			VUNPCKLPD(v(7), v(5), v(2))
			VUNPCKHPD(v(7), v(5), v(3))
			for i := range 4 {
				VMOVUPS(v(i), Mem{Base: dst})
				ADDQ(dstRow, dst)
			}
		}
		src.advance(U8(32))
	})
	finish()
}
