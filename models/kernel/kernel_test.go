package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"tidecast/models/tensor"
	"tidecast/models/vector"
)

// Package gp's tests compare these kernels with reference numbers, gradients included.

const dimensions = 3

// family is one kernel of each kind, and some points, all drawn from one set of weights.
type family[T tensor.Float] struct {
	layout         tensor.Layout
	points, raw    *tensor.Weight
	hidden, output tensor.Layer
}

func newFamily[T tensor.Float](points int) *family[T] {
	f := &family[T]{}
	f.points, f.raw = f.layout.Add("points", dimensions, points, tensor.Uniform(2)), f.layout.Add("raw", 4, 10, tensor.Uniform(1))
	f.hidden, f.output = f.layout.Layer("hidden", dimensions, 5, 1), f.layout.Layer("output", 5, 2, 1)
	return f
}

func (f *family[T]) kernels(t *tensor.Tape[T]) map[string]Kernel[T] {
	p := t.Exp(t.Weight(f.raw))
	variance, shape, lengths := p.Block(3, 1, 0, 1), p.Block(3, 1, 1, 1), p.Block(0, dimensions, 0, 1)
	all := map[string]Kernel[T]{
		"RBF":      Stationary[T]{RBF[T], variance, lengths},
		"Matern12": Stationary[T]{Matern12[T], variance, lengths},
		"Matern32": Stationary[T]{Matern32[T], variance, lengths},
		"Matern52": Stationary[T]{Matern52[T], variance, shape},
		"Rational": Rational[T]{variance, lengths, shape},
		"Seasonal": Seasonal[T]{variance, shape, lengths.Row(0)},
		"Linear":   Linear[T]{lengths},
		"NNLinear": NNLinear[T]{f.hidden, f.output},
		"Spectral": SpectralMixture[T]{p.Col(2), p.ColSpan(3, dimensions), t.Scale(p.ColSpan(6, dimensions), 0.1)},
	}
	all["Network"] = Network[T]{
		[]Kernel[T]{all["Linear"], all["Seasonal"], all["Rational"]},
		[]Layer{{p.ColSpan(2, 3), p.Col(5)}, {p.Block(0, 2, 6, 2), p.Block(0, 2, 8, 1)}, {p.Block(0, 1, 9, 1), p.Block(1, 1, 9, 1)}},
	}
	return all
}

func TestCovariancesAreSymmetricAndPositiveSemiDefinite(t *testing.T) {
	tape := tensor.NewTape[float64](1)
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 30).Draw(t, "points")
		f := newFamily[float64](n)
		tape.Reset(tensor.Initial[float64](&f.layout, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))), nil)
		x := tape.Scale(tape.Weight(f.points), rapid.Float64Range(1e-9, 3).Draw(t, "spread"))
		for name, k := range f.kernels(tape) {
			covariance := k.Covariance(tape, x, x)
			values := tape.ToLanes(nil, covariance)
			if !floats.EqualApprox(values, tape.ToLanes(nil, covariance.T()), 1e-10) {
				t.Fatalf("%s is not symmetric", name)
			}
			var eigen mat.EigenSym
			eigen.Factorize(mat.NewSymDense(n, values), false)
			if spectrum := eigen.Values(nil); slices.Min(spectrum) < -1e-12*slices.Max(spectrum) {
				t.Fatalf("%s has the eigenvalues %g", name, spectrum)
			}
		}
	})
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	f, tape := newFamily[float64](5), tensor.NewTape[float64](2)
	weights := tensor.Initial[float64](&f.layout, rand.New(rand.NewPCG(1, 0)))
	tape.Reset(weights, nil)
	for name := range f.kernels(tape) {
		loss := func(weights, gradients []float64) tensor.Tensor {
			tape.Reset(weights, gradients)
			x := tape.Weight(f.points)
			return tape.Asinh(f.kernels(tape)[name].Covariance(tape, x, x.ColSpan(1, 3)))
		}
		got := make([]float64, len(weights))
		tape.Backward(loss(weights, got))
		want := fd.Gradient(nil, func(weights []float64) float64 { return floats.Sum(tape.Values(loss(weights, nil))) },
			weights, &fd.Settings{Formula: fd.Central, Step: 1e-7})
		if floats.Norm(want, 2) == 0 || !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%s\n got %.4g\nwant %.4g", name, got, want)
		}
	}
}

func TestFormulasAtAPoint(t *testing.T) {
	tape := tensor.NewTape[float64](1)
	var layout tensor.Layout
	hidden, output := layout.Layer("hidden", 1, 2, 1), layout.Layer("output", 2, 1, 1)
	weights := make([]float64, layout.Size)
	copy(tensor.Of(hidden.Weights, weights), []float64{1, -1})
	copy(tensor.Of(output.Weights, weights), []float64{2, 5})
	tensor.Of(output.Bias, weights)[0] = -11
	tape.Reset(weights, nil)
	r := tape.Const(0.5)
	mixing := []Layer{
		{tape.Column(1, 0, 0, 1, 1, 1, 2, 0).Reshape(4, 2), tape.Column(0, 1, 0, 0)},
		{tape.Column(1, 10).T(), tape.Const(0.5)},
	}
	for name, c := range map[string]struct {
		got  tensor.Tensor
		want float64
	}{
		"Matern12": {Matern12(tape, r), 0.6065306597126334},
		"Matern32": {Matern32(tape, r), 0.7848876539574506},
		"Spectral": {Spectral(tape, r, tape.Const(1.0/3)), -0.5 * math.Exp(-0.125)},
		"NNLinear": {NNLinear[float64]{hidden, output}.Covariance(tape, tape.Const(3), tape.Const(-1)), (6 - 11) * (5 - 11)},
		"Combine":  {Combine(tape, tape.Column(2, 3), mixing...), 2*4 + 10*5*4 + 0.5},
	} {
		if got := tape.Values(c.got)[0]; math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%s = %v, want %v", name, got, c.want)
		}
	}
}

func TestFloat32MatchesFloat64(t *testing.T) {
	narrow, wide := newFamily[float32](7), newFamily[float64](7)
	fast, exact := tensor.NewTape[float32](vector.Lanes), tensor.NewTape[float64](vector.Lanes)
	fast.Reset(tensor.Initial[float32](&narrow.layout, rand.New(rand.NewPCG(4, 0))), nil)
	exact.Reset(tensor.Initial[float64](&wide.layout, rand.New(rand.NewPCG(4, 0))), nil)
	x, exactX := fast.Weight(narrow.points), exact.Weight(wide.points)
	for name, k := range narrow.kernels(fast) {
		want := exact.ToLanes(nil, wide.kernels(exact)[name].Covariance(exact, exactX, exactX))
		for i, got := range fast.ToLanes(nil, k.Covariance(fast, x, x)) {
			if math.Abs(float64(got)-want[i]) > 1e-4*(1+math.Abs(want[i])) {
				t.Fatalf("%s: number %d is %v, want %v", name, i, got, want[i])
			}
		}
	}
}
