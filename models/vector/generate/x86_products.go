package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// dense keeps a tile of sums in registers, and adds to it one row of x times one column of weights at a time.
func (t target) dense(cols int) {
	TEXT(fmt.Sprint("dense", cols, t.name), NOSPLIT, denseSignature)
	dst, plus, weights, bias := argument("dst"), argument("plus"), argument("weights"), argument("bias")
	weightRow, left := argument("weightRow"), argument("rows")
	width := cols * t.parts
	shared := t.vector(0)
	input := func(n int) reg.Physical { return t.vector(1 + n) }
	sum := func(row, n int) reg.Physical { return t.vector(1 + (1+row)*width + n) }

	for _, rows := range slices.Compact([]int{t.denseRows, 4, 1}) {
		inTiles(fmt.Sprint("rows", rows), left, rows, func() {
			for row := range rows {
				VBROADCASTSS(Mem{Base: bias}, shared)
				cell := GP64()
				MOVQ(plus, cell)
				for n := range width {
					if n > 0 && n%t.parts == 0 {
						ADDQ(spilled("plusCol"), cell)
					}
					VADDPS(t.part(Mem{Base: cell}, n%t.parts), shared, sum(row, n))
				}
				ADDQ(spilled("plusRow"), plus)
				ADDQ(spilled("biasRow"), bias)
			}
			cursor, x := newRowCursor(weights, weightRow, rows), argument("x")
			weightCol := argument("weightCol")
			// A single column uses each weight once, and would wait for it to come from the outer cache.
			prefetch, next := cols == 1 && rows > 1, GP64()
			if prefetch {
				LEAQ(Mem{Base: weights, Index: weightRow, Scale: uint8(rows)}, next)
			}
			repeat(fmt.Sprint("term", rows), spilled("depth"), func() {
				if prefetch {
					PREFETCHT0(Mem{Base: next})
					ADDQ(U8(4*rows), next)
				}
				for n := range width {
					VMOVUPS(t.part(Mem{Base: x}, n), input(n))
				}
				for row := range rows {
					if width == 1 {
						VFMADD231PS_BCST(cursor.row(row), input(0), sum(row, 0))
						continue
					}
					VBROADCASTSS(cursor.row(row), shared)
					for n := range width {
						VFMADD231PS(input(n), shared, sum(row, n))
					}
				}
				cursor.advance(weightCol)
				ADDQ(spilled("xRow"), x)
			})
			VBROADCASTSS(spilled("floor"), shared)
			for row := range rows {
				for n := range width {
					VMAXPS(sum(row, n), shared, sum(row, n))
					VMOVUPS(sum(row, n), t.part(Mem{Base: dst}, n))
				}
				ADDQ(spilled("dstRow"), dst)
			}
			LEAQ(Mem{Base: weights, Index: weightRow, Scale: uint8(rows)}, weights)
		})
	}
	finish()
}

// product works on several rows at once, which hides the latency of each row's sum.
func (t target) product() {
	TEXT("product"+t.name, NOSPLIT, productSignature)
	dst, plus, a := argument("dst"), argument("plus"), argument("a")
	aRow, aCol, bRow, left := argument("aRow"), argument("aCol"), argument("bRow"), argument("rows")
	sign := t.vector(0)
	factor := func(n int) reg.Physical { return t.vector(1 + n) }
	sum := func(row, n int) reg.Physical { return t.vector(1 + (1+row)*t.parts + n) }
	VBROADCASTSS(spilled("sign"), sign)

	for rows := 8 / t.parts; rows > 0; rows /= 2 {
		eachSum := func(do func(row, n int)) {
			for i := range rows * t.parts {
				do(i/t.parts, i%t.parts)
			}
		}
		inTiles(fmt.Sprint("rows", rows), left, rows, func() {
			eachSum(func(row, n int) { VXORPS(sum(row, n), sum(row, n), sum(row, n)) })
			cursor, b := newRowCursor(a, aRow, rows), argument("b")
			repeat(fmt.Sprint("term", rows), spilled("depth"), func() {
				for n := range t.parts {
					VMOVUPS(t.part(Mem{Base: b}, n), factor(n))
				}
				eachSum(func(row, n int) { VFMADD231PS(t.part(cursor.row(row), n), factor(n), sum(row, n)) })
				cursor.advance(aCol)
				ADDQ(bRow, b)
			})
			eachSum(func(row, n int) {
				VFMADD213PS(t.part(Mem{Base: plus}, n), sign, sum(row, n))
				VMOVUPS(sum(row, n), t.part(Mem{Base: dst}, n))
				if n == t.parts-1 {
					ADDQ(spilled("plusRow"), plus)
					ADDQ(spilled("dstRow"), dst)
				}
			})
			LEAQ(Mem{Base: a, Index: aRow, Scale: uint8(rows)}, a)
		})
	}
	finish()
}
