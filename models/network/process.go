package network

import (
	"tidecast/models/gp"
	"tidecast/models/tensor"
)

// jitter, as a share of the prior variance, keeps a float32 factorisation sound.
const jitter = 2e-5

// process is the conditioned Gaussian process. Its kernel is
//
//	k(i, j) = amplitudeᵢ·amplitudeⱼ·byLag(|i − j|) + deepᵢ·deepⱼ
type process[T tensor.Float] struct {
	lagKernel[T]
	// amplitude, deep and noise are those of the query points.
	amplitude, deep, noise tensor.Tensor
	prediction             gp.Prediction[T]
}

func (p *Pass[T]) condition(state tensor.Tensor, observed observed, points points) (process[T], belief) {
	t, count := p.tape, p.in.count
	g := process[T]{lagKernel: p.chooseKernel(state, observed.roughness)}

	prior := t.MulAdd(t.Mul(points.amplitude, points.amplitude), g.byLag(p.zero), t.SumDown(t.Mul(points.deep, points.deep)))
	noise := t.MulAdd(prior, t.Const(jitter), t.Shift(points.noise, 1e-8))
	g.amplitude, g.deep, g.noise = last(points.amplitude, count), last(points.deep, count), last(noise, count)

	// A masked slot becomes a row of the identity, which tells the posterior nothing.
	present := p.in.supportPresent()
	amplitude, deep := t.Mul(points.amplitude.ColSpan(0, support), present), t.Mul(points.deep.ColSpan(0, support), present)
	gram := g.covariance(symmetricLags(t, support), amplitude, deep, amplitude, deep)
	diagonal := t.MulAdd(noise.ColSpan(0, support), present, t.Sub(p.one, present))
	residuals := t.Mul(t.Sub(observed.values, points.mean.ColSpan(0, support)), present)
	posterior := gp.Condition(t, t.AddDiagonal(gram, diagonal.T()), residuals.T())

	crossLags := t.Add(p.in.ahead.Col(0), t.Range(0, support+count-1))
	g.prediction = posterior.Predict(g.covariance(crossLags, amplitude, deep, g.amplitude, g.deep))
	return g, belief{
		mean:      t.Add(g.prediction.Mean, last(points.mean, count)),
		deviation: t.Sqrt(t.Add(g.prediction.Variance(last(prior, count)), g.noise)),
	}
}

// symmetricLags is the row n−1, …, 1, 0, 1, …, n−1.
func symmetricLags[T tensor.Float](t *tensor.Tape[T], n int) tensor.Tensor {
	return t.Abs(t.Range(T(1-n), 2*n-1))
}

// covariance is the kernel between two runs of consecutive slots, given the lags along its
// diagonals from the bottom left to the top right.
func (g *process[T]) covariance(lags, rowAmplitude, rowDeep, colAmplitude, colDeep tensor.Tensor) tensor.Tensor {
	t := g.tape
	mark := t.Mark()
	stationary := t.Mul(g.byLag(lags).Toeplitz(rowAmplitude.Cols()), rowAmplitude.T())
	return t.Keep(mark, t.MulAdd(stationary, colAmplitude, t.MatMul(rowDeep.T(), colDeep)))
}

// queryCorrelation is the posterior correlation of the query points' readings.
func (g *process[T]) queryCorrelation() tensor.Tensor {
	t := g.tape
	mark := t.Mark()
	prior := g.covariance(symmetricLags(t, g.noise.Cols()), g.amplitude, g.deep, g.amplitude, g.deep)
	covariance := t.AddDiagonal(g.prediction.Covariance(prior), g.noise.T())
	deviation := t.Sqrt(t.AtLeast(covariance.Diagonal(), 1e-9))
	return t.Keep(mark, t.Div(t.Div(covariance, deviation), deviation.T()))
}
