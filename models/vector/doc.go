// Package vector holds the arithmetic loops under the tensor tape.
//
// A matrix here is made of cells, and a cell of lanes: consecutive numbers that belong to
// independent problems. No kernel but Transpose lets one lane touch another, and each sums in a
// fixed order, so a lane's result depends neither on its neighbours nor on the size of the matrix.
//
// Destinations come first. They may be the very same view as an input, but must not otherwise
// overlap one. Callers answer for their bounds.
//
// Each kernel is a portable Go loop. For float32 in cells of Lanes, generated assembly takes over
// with AVX-512, AVX2 or NEON; GODEBUG=cpu.avx512f=off limits x86 to AVX2. A single lane of float64
// is for one large problem: its products go to gonum's BLAS, which sums in an order of its own.
package vector

//go:generate go run -C generate . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg vector

// Lanes is the width of a cell that the assembly kernels handle.
const Lanes = 16

// Float is a type that the kernels work on.
type Float interface{ float32 | float64 }

// View places a matrix in a slice: cell (i, j) begins at At + i·Row + j·Col. A stride of 0 repeats
// a row or a column, and one below 0 reverses.
type View struct{ At, Row, Col int }

// Transposed swaps rows and columns.
func (v View) Transposed() View { return View{v.At, v.Col, v.Row} }

// Shape is the extent of a kernel's destination.
type Shape struct{ Rows, Cols, Lanes int }
