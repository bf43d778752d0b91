package vector

import "unsafe"

// instructionSet is one CPU's forms of the kernels. Strides are in bytes; a nil entry leaves the
// work to the portable loop.
type instructionSet struct {
	name  string
	apply [opCount]applyKernel
	// product works on one column.
	product func(dst, plus, a, b *float32, dstRow, plusRow, aRow, aCol, bRow, rows, depth int, sign float32)
	// dense[n] works on n+1 columns.
	dense     []func(dst, plus, weights, bias, x *float32, dstRow, plusRow, plusCol, weightRow, weightCol, biasRow, xRow, rows, depth int, floor float32)
	piecewise func(dst, x, knots, offsets, slopes *float32, cells, knotCount int)
	// transpose works on a strip of 8 rows.
	transpose func(dst, src *float32, dstRow, srcRow, blocks int)
}

// active is the best instruction set that this CPU has.
var active = supported()[0]

var portable = &instructionSet{name: "portable"}

// InstructionSet names the form of the kernels that this CPU runs.
func InstructionSet() string { return active.name }

const float32Size = 4

// suits reports whether assembly can work on cells of so many lanes of T.
func suits[T Float](lanes int) bool {
	var zero T
	return unsafe.Sizeof(zero) == float32Size && lanes == Lanes
}

// address is for slices that suit.
func address[T Float](data []T, at int) *float32 {
	return (*float32)(unsafe.Pointer(&data[at]))
}

// applyKernel moves each pointer by its column stride after a cell, and by its skip after a row.
type applyKernel = func(dst, a, b, c *float32, dstCol, aCol, bCol, cCol, dstSkip, aSkip, bSkip, cSkip, rows, cols int)
