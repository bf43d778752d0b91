package flow

import "tidecast/models/tensor"

// Stretch returns sinh(weight·u) / weight, which leaves the middle of a Gaussian alone and gives
// it tails like a log-normal's.
func Stretch[T tensor.Float](t *tensor.Tape[T], u, weight tensor.Tensor) tensor.Tensor {
	grown := t.Exp(t.Mul(u, weight))
	return t.Div(t.Sub(grown, t.Div(t.Const(1), grown)), t.Scale(weight, 2))
}

// Unstretch inverts Stretch, and returns the log of that inverse's slope.
func Unstretch[T tensor.Float](t *tensor.Tape[T], x, weight tensor.Tensor) (u, logSlope tensor.Tensor) {
	scaled := t.Mul(x, weight)
	return t.Div(t.Asinh(scaled), weight), t.Scale(t.Log(t.MulAdd(scaled, scaled, t.Const(1))), -0.5)
}
