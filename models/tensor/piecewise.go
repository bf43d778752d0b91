package tensor

import "tidecast/models/vector"

// Piecewise returns offsets[k] + slopes[k]·x, where k is the number of knots below x. The knots
// are a rising column and get no gradient; offsets and slopes are columns with one cell more.
func (t *Tape[T]) Piecewise(x, knots, offsets, slopes Tensor) Tensor {
	input, edges, intercepts, gains := t.Compact(x), t.Compact(knots), t.Compact(offsets), t.Compact(slopes)
	y := t.result(x.Rows(), x.Cols(), x.learns() || offsets.learns() || slopes.learns())
	vector.Piecewise(t.lanes, t.Values(y), t.Values(input), t.Values(edges), t.Values(intercepts), t.Values(gains))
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
	// beyond[k] is the sum of g, and of g·x, over pieces k and up. Cells are summed a row of x at a
	// time, which gives the kernel independent sums to work on.
	pieces := offsets.Rows()
	beyond := t.New(pieces+1, 2)
	t.assign(beyond.Row(pieces), t.zero)
	moment := t.Mul(g, x)
	for k := range pieces {
		used := t.used
		for j, terms := range [...]Tensor{g, moment} {
			if k > 0 {
				terms = t.IfGreater(x, knots.Row(k-1), terms)
			}
			t.assign(beyond.Block(k, 1, j, 1), t.Sum(terms))
		}
		t.used = used
	}
	within := t.Sub(beyond.RowSpan(0, pieces), beyond.RowSpan(1, pieces))
	t.accumulate(offsets, within.Col(0))
	t.accumulate(slopes, within.Col(1))
}
