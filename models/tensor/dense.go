package tensor

import (
	"math"

	"tidecast/models/vector"
)

// Linear returns W·x + b.
func (t *Tape[T]) Linear(layer Layer, x Tensor) Tensor { return t.LinearPlus(layer, x, t.zero) }

// LinearPlus returns W·x + b + plus.
func (t *Tape[T]) LinearPlus(layer Layer, x, plus Tensor) Tensor {
	return t.dense(layer, x, plus, T(math.Inf(-1)))
}

// ReLU returns max(0, W·x + b).
func (t *Tape[T]) ReLU(layer Layer, x Tensor) Tensor { return t.ReLUPlus(layer, x, t.zero) }

// ReLUPlus returns max(0, W·x + b + plus).
func (t *Tape[T]) ReLUPlus(layer Layer, x, plus Tensor) Tensor { return t.dense(layer, x, plus, 0) }

func (t *Tape[T]) dense(layer Layer, x, plus Tensor, floor T) Tensor {
	w := layer.Weights
	if x.Rows() != w.Cols {
		panic("tensor: wrong number of inputs for " + w.Name)
	}
	input := x
	if x.cols > 1 && int(x.col) != t.lanes || x.rows > 1 && x.row == 0 {
		input = t.Compact(x)
	}
	y := t.result(w.Rows, x.Cols(), !w.Frozen || x.learns() || plus.learns())
	start := plus.Broadcast(y.Rows(), y.Cols())
	t.Direct(func() {
		vector.Dense(t.shape(y), w.Cols, floor, t.matrix(y), t.matrix(start), shared(w, t.weights), shared(layer.Bias, t.weights), t.matrix(input))
	}, y, start, input)
	if y.learns() {
		t.record(func() {
			g := y.Gradient()
			if floor == 0 {
				t.write(g, vector.IfGreater, y, t.zero, g)
			}
			t.accumulate(plus, g)
			t.denseBackward(layer, input, g)
		})
	}
	return y
}

func (t *Tape[T]) denseBackward(layer Layer, x, g Tensor) {
	w, noFloor := layer.Weights, T(math.Inf(-1))
	if x.learns() {
		transposed, dst := shared(w, t.weights), t.matrix(x.Gradient())
		transposed.View = transposed.Transposed()
		vector.Dense(t.shape(x), w.Rows, noFloor, dst, dst, transposed, t.noBias(), t.matrix(g))
	}
	if w.Frozen {
		return
	}
	t.gatherLanes(layer.Bias, t.SumAcross(g))

	// W̄ += g·xᵀ is the same kernel, with g in the place of the weights and the inputs in the lanes.
	samples, lanes := x.Cols()*t.lanes, w.Cols
	if lanes%vector.Lanes == 0 {
		lanes = vector.Lanes
	}
	turned := t.New(x.Rows(), x.Cols())
	vector.Transpose(t.Values(turned), t.data[x.at:], x.Rows(), samples, int(x.row))
	dst := vector.Matrix[T]{Data: t.gradients, View: vector.View{At: w.At, Row: w.Cols, Col: lanes}}
	vector.Dense(vector.Shape{Rows: w.Rows, Cols: w.Cols / lanes, Lanes: lanes}, samples, noFloor, dst, dst,
		vector.Matrix[T]{Data: t.data, View: vector.View{At: int(g.at), Row: samples, Col: 1}}, t.noBias(),
		vector.Matrix[T]{Data: t.data, View: vector.View{At: int(turned.at), Row: w.Cols, Col: lanes}})
}

func (t *Tape[T]) shape(x Tensor) vector.Shape {
	return vector.Shape{Rows: x.Rows(), Cols: x.Cols(), Lanes: t.lanes}
}

func (t *Tape[T]) matrix(x Tensor) vector.Matrix[T] {
	return vector.Matrix[T]{Data: t.data, View: x.view()}
}

func (t *Tape[T]) noBias() vector.Matrix[T] {
	return vector.Matrix[T]{Data: t.data, View: vector.View{At: int(t.zero.at)}}
}

func shared[T Float](w *Weight, all []T) vector.Matrix[T] {
	return vector.Matrix[T]{Data: all, View: vector.View{At: w.At, Row: w.Cols, Col: 1}}
}
