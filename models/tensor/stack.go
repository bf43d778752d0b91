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
