package kernel

import (
	"math"

	"tidecast/models/tensor"
)

// Profile gives a stationary kernel's correlation, cell by cell, at distances r ≥ 0 that are
// measured in lengthscales. It is 1 at r = 0.
type Profile[T tensor.Float] func(t *tensor.Tape[T], r tensor.Tensor) tensor.Tensor

// RBF is the Profile exp(−r²/2), of infinitely smooth functions.
func RBF[T tensor.Float](t *tensor.Tape[T], r tensor.Tensor) tensor.Tensor {
	return t.Exp(t.Scale(t.Mul(r, r), -0.5))
}

// Matern12 is the Profile exp(−r), of a random walk that reverts to its mean.
func Matern12[T tensor.Float](t *tensor.Tape[T], r tensor.Tensor) tensor.Tensor {
	return t.Exp(t.Neg(r))
}

// Matern32 is the Profile (1 + s)·exp(−s) with s = √3·r, of functions with one derivative.
func Matern32[T tensor.Float](t *tensor.Tape[T], r tensor.Tensor) tensor.Tensor {
	s := t.Scale(r, T(math.Sqrt(3)))
	return t.Mul(t.Shift(s, 1), Matern12(t, s))
}

// Matern52 is the Profile (1 + s + s²/3)·exp(−s) with s = √5·r, of functions with two derivatives.
func Matern52[T tensor.Float](t *tensor.Tape[T], r tensor.Tensor) tensor.Tensor {
	s := t.Scale(r, T(math.Sqrt(5)))
	return t.Mul(t.MulAdd(s, t.Affine(s, 1.0/3, 1), t.Const(1)), Matern12(t, s))
}

// RationalQuadratic is (1 + r²/2α)^−α, a blend of RBFs whose lengthscales differ the more, the
// smaller α is.
func RationalQuadratic[T tensor.Float](t *tensor.Tape[T], r, alpha tensor.Tensor) tensor.Tensor {
	base := t.MulAdd(t.Mul(r, r), t.Div(t.Const(0.5), alpha), t.Const(1))
	return t.Exp(t.Mul(t.Log(base), t.Neg(alpha)))
}

// Periodic is exp(−2·sin²(π·turns)/ℓ²) at a lag of so many periods. The smaller the lengthscale ℓ,
// the more detail a period holds.
func Periodic[T tensor.Float](t *tensor.Tape[T], turns, lengthscale tensor.Tensor) tensor.Tensor {
	return t.Exp(t.Div(t.Shift(t.Wave(turns, t.Const(0)), -1), t.Mul(lengthscale, lengthscale)))
}

// Spectral is exp(−r²/2)·cos(2π·turns), one component of a spectral mixture on a line: an
// oscillation that loses its phase over a lengthscale.
func Spectral[T tensor.Float](t *tensor.Tape[T], r, turns tensor.Tensor) tensor.Tensor {
	return t.Mul(RBF(t, r), t.Wave(turns, t.Const(0)))
}
