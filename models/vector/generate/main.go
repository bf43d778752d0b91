// Command generate writes the assembly kernels of package vector. It is a module of its own, so
// that avo stays out of users' builds.
//
// The elementwise operations are described once, for every CPU. The other kernels are shaped by a
// CPU's registers and addressing, so x86 and Arm each have their own.
package main

import "log"

const cellBytes = 64

const (
	applySignature     = "func(dst, a, b, c *float32, dstCol, aCol, bCol, cCol, dstSkip, aSkip, bSkip, cSkip, rows, cols int)"
	denseSignature     = "func(dst, plus, weights, bias, x *float32, dstRow, plusRow, plusCol, weightRow, weightCol, biasRow, xRow, rows, depth int, floor float32)"
	productSignature   = "func(dst, plus, a, b *float32, dstRow, plusRow, aRow, aCol, bRow, rows, depth int, sign float32)"
	piecewiseSignature = "func(dst, x, knots, offsets, slopes *float32, cells, knotCount int)"
	transposeSignature = "func(dst, src *float32, dstRow, srcRow, blocks int)"
)

func main() {
	writeX86()
	if err := writeNEON("../kernels_arm64"); err != nil {
		log.Fatal(err)
	}
}
