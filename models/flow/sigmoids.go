package flow

import "tidecast/models/tensor"

// Sigmoids is the field g(u) = Σₖ Heights[k]·softsign(Slopes[k]·u + Shifts[k]). Each term pushes
// values away from its centre, or draws them in. Each tensor has a row for each term, and a column
// for each column of u or one for all.
type Sigmoids[T tensor.Float] struct {
	Heights, Slopes, Shifts tensor.Tensor
}

// Velocity implements Field.
func (f Sigmoids[T]) Velocity(t *tensor.Tape[T], u tensor.Tensor, _ T, withSlope bool) (g, slope tensor.Tensor) {
	mark := t.Mark()
	g = t.Const(0)
	slope = g
	for k := range f.Heights.Rows() {
		s := t.Softsign(t.MulAdd(u, f.Slopes.Row(k), f.Shifts.Row(k)))
		g = t.MulAdd(s, f.Heights.Row(k), g)
		if withSlope {
			// softsign′ = (1 − s²)^(3/2)
			rest := t.AtLeast(t.Affine(t.Mul(s, s), -1, 1), 1e-12)
			slope = t.MulAdd(t.Mul(rest, t.Sqrt(rest)), t.Mul(f.Heights.Row(k), f.Slopes.Row(k)), slope)
		}
	}
	if !withSlope {
		g = t.Keep(mark, g)
	}
	return g, slope
}

// Cols returns the field for some of the columns.
func (f Sigmoids[T]) Cols(first, count int) Sigmoids[T] {
	return Sigmoids[T]{f.Heights.ColSpan(first, count), f.Slopes.ColSpan(first, count), f.Shifts.ColSpan(first, count)}
}
