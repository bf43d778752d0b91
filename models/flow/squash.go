package flow

import (
	"fmt"
	"math"
	"slices"

	"tidecast/models/tensor"
)

// Conditional is the flow of the NGGP paper (Sendera et al., 2021): continuous flows in sequence,
// each a Squash field that reads a context for each value.
type Conditional[T tensor.Float] struct {
	Blocks [][3]SquashLayer
}

// SquashLayer is the weights of a concat-squash layer. With e the time above the context, it maps
// a to (W·a + B) ⊙ sigmoid(GateW·e + GateB) + ShiftW·e.
type SquashLayer struct{ W, B, GateW, GateB, ShiftW *tensor.Weight }

// NewConditional makes room for blocks whose layers have 1, hidden, hidden and 1 rows.
func NewConditional[T tensor.Float](layout *tensor.Layout, blocks, hidden, contextRows int) Conditional[T] {
	c := Conditional[T]{make([][3]SquashLayer, blocks)}
	widths := [...]int{1, hidden, hidden, 1}
	for block := range blocks {
		for i, outputs := range widths[1:] {
			name := fmt.Sprintf("flow.%d.%d", block, i)
			main, gate := layout.Layer(name, widths[i], outputs, 1), layout.Layer(name+".gate", 1+contextRows, outputs, 1)
			shift := layout.Add(name+".shift.weight", outputs, 1+contextRows, tensor.Uniform(1/math.Sqrt(float64(1+contextRows))))
			c.Blocks[block][i] = SquashLayer{main.Weights, main.Bias, gate.Weights, gate.Bias, shift}
		}
	}
	return c
}

// Forward carries a row of values over the span of each block, and returns the log of that map's
// slope too. The context has a column for each value, or one for all.
func (c Conditional[T]) Forward(t *tensor.Tape[T], span Adaptive[T], y, context tensor.Tensor) (z, logSlope tensor.Tensor) {
	z, logSlope = y, t.Const(0)
	for block := range c.Blocks {
		var gained tensor.Tensor
		z, gained = span.CarryDensity(t, c.Field(t, block, context), z)
		logSlope = t.Add(logSlope, gained)
	}
	return z, logSlope
}

// Inverse undoes Forward over the same span.
func (c Conditional[T]) Inverse(t *tensor.Tape[T], span Adaptive[T], z, context tensor.Tensor) tensor.Tensor {
	for block := range slices.Backward(c.Blocks) {
		z = span.Reversed().Carry(t, c.Field(t, block, context), z)
	}
	return z
}

// Field returns one block's field in a context.
func (c Conditional[T]) Field(t *tensor.Tape[T], block int, context tensor.Tensor) Squash[T] {
	var field Squash[T]
	for i, layer := range c.Blocks[block] {
		gate, shift := t.Weight(layer.GateW), t.Weight(layer.ShiftW)
		field.layers[i] = conditionedLayer{
			weights: t.Weight(layer.W), bias: t.Weight(layer.B),
			gateRate: gate.Col(0), gate: t.Add(t.MatMul(gate.ColSpan(1, context.Rows()), context), t.Weight(layer.GateB)),
			shiftRate: shift.Col(0), shift: t.MatMul(shift.ColSpan(1, context.Rows()), context),
		}
	}
	return field
}

// Squash is a Field of three concat-squash layers, with tanh between them.
type Squash[T tensor.Float] struct{ layers [3]conditionedLayer }

// conditionedLayer has read its context, which leaves the gate's input and the shift linear in time.
type conditionedLayer struct{ weights, bias, gate, gateRate, shift, shiftRate tensor.Tensor }

// Velocity implements Field. The slope is exact: it is carried through the layers beside the value.
func (f Squash[T]) Velocity(t *tensor.Tape[T], u tensor.Tensor, time T, withSlope bool) (g, slope tensor.Tensor) {
	mark, now := t.Mark(), t.Const(time)
	g, slope = u, t.Const(1)
	for i, layer := range f.layers {
		if i > 0 {
			g = t.Tanh(g)
		}
		gate := t.Sigmoid(t.MulAdd(layer.gateRate, now, layer.gate))
		if withSlope {
			if i > 0 {
				slope = t.Mul(slope, t.TanhSlope(g))
			}
			slope = t.Mul(t.MatMul(layer.weights, slope), gate)
		}
		g = t.MulAdd(t.Add(t.MatMul(layer.weights, g), layer.bias), gate, t.MulAdd(layer.shiftRate, now, layer.shift))
	}
	both := t.Keep(mark, t.Stack(g, slope))
	return both.Row(0), both.Row(1)
}
