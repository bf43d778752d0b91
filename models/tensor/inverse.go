package tensor

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// Inverse returns (L·Lᵀ)⁻¹ for a factor L that Cholesky returned.
func (t *Tape[T]) Inverse(factor Tensor) Tensor {
	n := factor.Rows()
	if !factor.learns() && t.suitsLAPACK(n) {
		inverse := t.New(n, n)
		t.assign(inverse, factor.T())
		upper := t.upper(inverse)
		lapack64.Potri(blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: n, Stride: n, Data: upper.Data})
		for i := 1; i < n; i++ {
			t.assign(inverse.Block(i, 1, 0, i), inverse.Block(0, i, i, 1).T())
		}
		return inverse
	}
	root := t.Solve(factor, t.AddDiagonal(t.zero.Broadcast(n, n), t.one))
	return t.MatMul(root.T(), root)
}

// suitsLAPACK reports whether an n × n matrix is better left to LAPACK's blocked algorithms.
func (t *Tape[T]) suitsLAPACK(n int) bool {
	if t.lanes != 1 || n < 32 {
		return false
	}
	_, double := any(T(0)).(float64)
	return double
}

// upper describes a whole tensor to LAPACK. gonum is fastest on upper triangles.
func (t *Tape[T]) upper(x Tensor) blas64.Symmetric {
	return blas64.Symmetric{Uplo: blas.Upper, N: x.Rows(), Stride: x.Rows(), Data: any(t.Values(x)).([]float64)}
}

// factorWithLAPACK fills in a zeroed Cholesky factor, unless a does not suit or is indefinite.
func (t *Tape[T]) factorWithLAPACK(factor, a Tensor) bool {
	n := a.Rows()
	if !t.suitsLAPACK(n) {
		return false
	}
	used, turned := t.used, t.New(n, n)
	t.assign(turned, a.T())
	_, definite := lapack64.Potrf(t.upper(turned))
	for i := 0; definite && i < n; i++ {
		t.assign(factor.Block(i, 1, 0, i+1), turned.Block(0, i+1, i, 1).T())
	}
	t.used = used
	return definite
}
