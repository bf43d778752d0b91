package flow

import (
	"math"

	"tidecast/models/tensor"
)

// Adaptive is a stretch of time crossed by the Dormand–Prince 5(4) method, in steps as long as the
// tolerance allows. A field as free as a network's needs this: under fixed steps, training learns
// to put steep slopes just where the solver looks, and the density no longer integrates to 1.
//
// All values and lanes take the same steps, so within the tolerance they depend on each other.
type Adaptive[T tensor.Float] struct {
	From, To T
	// Tolerance bounds the root mean square of a step's errors, each over 1 + |value|.
	Tolerance float64
}

// Reversed is the stretch that undoes a.
func (a Adaptive[T]) Reversed() Adaptive[T] { return Adaptive[T]{a.To, a.From, a.Tolerance} }

// The method's tableau. Its last stage is at the step's end, and serves as the next step's first.
var (
	dormandPrinceOffsets = [...]float64{1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1}
	dormandPrinceWeights = [...][]float64{
		{1.0 / 5},
		{3.0 / 40, 9.0 / 40},
		{44.0 / 45, -56.0 / 15, 32.0 / 9},
		{19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
		{9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
		{35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
	}
	dormandPrinceErrors = []float64{71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40}
)

// shortestStep, as a share of the stretch, bounds the work when a field is wild.
const shortestStep = 1.0 / 2048

// Carry returns where the field takes a row of values.
func (a Adaptive[T]) Carry(t *tensor.Tape[T], field Field[T], u tensor.Tensor) tensor.Tensor {
	return a.solve(t, u, func(u tensor.Tensor, time T) tensor.Tensor {
		g, _ := field.Velocity(t, u, time, false)
		return g
	})
}

// CarryDensity is Carry that also returns the log of the map's slope, ∫ ∂g/∂u dt.
func (a Adaptive[T]) CarryDensity(t *tensor.Tape[T], field Field[T], u tensor.Tensor) (end, logSlope tensor.Tensor) {
	both := a.solve(t, t.Stack(u, t.Const(0)), func(both tensor.Tensor, time T) tensor.Tensor {
		return t.Stack(field.Velocity(t, both.Row(0), time, true))
	})
	return both.Row(0), both.Row(1)
}

func (a Adaptive[T]) solve(t *tensor.Tape[T], state tensor.Tensor, rate func(state tensor.Tensor, time T) tensor.Tensor) tensor.Tensor {
	length := float64(a.To - a.From)
	stages := [len(dormandPrinceWeights) + 1]tensor.Tensor{rate(state, a.From)}
	for left, share := 1.0, 1.0; left > 0; {
		share = min(share, left)
		mark, next := t.Mark(), state
		for i, weights := range dormandPrinceWeights {
			next = advance(t, state, share*length, weights, stages[:])
			stages[i+1] = rate(next, a.From+T((1-left+share*dormandPrinceOffsets[i])*length))
		}
		excess := errorNorm(t, advance(t, t.Const(0), share*length, dormandPrinceErrors, stages[:]), next) / a.Tolerance
		if excess > 1 && share > shortestStep {
			t.Rewind(mark)
		} else {
			state, stages[0], left = next, stages[len(stages)-1], left-share
		}
		if math.IsNaN(excess) {
			return state
		}
		// The error goes with the fifth power of the step.
		share = max(share*min(max(0.9*math.Pow(excess, -0.2), 0.2), 5), shortestStep)
	}
	return state
}

// advance returns state + h·Σ weights[i]·stages[i].
func advance[T tensor.Float](t *tensor.Tape[T], state tensor.Tensor, h float64, weights []float64, stages []tensor.Tensor) tensor.Tensor {
	for i, weight := range weights {
		state = t.MulAdd(stages[i], t.Const(T(h*weight)), state)
	}
	return state
}

func errorNorm[T tensor.Float](t *tensor.Tape[T], errors, state tensor.Tensor) float64 {
	var squares float64
	relative := t.Values(t.Div(errors.Detached(), t.Shift(t.Abs(state.Detached()), 1)))
	for _, e := range relative {
		squares += float64(e) * float64(e)
	}
	return math.Sqrt(squares / float64(len(relative)))
}
