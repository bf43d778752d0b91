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
	gaps := t.New(r.Rows(), r.Cols())
	clear(t.Values(r))
	for d := range a.Rows() {
		t.write(gaps, vector.Sub, a.Row(d).T(), b.Row(d), gaps)
		t.write(r, vector.MulAdd, gaps, gaps, r)
	}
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

// distancesBackward adds Σⱼ pullᵢⱼ·(aᵢ − bⱼ) to the gradient of each column aᵢ.
func (t *Tape[T]) distancesBackward(a, b, pull Tensor) {
	if a.learns() {
		t.accumulate(a, t.Sub(t.Mul(a, t.SumAcross(pull).T()), t.MatMul(b, pull.T())))
	}
}
