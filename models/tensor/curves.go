package tensor

import "tidecast/models/vector"

// Tanh returns tanh x.
func (t *Tape[T]) Tanh(x Tensor) Tensor { return t.apply(vector.Tanh, x, x, x) }

// TanhSlope returns 1 − y², the slope of tanh where its value is y.
func (t *Tape[T]) TanhSlope(y Tensor) Tensor { return t.MulAdd(t.Neg(y), y, t.one) }

// Sigmoid returns 1 / (1 + e⁻ˣ).
func (t *Tape[T]) Sigmoid(x Tensor) Tensor { return t.Affine(t.Tanh(t.Scale(x, 0.5)), 0.5, 0.5) }

// Wave returns cos 2π(x − phase). Counting in turns keeps large arguments exact.
func (t *Tape[T]) Wave(x, phase Tensor) Tensor { return t.apply(vector.Wave, x, phase, phase) }
