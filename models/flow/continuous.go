// Package flow holds strictly rising maps of single values, on the tensor tape. Each gives its
// inverse, for quantiles, and its log slope, for densities.
package flow

import "tidecast/models/tensor"

// Field is the right-hand side g of a continuous flow du/dt = g(u, t).
type Field[T tensor.Float] interface {
	// Velocity returns g and, only if withSlope is set, ∂g/∂u.
	Velocity(t *tensor.Tape[T], u tensor.Tensor, time T, withSlope bool) (g, slope tensor.Tensor)
}

// Span is a stretch of time cut into equal steps of the classical Runge–Kutta method.
type Span[T tensor.Float] struct {
	From, To T
	Steps    int
}

// Reversed is the span that undoes s.
func (s Span[T]) Reversed() Span[T] { return Span[T]{s.To, s.From, s.Steps} }

// The four stages of a step: how far into it each looks, and its weight in the result.
var (
	stageOffsets = [...]float64{0, 0.5, 0.5, 1}
	stageWeights = [...]float64{1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6}
)

// Carry returns where the field takes u over the span.
func Carry[T tensor.Float, F Field[T]](t *tensor.Tape[T], field F, span Span[T], u tensor.Tensor) tensor.Tensor {
	end, _ := integrate(t, field, span, u, false)
	return end
}

// CarryDensity is Carry that also returns the log of the map's slope, ∫ ∂g/∂u dt.
func CarryDensity[T tensor.Float, F Field[T]](t *tensor.Tape[T], field F, span Span[T], u tensor.Tensor) (end, logSlope tensor.Tensor) {
	return integrate(t, field, span, u, true)
}

func integrate[T tensor.Float, F Field[T]](t *tensor.Tape[T], field F, span Span[T], u tensor.Tensor, withSlope bool) (end, logSlope tensor.Tensor) {
	h := (span.To - span.From) / T(span.Steps)
	logSlope = t.Const(0)
	for step := range span.Steps {
		mark, start := t.Mark(), u
		var g, slope tensor.Tensor
		for stage, offset := range stageOffsets {
			probe := start
			if stage > 0 {
				probe = t.MulAdd(g, t.Const(h*T(offset)), start)
			}
			g, slope = field.Velocity(t, probe, span.From+h*(T(step)+T(offset)), withSlope)
			weight := t.Const(h * T(stageWeights[stage]))
			u = t.MulAdd(g, weight, u)
			if withSlope {
				logSlope = t.MulAdd(slope, weight, logSlope)
			}
		}
		if !withSlope {
			u = t.Keep(mark, u)
		}
	}
	return u, logSlope
}
