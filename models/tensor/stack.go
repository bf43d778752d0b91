package tensor

import (
	"slices"

	"tidecast/models/vector"
)

// Stack returns the parts one below another. A part of one column is repeated across.
func (t *Tape[T]) Stack(parts ...Tensor) Tensor { return t.concatenate(parts, false) }

// Join returns the parts side by side. A part of one row is repeated down.
func (t *Tape[T]) Join(parts ...Tensor) Tensor { return t.concatenate(parts, true) }

func (t *Tape[T]) concatenate(parts []Tensor, across bool) Tensor {
	var length, breadth int
	var learns bool
	for _, part := range parts {
		part = part.turned(across)
		length, breadth, learns = length+part.Rows(), max(breadth, part.Cols()), learns || part.learns()
	}
	rows, cols := length, breadth
	if across {
		rows, cols = breadth, length
	}
	y := t.result(rows, cols, learns)
	eachPlace(y, parts, across, t.assign)
	if y.learns() {
		kept := slices.Clone(parts)
		t.record(func() {
			eachPlace(y.Gradient(), kept, across, func(place, part Tensor) { t.accumulate(part, place) })
		})
	}
	return y
}

func eachPlace(whole Tensor, parts []Tensor, across bool, do func(place, part Tensor)) {
	at := 0
	for _, part := range parts {
		length := part.turned(across).Rows()
		do(whole.turned(across).RowSpan(at, length).turned(across), part)
		at += length
	}
}

func (x Tensor) turned(turn bool) Tensor {
	if turn {
		return x.T()
	}
	return x
}

// AddDiagonal returns the square tensor a with a column, or a single cell, added along its diagonal.
func (t *Tape[T]) AddDiagonal(a, diagonal Tensor) Tensor {
	y := t.result(a.Rows(), a.Cols(), a.learns() || diagonal.learns())
	t.assign(y, a)
	t.write(y.Diagonal(), vector.Add, y.Diagonal(), diagonal, diagonal)
	if y.learns() {
		t.record(func() {
			t.accumulate(a, y.Gradient())
			t.accumulate(diagonal, y.Gradient().Diagonal())
		})
	}
	return y
}

// RunningMax returns x with each row raised to at least the one above it. It lets no gradient through.
func (t *Tape[T]) RunningMax(x Tensor) Tensor {
	y := t.New(x.Rows(), x.Cols())
	t.assign(y.Row(0), x.Row(0))
	for i := 1; i < x.Rows(); i++ {
		t.write(y.Row(i), vector.Clamp, x.Row(i), y.Row(i-1), t.infinity)
	}
	return y
}
