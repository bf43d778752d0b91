package tensor

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tidecast/models/vector"
)

// tangle combines tensors of every age at random, so that a block reused too early spoils the result.
func tangle(t *Tape[float32], layer Layer, x Tensor, random *rand.Rand) Tensor {
	made := []Tensor{x}
	some := func() Tensor {
		x := made[random.IntN(len(made))]
		return []Tensor{x, x.T(), x.Reversed()}[random.IntN(3)]
	}
	operations := []func() Tensor{
		func() Tensor { return t.SubMul(some(), some().Row(1), t.Range(1, 4)) },
		func() Tensor { return t.Affine(t.MatMul(some(), some()), 0.5, float32(random.IntN(3))) },
		func() Tensor { return t.Join(t.Misfit(some(), some(), some()), some().ColSpan(1, 3)) },
		func() Tensor { return t.ReLUPlus(layer, some(), t.Weight(layer.Weights)) },
		func() Tensor { return t.Piecewise(some(), t.Column(-0.5, 0, 0.5), some().Col(0), some().Col(3)) },
		func() Tensor { return t.Solve(t.Cholesky(t.AddDiagonal(some(), t.Const(9))), some()) },
	}
	for range 30 {
		made = append(made, t.Softsign(operations[random.IntN(len(operations))]()))
	}
	return t.Stack(made[len(made)-3:]...)
}

func TestAScriptGivesTheBitsOfItsComputation(t *testing.T) {
	var layout Layout
	layer := layout.Layer("layer", 4, 4, 1)
	weights := Initial[float32](&layout, rand.New(rand.NewPCG(1, 0)))
	rapid.Check(t, func(t *rapid.T) {
		seed, tape := rapid.Uint64().Draw(t, "seed"), NewTape[float32](vector.Lanes)
		var input, output []float32
		compute := func() {
			x := tape.New(4, 4)
			tape.Direct(func() { tape.SetLanes(x, input) }, x)
			y := tangle(tape, layer, x, rand.New(rand.NewPCG(seed, 0)))
			tape.Direct(func() { output = tape.ToLanes(nil, y) }, y)
		}
		script, random := tape.Script(weights, compute), rand.New(rand.NewPCG(seed, 1))
		for range 2 {
			input = make([]float32, 4*4*vector.Lanes)
			for i := range input {
				input[i] = float32(random.NormFloat64())
			}
			script.Play()
			played := output
			tape.Reset(weights, nil)
			if compute(); !slices.Equal(played, output) {
				t.Fatalf("played %v, want %v", played, output)
			}
		}
	})
}

func TestAScriptReusesMemory(t *testing.T) {
	tape, furthest := NewTape[float32](1), int32(0)
	tape.Script(nil, func() {
		x := tape.Range(0, 100)
		furthest = 0
		for range 1000 {
			x = tape.Softsign(x)
			furthest = max(furthest, x.at)
		}
	})
	if furthest > 200 {
		t.Errorf("a chain of 100 numbers reaches to %d", furthest)
	}
}
