package tensor

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

type tape = Tape[float64]

func randomTensor(t *tape, random *rand.Rand, rows, cols int) Tensor {
	x := t.New(rows, cols)
	for i := range t.Values(x) {
		t.Values(x)[i] = random.NormFloat64()
	}
	return x
}

func positiveDefinite(t *tape, a Tensor) Tensor { return t.AddDiagonal(t.MatMul(a, a.T()), t.Const(1)) }

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	var layout Layout
	first, second := layout.Add("a", 4, 4, Uniform(2)), layout.Add("b", 4, 4, Uniform(2))
	narrow, wide := layout.Layer("narrow", 4, 4, 1), layout.Layer("wide", 16, 3, 1)
	positive := func(t *tape, x Tensor) Tensor { return t.Shift(t.Mul(x, x), 0.5) }

	for name, op := range map[string]func(t *tape, a, b Tensor) Tensor{
		"Add":       func(t *tape, a, b Tensor) Tensor { return t.Add(a, b.Row(1)) },
		"Sub":       func(t *tape, a, b Tensor) Tensor { return t.Sub(a.Col(0), b.Row(2)) },
		"Mul":       func(t *tape, a, b Tensor) Tensor { return t.Mul(a.T(), b.Block(1, 1, 1, 1)) },
		"Div":       func(t *tape, a, b Tensor) Tensor { return t.Div(a, positive(t, b.Col(3))) },
		"MulAdd":    func(t *tape, a, b Tensor) Tensor { return t.MulAdd(a.Row(0), b.Col(1), a.Reversed()) },
		"SubMul":    func(t *tape, a, b Tensor) Tensor { return t.SubMul(a, b.Col(0), b.Row(1)) },
		"Dot":       func(t *tape, a, b Tensor) Tensor { return t.Mul(t.Dot(a, b.Row(1)), t.DotDown(a, b)) },
		"Misfit":    func(t *tape, a, b Tensor) Tensor { return t.Misfit(a, b.Col(0), b.Row(1)) },
		"Distance":  func(t *tape, a, b Tensor) Tensor { return t.Distance(a, b.Diagonal()) },
		"Clamp":     func(t *tape, a, b Tensor) Tensor { return t.Add(t.Clamp(a, -1, 1), t.AtLeast(b, 0)) },
		"IfGreater": func(t *tape, a, b Tensor) Tensor { return t.IfGreater(a, b, a) },
		"Sqrt":      func(t *tape, a, _ Tensor) Tensor { return t.Sqrt(positive(t, a)) },
		"Log":       func(t *tape, a, _ Tensor) Tensor { return t.Log(positive(t, a)) },
		"Exp":       func(t *tape, a, _ Tensor) Tensor { return t.Exp(a) },
		"Softsign":  func(t *tape, a, _ Tensor) Tensor { return t.Softsign(a) },
		"Asinh":     func(t *tape, a, _ Tensor) Tensor { return t.Asinh(a) },
		"Tanh":      func(t *tape, a, b Tensor) Tensor { return t.Mul(t.Tanh(a), t.Sigmoid(b)) },
		"Wave":      func(t *tape, a, b Tensor) Tensor { return t.Wave(a.Row(0), b.Col(1)) },
		"Distances": func(t *tape, a, b Tensor) Tensor { return t.Distances(a.RowSpan(0, 3), t.Join(a, b).RowSpan(0, 3)) },
		"Map": func(t *tape, a, _ Tensor) Tensor {
			return t.Map(a.T(), math.Sin, func(x, _ float64) float64 { return math.Cos(x) })
		},
		"Toeplitz":    func(t *tape, a, b Tensor) Tensor { return t.Mul(a.Reshape(1, 16).ColSpan(2, 7).Toeplitz(4), b) },
		"Stack":       func(t *tape, a, b Tensor) Tensor { return t.Stack(a, b.Col(0), b.Row(1)) },
		"Join":        func(t *tape, a, b Tensor) Tensor { return t.Join(a, b.Col(0), b.Row(1)) },
		"MatMul":      func(t *tape, a, b Tensor) Tensor { return t.MatMul(a.RowSpan(0, 3), b.T()) },
		"Sum":         func(t *tape, a, b Tensor) Tensor { return t.Mul(t.Sum(a), t.SumDown(b)) },
		"AddDiagonal": func(t *tape, a, b Tensor) Tensor { return t.AddDiagonal(a, b.Col(2)) },
		"Cholesky":    func(t *tape, a, _ Tensor) Tensor { return t.Cholesky(positiveDefinite(t, a)) },
		"Solve":       func(t *tape, a, b Tensor) Tensor { return t.Solve(t.Cholesky(positiveDefinite(t, a)), b.ColSpan(0, 3)) },
		"Inverse":     func(t *tape, a, _ Tensor) Tensor { return t.Inverse(t.Cholesky(positiveDefinite(t, a))) },
		"Linear":      func(t *tape, a, b Tensor) Tensor { return t.LinearPlus(narrow, a.T(), b.Col(0)) },
		"ReLU":        func(t *tape, a, b Tensor) Tensor { return t.ReLU(wide, t.Stack(a, b, a, b).ColSpan(1, 2)) },
		"Piecewise": func(t *tape, a, b Tensor) Tensor {
			return t.Piecewise(a, t.Column(-1, 0, 1), b.Col(0), b.Col(1))
		},
		"Lookup": func(t *tape, a, b Tensor) Tensor { return t.Lookup(a, t.Column(-1, 0, 1), b.Col(0)) },
	} {
		t.Run(name, func(t *testing.T) {
			tape := NewTape[float64](3)
			loss := func(weights, gradients []float64) Tensor {
				tape.Reset(weights, gradients)
				random := rand.New(rand.NewPCG(2, 0))
				a := tape.Add(tape.Weight(first), randomTensor(tape, random, 4, 4))
				y := op(tape, a, tape.Weight(second))
				return tape.Mul(y, randomTensor(tape, random, y.Rows(), y.Cols()))
			}
			weights, got := Initial[float64](&layout, rand.New(rand.NewPCG(1, 0))), make([]float64, layout.Size)
			tape.Backward(loss(weights, got))
			want := fd.Gradient(nil, func(weights []float64) float64 { return floats.Sum(tape.Values(loss(weights, nil))) },
				weights, &fd.Settings{Formula: fd.Central})
			if floats.Norm(want, 2) == 0 || !floats.EqualApprox(got, want, 1e-6) {
				t.Errorf("gradient\n got %.4g\nwant %.4g", got, want)
			}
		})
	}
}

func TestFactorisationMatchesGonum(t *testing.T) {
	const n, lanes = 9, 2
	tape, random := NewTape[float64](lanes), rand.New(rand.NewPCG(3, 0))
	tape.Reset(nil, nil)
	a, b := positiveDefinite(tape, randomTensor(tape, random, n, n)), randomTensor(tape, random, n, 4)
	x := tape.Solve(tape.Cholesky(a), b)
	for lane := range lanes {
		of := func(x Tensor) []float64 { return tape.ToLanes(nil, x)[lane*x.Rows()*x.Cols():][:x.Rows()*x.Cols()] }
		var cholesky mat.Cholesky
		var lower mat.TriDense
		var want mat.Dense
		cholesky.Factorize(mat.NewSymDense(n, of(a)))
		cholesky.LTo(&lower)
		if err := want.Solve(&lower, mat.NewDense(n, 4, of(b))); err != nil {
			t.Fatal(err)
		}
		if got := mat.NewDense(n, 4, of(x)); !mat.EqualApprox(got, &want, 1e-12) {
			t.Errorf("lane %d:\n%v\nwant\n%v", lane, mat.Formatted(got), mat.Formatted(&want))
		}
	}
}

func TestKeepReusesMemoryOnlyWhenNothingLearns(t *testing.T) {
	for _, gradients := range [][]float64{nil, {}} {
		tape := NewTape[float64](1)
		tape.Reset(nil, gradients)
		x := tape.Variable(1, 1)
		tape.Values(x)[0] = 3
		mark := tape.Mark()
		cube := tape.Keep(mark, tape.Mul(tape.Mul(x, x), x))
		if got := tape.Values(cube)[0]; got != 27 {
			t.Errorf("3³ = %v", got)
		}
		if gradients == nil {
			if held := tape.used - mark.used; held != 1 {
				t.Errorf("%d numbers are still held, want 1", held)
			}
			continue
		}
		tape.Backward(cube)
		if got := tape.Values(x.Gradient())[0]; got != 27 {
			t.Errorf("3·3² = %v", got)
		}
	}
}
