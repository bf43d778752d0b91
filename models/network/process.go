package network

import (
	"tidecast/models/gp"
	"tidecast/models/kernel"
	"tidecast/models/tensor"
)

// jitter, as a share of the prior variance, keeps a float32 factorisation sound.
const jitter = 2e-5

// process is the conditioned Gaussian process. Its kernel is
//
//	k(i, j) = amplitudeᵢ·amplitudeⱼ·byLag(|i − j|) + deepᵢ·deepⱼ
//
// where byLag is a learnt sum of a short and a long memory, a smooth term, the window's own
// autocorrelation alone and fading, and a constant.
type process[T tensor.Float] struct {
	tape                          *tensor.Tape[T]
	weights, lengths, correlation tensor.Tensor
	// amplitude, deep and noise are those of the query points.
	amplitude, deep, noise tensor.Tensor
	prediction             gp.Prediction[T]
}

const (
	lagKernels = 6
	lagLengths = 4
)

func (p *Pass[T]) condition(state tensor.Tensor, observed observed, points points) (process[T], belief) {
	t, count := p.tape, p.in.count
	out := rowReader{Tensor: t.Linear(p.kernel, state)}
	lengths := t.Exp(t.Clamp(t.Add(out.next(lagLengths), t.Column(1, 4, 2.5, 3)), -2, 7))
	// The terms that explain single moves start at their size; the long memory is then a random walk.
	move := t.Mul(observed.roughness, observed.roughness)
	sizes := t.Stack(move, t.Mul(move, lengths.Row(1)), p.one, move, move, p.one)
	weights := t.Mul(t.Exp(t.Clamp(t.Affine(out.next(lagKernels), 2, -2), -12, 6)), sizes)
	g := process[T]{tape: t, weights: weights, lengths: lengths, correlation: p.correlation}

	prior := t.MulAdd(t.Mul(points.amplitude, points.amplitude), t.SumDown(weights), t.SumDown(t.Mul(points.deep, points.deep)))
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

func (g *process[T]) byLag(lags tensor.Tensor) tensor.Tensor {
	t := g.tape
	mark := t.Mark()
	// The cap keeps a faded term out of the subnormal numbers, which are slow.
	distances := t.Clamp(t.Div(lags, g.lengths), 0, 25)
	own := g.correlationAt(lags)
	terms := t.Stack(kernel.Matern12(t, distances.RowSpan(0, 2)), kernel.Matern32(t, distances.Row(2)),
		own, t.Mul(own, kernel.Matern12(t, distances.Row(3))), t.Const(1))
	return t.Keep(mark, t.MatMul(g.weights.T(), terms))
}

func (g *process[T]) correlationAt(lags tensor.Tensor) tensor.Tensor {
	t := g.tape
	result := t.New(1, lags.Cols())
	dst, table, wanted, lanes := t.Values(result), t.Values(g.correlation), t.Values(lags), t.Lanes()
	clear(dst)
	for cell := 0; cell < len(wanted); cell += lanes {
		for lane, lag := range wanted[cell:][:lanes] {
			if lag == 0 {
				dst[cell+lane] = 1
			} else if lag < correlationLags {
				dst[cell+lane] = table[int(lag)*lanes+lane]
			}
		}
	}
	return result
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
