package tensor

import "tidecast/models/vector"

// product sets dst to plus + sign·a·b.
func (t *Tape[T]) product(dst, plus Tensor, sign T, a, b Tensor) {
	if a.cols != b.rows || a.rows != dst.rows || b.cols != dst.cols {
		panic("tensor: shapes do not fit a product")
	}
	shape, depth, to, start, left, right := t.shape(dst), a.Cols(), dst.view(), plus.spread(dst.rows, dst.cols), a.view(), b.view()
	if t.draft == nil {
		vector.Product(t.data, shape, depth, sign, to, start, left, right)
		return
	}
	t.Direct(func() { vector.Product(t.data, shape, depth, sign, to, start, left, right) }, dst, plus, a, b)
}

// MatMul returns the matrix product a·b in each lane. An input that learns must not repeat cells.
func (t *Tape[T]) MatMul(a, b Tensor) Tensor {
	y := t.result(a.Rows(), b.Cols(), a.learns() || b.learns())
	t.product(y, t.zero, 1, a, b)
	if y.learns() {
		t.record(func() {
			if a.learns() {
				t.product(a.Gradient(), a.Gradient(), 1, y.Gradient(), b.T())
			}
			if b.learns() {
				t.product(b.Gradient(), b.Gradient(), 1, a.T(), y.Gradient())
			}
		})
	}
	return y
}

// SumAcross returns the sum of each row, as a column.
func (t *Tape[T]) SumAcross(x Tensor) Tensor { return t.MatMul(x, t.one.Broadcast(x.Cols(), 1)) }

// SumDown returns the sum of each column, as a row.
func (t *Tape[T]) SumDown(x Tensor) Tensor { return t.MatMul(t.one.Broadcast(1, x.Rows()), x) }

// Sum returns the sum of all cells.
func (t *Tape[T]) Sum(x Tensor) Tensor { return t.SumDown(t.SumAcross(x)) }

// smallestPivot keeps a matrix that rounding has left indefinite from giving NaN.
const smallestPivot = 1e-12

// Cholesky returns the lower-triangular L with L·Lᵀ = a. It reads only a's lower triangle.
func (t *Tape[T]) Cholesky(a Tensor) Tensor {
	n := a.Rows()
	factor := t.result(n, n, a.learns())
	t.Direct(func() { clear(t.Values(factor)) }, factor)
	if !t.factorWithLAPACK(factor, a) {
		t.factorByColumns(factor, a)
	}
	if factor.learns() {
		// With Φ the lower triangle less half the diagonal, and S = L⁻ᵀ·Φ(Lᵀ·L̄)·L⁻¹: ā = Φ(S + Sᵀ).
		t.record(func() {
			s := t.halfLower(t.MatMul(factor.T(), factor.Gradient()))
			s = t.solveTransposed(factor, t.solveTransposed(factor, s).T())
			t.accumulate(a, t.halfLower(t.Add(s, s.T())))
		})
	}
	return factor
}

func (t *Tape[T]) factorByColumns(factor, a Tensor) {
	n := a.Rows()
	floor, pivot := t.Const(smallestPivot), t.New(1, 1)
	for j := range n {
		column := factor.Block(j, n-j, j, 1)
		t.product(column, a.Block(j, n-j, j, 1), -1, factor.Block(j, n-j, 0, j), factor.Block(j, 1, 0, j).T())
		top := column.Row(0)
		t.write(top, vector.Clamp, top, floor, t.infinity)
		t.write(pivot, vector.Sqrt, top, top, top)
		t.write(column, vector.Div, column, pivot, pivot)
	}
}

// halfLower zeroes x above its diagonal and halves the diagonal, in place.
func (t *Tape[T]) halfLower(x Tensor) Tensor {
	for i := 1; i < x.Rows(); i++ {
		t.assign(x.Block(i-1, 1, i, x.Cols()-i), t.zero)
	}
	half := t.Const(0.5)
	t.write(x.Diagonal(), vector.Mul, x.Diagonal(), half, half)
	return x
}

// Solve returns L⁻¹·b for a factor L that Cholesky returned.
func (t *Tape[T]) Solve(factor, b Tensor) Tensor {
	x := t.result(b.Rows(), b.Cols(), factor.learns() || b.learns())
	t.substitute(x, factor, b)
	if x.learns() {
		t.record(func() {
			g := t.solveTransposed(factor, x.Gradient())
			t.accumulate(b, g)
			if factor.learns() {
				// What this leaves above the diagonal never reaches the lower triangle of Lᵀ·L̄.
				t.product(factor.Gradient(), factor.Gradient(), -1, g, x.T())
			}
		})
	}
	return x
}

// solveTransposed returns L⁻ᵀ·b. An upper triangle, read backwards, is a lower one.
func (t *Tape[T]) solveTransposed(factor, b Tensor) Tensor {
	x := t.New(b.Rows(), b.Cols())
	t.substitute(x.Reversed(), factor.T().Reversed(), b.Reversed())
	return x
}

func (t *Tape[T]) substitute(x, lower, b Tensor) {
	for i := range x.Rows() {
		row, pivot := x.Row(i), lower.Block(i, 1, i, 1)
		t.product(row, b.Row(i), -1, lower.Block(i, 1, 0, i), x.RowSpan(0, i))
		t.write(row, vector.Div, row, pivot, pivot)
	}
}
