// Package gp is exact Gaussian process regression on the tensor tape, one problem in each lane.
// It knows nothing of kernels: callers hand it covariances.
package gp

import (
	"math"

	"tidecast/models/tensor"
)

// Posterior is a zero-mean process conditioned on n observations.
type Posterior[T tensor.Float] struct {
	tape *tensor.Tape[T]
	// factor is L, with L·Lᵀ the observations' covariance, and whitened is L⁻¹·y.
	factor, residuals, whitened tensor.Tensor
}

// Condition takes the n × n covariance of the observations, noise included, and their values less
// the prior mean, as a column.
func Condition[T tensor.Float](t *tensor.Tape[T], covariance, residuals tensor.Tensor) Posterior[T] {
	factor := t.Cholesky(covariance)
	return Posterior[T]{t, factor, residuals, t.Solve(factor, residuals)}
}

// LogLikelihood returns the log density of the observations: −½·|L⁻¹y|² − Σ log Lᵢᵢ − (n/2)·log 2π.
func (p Posterior[T]) LogLikelihood() tensor.Tensor {
	t := p.tape
	return t.SumDown(t.Sub(StandardLogDensity(t, p.whitened), t.Log(p.factor.Diagonal())))
}

// Sensitivity returns the gradient of LogLikelihood with respect to the covariance A: ½·(ααᵀ − A⁻¹)
// with α = A⁻¹y. For a large problem it costs far less than the way back through the factorisation.
func (p Posterior[T]) Sensitivity() tensor.Tensor {
	t := p.tape
	inverse := t.Inverse(p.factor)
	alpha := t.MatMul(inverse, p.residuals)
	return t.Scale(t.Sub(t.Mul(alpha, alpha.T()), inverse), 0.5)
}

// StandardLogDensity returns the log density of the standard normal distribution at z.
func StandardLogDensity[T tensor.Float](t *tensor.Tape[T], z tensor.Tensor) tensor.Tensor {
	return t.Affine(t.Mul(z, z), -0.5, T(-math.Log(2*math.Pi)/2))
}

// Prediction is a posterior at q query points.
type Prediction[T tensor.Float] struct {
	tape *tensor.Tape[T]
	// Mean is a row, to be added to the prior mean.
	Mean tensor.Tensor
	// projected is L⁻¹ times the cross-covariance.
	projected tensor.Tensor
}

// Predict takes the n × q covariance between the observations and the query points.
func (p Posterior[T]) Predict(cross tensor.Tensor) Prediction[T] {
	projected := p.tape.Solve(p.factor, cross)
	return Prediction[T]{p.tape, p.tape.MatMul(p.whitened.T(), projected), projected}
}

// Variance returns what the observations leave of the query points' prior variances, a row.
func (p Prediction[T]) Variance(prior tensor.Tensor) tensor.Tensor {
	t := p.tape
	return t.AtLeast(t.Sub(prior, t.DotDown(p.projected, p.projected)), 0)
}

// Covariance returns what the observations leave of the query points' q × q prior covariance.
func (p Prediction[T]) Covariance(prior tensor.Tensor) tensor.Tensor {
	return p.tape.Sub(prior, p.tape.MatMul(p.projected.T(), p.projected))
}
