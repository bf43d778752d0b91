package kernel

import "tidecast/models/tensor"

// Sums is the linear layer of a Neural Kernel Network. Its input has a row for each kernel and a
// column for each pair of points, or each lag. The weights have a row for each output and a column
// for each input. While none is negative, each output is a kernel too.
func Sums[T tensor.Float](t *tensor.Tape[T], weights, kernels tensor.Tensor) tensor.Tensor {
	return t.MatMul(weights, kernels)
}

// Products is the product layer: row j of its output is row 2j of its input times row 2j + 1.
func Products[T tensor.Float](t *tensor.Tape[T], kernels tensor.Tensor) tensor.Tensor {
	n := kernels.Cols()
	pairs := t.Compact(kernels).Reshape(kernels.Rows()/2, 2*n)
	return t.Mul(pairs.ColSpan(0, n), pairs.ColSpan(n, n))
}

// Layer is the parameters of Sums, with a column of constant kernels to add to its outputs.
type Layer struct{ Weights, Bias tensor.Tensor }

// Combine passes kernels through each layer in turn, with Products between one and the next.
func Combine[T tensor.Float](t *tensor.Tape[T], kernels tensor.Tensor, layers ...Layer) tensor.Tensor {
	for i, layer := range layers {
		if i > 0 {
			kernels = Products(t, kernels)
		}
		kernels = t.Add(Sums(t, layer.Weights, kernels), layer.Bias)
	}
	return kernels
}

// Network is the Neural Kernel Network (Sun et al., 2018). Its last layer has one output.
type Network[T tensor.Float] struct {
	Primitives []Kernel[T]
	Layers     []Layer
}

// Covariance implements Kernel.
func (k Network[T]) Covariance(t *tensor.Tape[T], a, b tensor.Tensor) tensor.Tensor {
	const usualPrimitives = 8 // So many fit on the stack.
	mark, rows := t.Mark(), make([]tensor.Tensor, 0, usualPrimitives)
	for _, primitive := range k.Primitives {
		rows = append(rows, primitive.Covariance(t, a, b).Reshape(1, a.Cols()*b.Cols()))
	}
	return t.Keep(mark, Combine(t, t.Stack(rows...), k.Layers...).Reshape(a.Cols(), b.Cols()))
}
