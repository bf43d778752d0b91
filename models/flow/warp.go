package flow

import "tidecast/models/tensor"

// Warp is a piecewise-linear map that leaves 0 in place. Being steep where a series has lingered
// and flat between, it turns one Gaussian peak into several.
type Warp[T tensor.Float] struct {
	tape *tensor.Tape[T]
	// Piece k is offsets[k] + slopes[k]·x, and meets the next at (knots[k], images[k]).
	knots, images, offsets, slopes, logSlopes tensor.Tensor
}

// NewWarp takes a column of rising knots and the log slope of each piece, the two outer ones included.
func NewWarp[T tensor.Float](t *tensor.Tape[T], knots, logSlopes tensor.Tensor) Warp[T] {
	n := knots.Rows()
	slopes := t.Exp(logSlopes)
	below, above := slopes.RowSpan(0, n), slopes.RowSpan(1, n)
	// Crossing a knot, away from 0, changes the offset by just enough to keep the map continuous.
	// Summing outwards from 0 keeps the pieces near it exact.
	jumps := t.Mul(t.Sub(below, above), knots)
	zero, one := t.Const(0), t.Const(1)
	passed := t.Join(one.Broadcast(1, n), zero.Broadcast(1, n)).Toeplitz(n + 1) // passed[k][j] is 1 if j < k
	offsets := t.MatMul(t.Sub(passed, t.IfGreater(zero, knots.T(), one)), jumps)
	return Warp[T]{t, knots, t.MulAdd(below, knots, offsets.RowSpan(0, n)), offsets, slopes, logSlopes}
}

// Forward returns the image of x.
func (w Warp[T]) Forward(x tensor.Tensor) tensor.Tensor {
	return w.tape.Piecewise(x, w.knots, w.offsets, w.slopes)
}

// LogSlope returns the log of Forward's slope at x.
func (w Warp[T]) LogSlope(x tensor.Tensor) tensor.Tensor {
	return w.tape.Lookup(x, w.knots, w.logSlopes)
}

// Inverse returns the value whose image is z.
func (w Warp[T]) Inverse(z tensor.Tensor) tensor.Tensor {
	t := w.tape
	runs := t.Div(t.Const(1), w.slopes)
	return t.Piecewise(z, w.images, t.Neg(t.Mul(w.offsets, runs)), runs)
}
