// Package kernel holds covariance functions on the tensor tape, and the Neural Kernel Network that
// learns their sums and products.
//
// It has two levels. Profiles and the network's layers work cell by cell on distances that the
// caller has measured, such as the lags of a series. A Kernel measures them itself, between points.
//
// Parameters are tensors, so they may be weights, the outputs of a network, or different in each
// lane. The caller keeps them positive. A parameter "for each dimension" is a column, or a single
// cell that serves for all.
package kernel

import (
	"math"

	"tidecast/models/tensor"
)

// Kernel is a positive semi-definite function of two points.
type Kernel[T tensor.Float] interface {
	// Covariance takes n and m points, as columns, and returns their n × m covariances.
	Covariance(t *tensor.Tape[T], a, b tensor.Tensor) tensor.Tensor
}

// Stationary is Variance·Profile(r), with a lengthscale for each dimension.
type Stationary[T tensor.Float] struct {
	Profile                Profile[T]
	Variance, Lengthscales tensor.Tensor
}

// Covariance implements Kernel.
func (k Stationary[T]) Covariance(t *tensor.Tape[T], a, b tensor.Tensor) tensor.Tensor {
	return t.Mul(k.Profile(t, distances(t, a, b, k.Lengthscales)), k.Variance)
}

// Rational is Variance·RationalQuadratic(r, Alpha), with a lengthscale for each dimension.
type Rational[T tensor.Float] struct {
	Variance, Lengthscales, Alpha tensor.Tensor
}

// Covariance implements Kernel.
func (k Rational[T]) Covariance(t *tensor.Tape[T], a, b tensor.Tensor) tensor.Tensor {
	return t.Mul(RationalQuadratic(t, distances(t, a, b, k.Lengthscales), k.Alpha), k.Variance)
}

func distances[T tensor.Float](t *tensor.Tape[T], a, b, lengthscales tensor.Tensor) tensor.Tensor {
	return t.Distances(t.Div(a, lengthscales), t.Div(b, lengthscales))
}

// Seasonal is Variance times the product of Periodic over the dimensions.
type Seasonal[T tensor.Float] struct {
	Variance, Lengthscale, Period tensor.Tensor
}

// Covariance implements Kernel.
func (k Seasonal[T]) Covariance(t *tensor.Tape[T], a, b tensor.Tensor) tensor.Tensor {
	product := k.Variance
	for d := range a.Rows() {
		turns := t.Div(t.Sub(a.Row(d).T(), b.Row(d)), k.Period)
		product = t.Mul(product, Periodic(t, turns, k.Lengthscale))
	}
	return product
}

// Linear is Σ v·x·x′ over the dimensions, with a variance v for each.
type Linear[T tensor.Float] struct {
	Variances tensor.Tensor
}

// Covariance implements Kernel.
func (k Linear[T]) Covariance(t *tensor.Tape[T], a, b tensor.Tensor) tensor.Tensor {
	return t.MatMul(t.Mul(a, k.Variances).T(), b)
}

// NNLinear is ψ(x)·ψ(x′), where ψ is two layers with a ReLU between them (Sendera et al., 2021).
type NNLinear[T tensor.Float] struct {
	Hidden, Output tensor.Layer
}

// Covariance implements Kernel.
func (k NNLinear[T]) Covariance(t *tensor.Tape[T], a, b tensor.Tensor) tensor.Tensor {
	return t.MatMul(t.Linear(k.Output, t.ReLU(k.Hidden, a)).T(), t.Linear(k.Output, t.ReLU(k.Hidden, b)))
}

// SpectralMixture is the sum over components of w·Π exp(−2π²τ²s²)·cos(2πτμ), where the product is
// over the dimensions of τ = x − x′ (Wilson and Adams, 2013).
type SpectralMixture[T tensor.Float] struct {
	// Each has a row for each component. Means μ and Scales s, in turns, have a column for each dimension.
	Weights, Means, Scales tensor.Tensor
}

// Covariance implements Kernel.
func (k SpectralMixture[T]) Covariance(t *tensor.Tape[T], a, b tensor.Tensor) tensor.Tensor {
	start, sum := t.Mark(), t.Const(0)
	for q := range k.Weights.Rows() {
		rates, means := t.Scale(k.Scales.Row(q).T(), 2*math.Pi), k.Means.Row(q).T()
		turns, phases := t.Mul(a, means).T(), t.Mul(b, means)
		mark := t.Mark()
		product := RBF(t, t.Distances(t.Mul(a, rates), t.Mul(b, rates)))
		for d := range a.Rows() {
			product = t.Keep(mark, t.Mul(product, t.Wave(turns.Col(d), phases.Row(d))))
		}
		sum = t.Keep(start, t.MulAdd(product, k.Weights.Row(q), sum))
	}
	return sum
}
