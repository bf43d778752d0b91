package main

import "fmt"

// rowPointers gives each of the next rows a register of its own, and advances first past them.
func (n *neon) rowPointers(first, stride string, rows int) []string {
	names := make([]string, rows)
	for row := range names {
		names[row] = fmt.Sprint("row", row)
		n.emit("MOVD %s, %s", n.r(first), n.r(names[row]))
		n.advance(first, stride)
	}
	return names
}

// dense keeps a column of sums in registers, and adds to it one cell of x times one column of weights at a time.
func (n *neon) dense() {
	const input, shared, sums = 0, 4, 8
	broadcast := func(row int, pointer, stride string) int {
		n.emit("VLD1R.P (%s)(%s), [V%d.S4]", n.r(pointer), n.r(stride), shared+row%4)
		return shared + row%4
	}
	n.load("dst", "plus", "weights", "bias", "dstRow", "plusRow", "weightRow", "weightCol", "biasRow", "xRow", "rows")
	for _, rows := range []int{6, 2, 1} {
		n.inTiles(rows, func() {
			for row := range rows {
				sum := sums + row*neonParts
				n.loadCell(sum, "plus", "plusRow")
				n.cellsBy("FADD", sum, sum, broadcast(row, "bias", "biasRow"))
			}
			pointers := n.rowPointers("weights", "weightRow", rows)
			n.load("x")
			n.repeat(fmt.Sprint("term", rows), "depth", func() {
				n.loadCell(input, "x", "xRow")
				for row, pointer := range pointers {
					n.cellsBy("FMLA", sums+row*neonParts, input, broadcast(row, pointer, "weightCol"))
				}
			})
			n.loadFloat(shared, "floor")
			for row := range rows {
				sum := sums + row*neonParts
				n.cellsBy("FMAX", sum, sum, shared)
				n.storeCell(sum, "dst", "dstRow")
			}
		})
	}
}

// product works on several rows at once, which hides the latency of each row's sum.
func (n *neon) product() {
	const right, left, sign, sums = 0, 4, 8, 12
	n.load("dst", "plus", "a", "dstRow", "plusRow", "aRow", "aCol", "bRow", "rows")
	n.loadFloat(sign, "sign")
	for _, rows := range []int{4, 2, 1} {
		n.inTiles(rows, func() {
			for sum := range rows * neonParts {
				n.emit("VMOVI $0, V%d.B16", sums+sum)
			}
			pointers := n.rowPointers("a", "aRow", rows)
			n.load("b")
			n.repeat(fmt.Sprint("term", rows), "depth", func() {
				n.loadCell(right, "b", "bRow")
				for row, pointer := range pointers {
					n.loadCell(left, pointer, "aCol")
					n.cells("FMLA", sums+row*neonParts, left, right)
				}
			})
			for row := range rows {
				n.loadCell(left, "plus", "plusRow")
				n.cellsBy("FMLA", left, sums+row*neonParts, sign)
				n.storeCell(left, "dst", "dstRow")
			}
		})
	}
}

// piecewise walks all the knots without branching: each lane takes the next piece if it lies beyond the knot.
func (n *neon) piecewise() {
	const value, offset, slope, beyond, nextOffset, nextSlope = 0, 4, 8, 12, 16, 20
	n.load("dst", "x")
	n.emit("MOVD $%d, %s", cellBytes, n.r("size"))
	n.repeat("cell", "cells", func() {
		n.load("knots", "offsets", "slopes")
		n.loadCell(value, "x", "size")
		n.loadCell(offset, "offsets", "size")
		n.loadCell(slope, "slopes", "size")
		n.repeat("knot", "knotCount", func() {
			n.loadCell(beyond, "knots", "size")
			n.loadCell(nextOffset, "offsets", "size")
			n.loadCell(nextSlope, "slopes", "size")
			n.cells("FCMGT", beyond, value, beyond)
			n.cells("BIT", offset, nextOffset, beyond)
			n.cells("BIT", slope, nextSlope, beyond)
		})
		n.cells("FMLA", offset, slope, value)
		n.storeCell(offset, "dst", "size")
	})
}

// transpose turns 8 × 8 blocks, four columns at a time. Three rounds of interleaving the first four
// registers with the last four leave each column in two neighbouring registers.
func (n *neon) transpose() {
	const rows = 8
	n.load("dst", "src", "dstRow", "srcRow")
	pointers := n.rowPointers("src", "srcRow", rows)
	n.repeat("block", "blocks", func() {
		for range 2 {
			for row, pointer := range pointers {
				n.emit("VLD1.P 16(%s), [V%d.S4]", n.r(pointer), row)
			}
			for from := 0; from < 3*rows; from += rows {
				for i := range rows / 2 {
					n.vector("ZIP1", from+rows+2*i, from+i, from+i+rows/2)
					n.vector("ZIP2", from+rows+2*i+1, from+i, from+i+rows/2)
				}
			}
			for column := 3 * rows; column < 4*rows; column += 2 {
				n.emit("VST1.P [V%d.S4, V%d.S4], (%s)(%s)", column, column+1, n.r("dst"), n.r("dstRow"))
			}
		}
	})
}
