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

func hasAssembly[T Float](op Op, shape Shape) bool {
	return active.apply[op] != nil && suits[T](shape.Lanes)
}

// assemblyCall holds the arguments of an applyKernel.
type assemblyCall struct {
	kernel       applyKernel
	dst, a, b, c walk
	rows, cols   int
}

// walk is a View in bytes, with the distance from the end of a row to the start of the next.
type walk struct{ at, col, skip int }

func (w *walk) set(v *View, cols int, turned bool) {
	row, col := v.Row, v.Col
	if turned {
		row, col = col, row
	}
	w.at, w.col, w.skip = v.At*float32Size, col*float32Size, (row-cols*col)*float32Size
}

func (k *assemblyCall) prepare(op Op, shape Shape, dst, a, b, c *View) {
	turned := turns(op, shape, dst)
	k.kernel, k.rows, k.cols = active.apply[op], shape.Rows, shape.Cols
	if turned {
		k.rows, k.cols = k.cols, k.rows
	}
	k.dst.set(dst, k.cols, turned)
	k.a.set(a, k.cols, turned)
	k.b.set(b, k.cols, turned)
	k.c.set(c, k.cols, turned)
}

func (k *assemblyCall) run(data *float32) {
	start := func(w *walk) *float32 { return (*float32)(unsafe.Add(unsafe.Pointer(data), w.at)) }
	k.kernel(start(&k.dst), start(&k.a), start(&k.b), start(&k.c), k.dst.col, k.a.col, k.b.col, k.c.col,
		k.dst.skip, k.a.skip, k.b.skip, k.c.skip, k.rows, k.cols)
}
