package tensor

import "tidecast/models/vector"

// Distances returns the Euclidean distance from each column of a to each column of b, with a row
// for each of a's. Where two columns coincide, the gradient is 0.
func (t *Tape[T]) Distances(a, b Tensor) Tensor {
	if a.rows != b.rows {
		panic("tensor: points of different dimensions")
	}
	r := t.result(a.Cols(), b.Cols(), a.learns() || b.learns())
	used := t.used
	clear(t.Values(r))
	t.addSquaredGaps(r, a.Detached(), b.Detached())
	t.write(r, vector.Sqrt, r, r, r)
	t.used = used
	if r.learns() {
		t.record(func() {
			pull := t.IfGreater(r, t.zero, t.Div(r.Gradient(), r))
			t.distancesBackward(a, b, pull)
			t.distancesBackward(b, a, pull.T())
		})
	}
	return r
}

func (t *Tape[T]) addSquaredGaps(sums, a, b Tensor) {
	if t.lanes == 1 {
		a, b = t.Compact(a), t.Compact(b)
		vector.AddSquaredGaps(t.Values(sums), t.Values(a), t.Values(b), a.Cols(), b.Cols())
		return
	}
	gaps := t.New(sums.Rows(), sums.Cols())
	for d := range a.Rows() {
		t.write(gaps, vector.Sub, a.Row(d).T(), b.Row(d), gaps)
		t.write(sums, vector.MulAdd, gaps, gaps, sums)
	}
}

// distancesBackward adds Σⱼ pullᵢⱼ·(aᵢ − bⱼ) to the gradient of each column aᵢ.
func (t *Tape[T]) distancesBackward(a, b, pull Tensor) {
	if a.learns() {
		t.accumulate(a, t.Sub(t.Mul(a, t.SumAcross(pull).T()), t.MatMul(b, pull.T())))
	}
}
