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

	within := g.bySymmetricLag(support)
	prior := t.MulAdd(t.Mul(points.amplitude, points.amplitude), within.Col(support-1), t.DotDown(points.deep, points.deep))
	noise := t.MulAdd(prior, t.Const(jitter), t.Shift(points.noise, 1e-8))
	g.amplitude, g.deep, g.noise = last(points.amplitude, count), last(points.deep, count), last(noise, count)

	// A masked slot becomes a row of the identity, which tells the posterior nothing.
	present := p.in.supportPresent()
	amplitude, deep := t.Mul(points.amplitude.ColSpan(0, support), present), t.Mul(points.deep.ColSpan(0, support), present)
	gram := g.covariance(within, amplitude, deep, amplitude, deep)
	diagonal := t.MulAdd(noise.ColSpan(0, support), present, t.Sub(p.one, present))
	residuals := t.Mul(t.Sub(observed.values, points.mean.ColSpan(0, support)), present)
	posterior := gp.Condition(t, t.AddDiagonal(gram, diagonal.T()), residuals.T())

	crossLags := t.Add(p.in.ahead.Col(0), t.Range(0, support+count-1))
	g.prediction = posterior.Predict(g.covariance(g.byLag(crossLags), amplitude, deep, g.amplitude, g.deep))
	return g, belief{
		mean:      t.Add(g.prediction.Mean, last(points.mean, count)),
		deviation: t.Sqrt(t.Add(g.prediction.Variance(last(prior, count)), g.noise)),
	}
}

// bySymmetricLag evaluates the lag kernel at n−1, …, 1, 0, 1, …, n−1.
func (g *process[T]) bySymmetricLag(n int) tensor.Tensor {
	half := g.byLag(g.tape.Range(0, n))
	return g.tape.Join(half.Reversed(), later(half))
}

// covariance is the kernel between two runs of consecutive slots, given the lag kernel along its
// diagonals from the bottom left to the top right.
func (g *process[T]) covariance(diagonals, rowAmplitude, rowDeep, colAmplitude, colDeep tensor.Tensor) tensor.Tensor {
	t := g.tape
	stationary := t.Mul(diagonals.Toeplitz(rowAmplitude.Cols()), rowAmplitude.T())
	return t.MulAdd(stationary, colAmplitude, t.MatMul(rowDeep.T(), colDeep))
}

// queryCorrelation is the posterior correlation of the query points' readings.
func (g *process[T]) queryCorrelation() tensor.Tensor {
	t := g.tape
	prior := g.covariance(g.bySymmetricLag(g.noise.Cols()), g.amplitude, g.deep, g.amplitude, g.deep)
	covariance := t.AddDiagonal(g.prediction.Covariance(prior), g.noise.T())
	deviation := t.Sqrt(t.AtLeast(covariance.Diagonal(), 1e-9))
	return t.Div(t.Div(covariance, deviation), deviation.T())
}
