package network

import (
	"tidecast/models/kernel"
	"tidecast/models/tensor"
)

// Kernels are the choices beside the usual sum. "nkn" adds learnt products of the sum's terms, and
// "linear" leaves only the kernel on the deep features. Each of the others is one family at four lengths.
var Kernels = []string{"nkn", "rbf", "matern", "rq", "periodic", "spectral", "linear"}

const kernelTerms, kernelLengths, kernelProducts = 6, 4, 4

// lagKernel is the stationary part of a task's kernel: a weighted sum of terms, chosen by the trunk.
type lagKernel[T tensor.Float] struct {
	tape   *tensor.Tape[T]
	family string
	// shapes are periods or tail weights, for the families that have them. mixing is the NKN's first layer.
	weights, lengths, shapes, mixing tensor.Tensor
	correlation                      tensor.Tensor
}

func (p *Pass[T]) chooseKernel(state, roughness tensor.Tensor) lagKernel[T] {
	t := p.tape
	out := rowReader{Tensor: t.Linear(p.kernel, state)}
	k := lagKernel[T]{tape: t, family: p.Kernel, correlation: p.correlation}
	k.lengths = t.Exp(t.Clamp(t.Add(out.next(kernelLengths), t.Column(1, 4, 2.5, 3)), -2, 7))
	// The terms that explain single moves start at their size; the long memory is then a random walk.
	move := t.Mul(roughness, roughness)
	sizes := t.Stack(move, t.Mul(move, k.lengths.Row(1)), p.one, move, move, p.one)
	positive := func(x tensor.Tensor) tensor.Tensor { return t.Exp(t.Clamp(t.Affine(x, 2, -2), -12, 6)) }
	k.weights = t.Mul(positive(out.next(kernelTerms)), sizes)
	switch p.Kernel {
	case "nkn":
		mixing := positive(t.Linear(p.kernelNetwork, state)).Reshape(2*kernelProducts, kernelTerms)
		k.mixing, k.weights = t.Div(mixing, t.SumAcross(mixing)), t.Stack(k.weights, t.Mul(positive(out.next(kernelProducts)), move))
	case "rq", "periodic", "spectral":
		k.shapes = t.Exp(t.Clamp(out.next(kernelLengths), -3, 3))
	}
	return k
}

// byLag evaluates the kernel at a row of lags.
func (k *lagKernel[T]) byLag(lags tensor.Tensor) tensor.Tensor {
	t := k.tape
	turns := t.Div(lags, k.lengths)
	// The caps keep a faded term out of the subnormal numbers, which are slow.
	r, constants := t.Clamp(turns, 0, 25), t.Const(1).Broadcast(kernelTerms-kernelLengths, 1)
	var terms tensor.Tensor
	switch k.family {
	case "rbf":
		terms = t.Stack(kernel.RBF(t, t.Clamp(r, 0, 7)), constants)
	case "matern":
		terms = t.Stack(kernel.Matern52(t, r), constants)
	case "rq":
		terms = t.Stack(kernel.RationalQuadratic(t, turns, k.shapes), constants)
	case "periodic":
		terms = t.Stack(kernel.Periodic(t, turns, t.Shift(k.shapes, 0.3)), constants)
	case "spectral":
		terms = t.Stack(kernel.Spectral(t, t.Clamp(t.Mul(turns, k.shapes), 0, 7), turns), constants)
	case "linear":
		terms = t.Const(1).Broadcast(kernelTerms, lags.Cols())
	case "nkn":
		terms = k.usualTerms(lags, r)
		terms = t.Stack(terms, kernel.Products(t, kernel.Sums(t, k.mixing, terms)))
	default:
		terms = k.usualTerms(lags, r)
	}
	return kernel.Sums(t, k.weights.T(), terms)
}

// usualTerms are a short and a long memory, a smooth term, the window's own autocorrelation alone
// and fading, and a constant.
func (k *lagKernel[T]) usualTerms(lags, r tensor.Tensor) tensor.Tensor {
	t, own := k.tape, k.correlationAt(lags)
	return t.Stack(kernel.Matern12(t, r.RowSpan(0, 2)), kernel.Matern32(t, r.Row(2)), own, t.Mul(own, kernel.Matern12(t, r.Row(3))), t.Const(1))
}

func (k *lagKernel[T]) correlationAt(lags tensor.Tensor) tensor.Tensor {
	t := k.tape
	result := t.New(1, lags.Cols())
	correlation := k.correlation
	t.Direct(func() { lookUp(t.Values(result), t.Values(correlation), t.Values(lags), t.Lanes()) }, result, correlation, lags)
	return result
}

// lookUp reads each lane's own table of correlations, which is 1 at lag 0 and 0 past its end.
func lookUp[T tensor.Float](dst, table, wanted []T, lanes int) {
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
}
