package tensor

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

// A single lane of float64 has loops of its own, and goes to BLAS and LAPACK. Two lanes do neither.
func TestOneLaneMatchesTwo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, m, seed := rapid.IntRange(1, 45).Draw(t, "n"), rapid.IntRange(1, 300).Draw(t, "m"), rapid.Uint64().Draw(t, "seed")
		var layout Layout
		first, second := layout.Add("a", n, m, Uniform(1)), layout.Add("b", n, m, Uniform(1))
		weights := Initial[float64](&layout, rand.New(rand.NewPCG(seed, 0)))
		run := func(lanes int) []float64 {
			tape, gradients := NewTape[float64](lanes), make([]float64, layout.Size)
			tape.Reset(weights, gradients)
			a, b := tape.Weight(first), tape.Weight(second)
			mixed := tape.MulAdd(tape.Sub(a.Reversed(), b.Col(0)), b.Row(0), tape.Mul(a, b.Block(0, 1, 0, 1)))
			factor := tape.Cholesky(positiveDefinite(tape, tape.Clamp(mixed, -1, 1)))
			y := tape.Join(tape.Solve(factor, b), tape.Inverse(factor.Detached()), tape.Distances(a.T(), b.T()))
			tape.Backward(tape.Mul(y, y))
			floats.Scale(1/float64(lanes), gradients)
			return append(gradients, tape.ToLanes(nil, y)[:y.Rows()*y.Cols()]...)
		}
		if got, want := run(1), run(2); !floats.EqualApprox(got, want, 1e-9) {
			t.Fatalf("values and gradients differ by %g in all", floats.Distance(got, want, 1))
		}
	})
}

func TestIndefiniteMatrixDoesNotLeaveAnEmptyFactor(t *testing.T) {
	tape := NewTape[float64](1)
	tape.Reset(nil, nil)
	factor := tape.Cholesky(tape.Const(4).Broadcast(40, 40))
	if first, last := tape.Cell(factor, 39, 0)[0], tape.Cell(factor, 39, 39)[0]; first != 2 || !(last > 0) {
		t.Errorf("the last row runs from %v to %v, want from 2 to a small positive pivot", first, last)
	}
}
