package tensor

import "tidecast/models/vector"

// Piecewise returns offsets[k] + slopes[k]·x, where k is the number of knots below x. The knots
// are a rising column and get no gradient; offsets and slopes are columns with one cell more.
func (t *Tape[T]) Piecewise(x, knots, offsets, slopes Tensor) Tensor {
	input, edges, intercepts, gains := t.Compact(x), t.Compact(knots), t.Compact(offsets), t.Compact(slopes)
	y := t.result(x.Rows(), x.Cols(), x.learns() || offsets.learns() || slopes.learns())
	t.Direct(func() {
		vector.Piecewise(t.lanes, t.Values(y), t.Values(input), t.Values(edges), t.Values(intercepts), t.Values(gains))
	}, y, input, edges, intercepts, gains)
	if y.learns() {
		t.record(func() { t.piecewiseBackward(y.Gradient(), input, edges, intercepts, gains) })
	}
	return y
}

// Lookup returns values[k], where k is the number of knots below x.
func (t *Tape[T]) Lookup(x, knots, values Tensor) Tensor {
	return t.Piecewise(x.Detached(), knots, values, t.zero.Broadcast(values.Rows(), 1))
}

func (t *Tape[T]) piecewiseBackward(g, x, knots, offsets, slopes Tensor) {
	if x.learns() {
		t.accumulateProduct(x, g, t.Lookup(x, knots, slopes))
	}
	// beyond[k] is the sum of g, and of g·x, over pieces k and up. Runs of x that fit the nearest cache
	// meet all the knots in turn.
	const run = 128
	pieces, cells := offsets.Rows(), x.Rows()*x.Cols()
	x, g = x.Reshape(1, cells), g.Reshape(1, cells)
	lower := t.Stack(t.Neg(t.infinity), knots, t.infinity).Detached()
	beyond, sums := t.Compact(t.zero.Broadcast(pieces+1, 2)), t.New(pieces+1, 2)
	for from := 0; from < cells; from += run {
		used, n := t.used, min(run, cells-from)
		x, g := x.ColSpan(from, n), g.ColSpan(from, n)
		t.write(sums.Col(0), vector.SumIfGreater, x, lower, g)
		t.write(sums.Col(1), vector.SumIfGreater, x, lower, t.Mul(g, x))
		t.write(beyond, vector.Add, beyond, sums, sums)
		t.used = used
	}
	within := t.Sub(beyond.RowSpan(0, pieces), beyond.RowSpan(1, pieces))
	t.accumulate(offsets, within.Col(0))
	t.accumulate(slopes, within.Col(1))
}
