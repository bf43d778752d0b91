// Package tensor is a thin tape of matrix operations with reverse-mode gradients.
//
// A Tape runs several independent problems in step, one in each lane, so a Tensor is a matrix
// whose cells hold one number for each lane. By convention rows are features and columns are
// points. Only weights are shared between lanes.
//
// Operations allocate their results on the tape and never write to their inputs. In elementwise
// operations a single row or column stands for as many as the other operands have. A Tensor is
// only a handle: it is valid until Reset, and views of it cost nothing. Wrong shapes panic,
// because they are mistakes in a model and cannot come from data.
//
// The same code trains and predicts. A tape that is not learning keeps no way back, and a Script
// of its work allocates nothing.
package tensor

import (
	"math"
	"slices"

	"tidecast/models/vector"
)

// Float is a type that a Tape computes in.
type Float = vector.Float

// Tape holds the tensors of one computation and, when learning, the way back through it.
type Tape[T Float] struct {
	lanes int
	data  []T
	used  int

	weights, gradients []T
	recording          bool
	steps              []func()
	// draft is nil unless a script is being written.
	draft *draft

	zero, one, infinity Tensor
}

// NewTape returns a tape with the given number of lanes. float32 is fastest with vector.Lanes.
func NewTape[T Float](lanes int) *Tape[T] { return &Tape[T]{lanes: lanes} }

// Lanes is the number of problems that the tape runs in step.
func (t *Tape[T]) Lanes() int { return t.lanes }

// Reset starts a new computation with these weights. If gradients is not nil the tape learns, and
// Backward adds to it.
func (t *Tape[T]) Reset(weights, gradients []T) {
	clear(t.steps)
	t.used, t.steps = 0, t.steps[:0]
	t.weights, t.gradients, t.recording = weights, gradients, gradients != nil
	t.zero, t.one, t.infinity = t.Const(0), t.Const(1), t.Const(T(math.Inf(1)))
}

// Backward propagates the gradient of the sum of loss, over its cells and lanes, to the weights
// and variables.
func (t *Tape[T]) Backward(loss Tensor) {
	t.recording = false
	t.accumulate(loss, t.one)
	for _, step := range slices.Backward(t.steps) {
		used := t.used
		step()
		t.used = used
	}
}

// New returns a tensor with unspecified values, for the caller to fill in through Values.
func (t *Tape[T]) New(rows, cols int) Tensor {
	at := t.used
	if size := rows * cols * t.lanes; t.draft != nil {
		at = t.draft.place(size)
	} else if t.used += size; t.used >= len(t.data) {
		t.grow()
	}
	return Tensor{at: int32(at), extent: extent{int32(rows), int32(cols)}, strides: strides{int32(cols * t.lanes), int32(t.lanes)}}
}

// grow starts large: pages cost nothing until they are touched, and each move touches fresh ones.
func (t *Tape[T]) grow() {
	const fewestCells = 1 << 14
	data := make([]T, max(t.used+t.used/2, fewestCells*t.lanes))
	copy(data, t.data)
	t.data = data
}

// Variable is New for a tensor whose gradient is wanted.
func (t *Tape[T]) Variable(rows, cols int) Tensor { return t.result(rows, cols, true) }

// result makes room for an operation's result and, if it learns, for its gradient just behind.
func (t *Tape[T]) result(rows, cols int, learns bool) Tensor {
	x := t.New(rows, cols)
	if learns && t.recording {
		gradient := t.New(rows, cols)
		clear(t.Values(gradient))
		x.gradient = gradient.at - x.at
	}
	return x
}

// record adds a step of the backward pass. Steps use ordinary operations, whose results last for the step.
func (t *Tape[T]) record(step func()) { t.steps = append(t.steps, step) }

// Values exposes a tensor's numbers by row, then column, then lane. The tensor must be whole or a
// run of whole rows. The slice is stale after the tape's next operation.
func (t *Tape[T]) Values(x Tensor) []T {
	if !t.contiguous(x) {
		panic("tensor: the values of a strided view are not consecutive")
	}
	if t.draft != nil {
		panic("tensor: a script may reach values only through Direct")
	}
	return t.data[x.at:][:x.Rows()*x.Cols()*t.lanes]
}

// Cell exposes the lanes of one cell, like Values.
func (t *Tape[T]) Cell(x Tensor, row, col int) []T {
	return t.Values(x.Block(row, 1, col, 1))
}

func (t *Tape[T]) contiguous(x Tensor) bool {
	return (x.cols == 1 || int(x.col) == t.lanes) && (x.rows == 1 || int(x.row) == x.Cols()*t.lanes)
}

// Const returns a single cell with value in each lane.
func (t *Tape[T]) Const(value T) Tensor {
	if t.draft != nil {
		return t.sharedConst(value)
	}
	x := t.New(1, 1)
	fill(t.data[x.at:][:t.lanes], value)
	return x
}

// Column returns the values as a column, the same in each lane.
func (t *Tape[T]) Column(values ...T) Tensor { return t.preset(t.New(len(values), 1), values...) }

// Range returns the row from, from + 1, … of so many cells, the same in each lane.
func (t *Tape[T]) Range(from T, count int) Tensor {
	values := make([]T, count)
	for i := range values {
		values[i] = from + T(i)
	}
	return t.preset(t.New(1, count), values...)
}

// preset gives each cell of a new tensor its value in all lanes.
func (t *Tape[T]) preset(x Tensor, values ...T) Tensor {
	cells := make([]T, len(values)*t.lanes)
	for i, value := range values {
		fill(cells[i*t.lanes:][:t.lanes], value)
	}
	t.Direct(func() { copy(t.data[x.at:], cells) }, x)
	return x
}

func fill[T Float](cell []T, value T) {
	for lane := range cell {
		cell[lane] = value
	}
}

// FromLanes returns the rows × cols tensor whose lanes are laid out one after another in values.
func (t *Tape[T]) FromLanes(rows, cols int, values []T) Tensor {
	x := t.New(rows, cols)
	t.SetLanes(x, values)
	return x
}

// SetLanes is FromLanes into a tensor that exists.
func (t *Tape[T]) SetLanes(x Tensor, values []T) {
	size := x.Rows() * x.Cols()
	vector.Transpose(t.Values(x), values, t.lanes, size, size)
}

// ToLanes is the reverse of FromLanes. It reuses dst's memory.
func (t *Tape[T]) ToLanes(dst []T, x Tensor) []T {
	values := t.Values(t.Compact(x))
	dst = slices.Grow(dst[:0], len(values))[:len(values)]
	vector.Transpose(dst, values, x.Rows()*x.Cols(), t.lanes, t.lanes)
	return dst
}

// Mark is a point in a computation, from which Keep can reclaim memory.
type Mark struct{ used, steps int }

// Mark notes the present point.
func (t *Tape[T]) Mark() Mark { return Mark{t.used, len(t.steps)} }

// Keep returns x and frees all else that was made since the mark, unless the backward pass needs
// it. Reusing that memory keeps a long computation in the CPU's cache; a Script needs no such help.
func (t *Tape[T]) Keep(since Mark, x Tensor) Tensor {
	if len(t.steps) > since.steps || x.learns() || t.draft != nil {
		return x
	}
	values := t.Values(t.Compact(x))
	t.used = since.used
	kept := t.New(x.Rows(), x.Cols())
	copy(t.Values(kept), values)
	return kept
}
