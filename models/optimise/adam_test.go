package optimise

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestAdamFindsTheBottomOfABadlyScaledBowl(t *testing.T) {
	bottom, curvature := []float64{3, -2}, []float64{1e3, 1e-3}
	adam, weights, gradients := NewAdam[float64](2), make([]float64, 2), make([]float64, 2)
	for step := range 2000 {
		floats.Mul(floats.SubTo(gradients, weights, bottom), curvature)
		adam.Step(weights, gradients, 0.05*Schedule(float64(step)/2000))
	}
	if !floats.EqualApprox(weights, bottom, 1e-3) {
		t.Errorf("ended at %v, want %v", weights, bottom)
	}
}

func TestAdamIgnoresAGradientThatIsNotFinite(t *testing.T) {
	adam, weights, gradients := NewAdam[float64](2), []float64{1, 1}, []float64{1, math.NaN()}
	if adam.Step(weights, gradients, 1) || weights[0] != 1 || gradients[1] != 0 {
		t.Errorf("weights %v and gradients %v after a NaN", weights, gradients)
	}
}

func TestMuonEvensOutSingularValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, shape := range [][2]int{{16, 48}, {48, 16}} {
		x := mat.NewDense(shape[0], shape[1], nil)
		x.Apply(func(i, j int, _ float64) float64 { return random.NormFloat64() / float64(1+min(i, j)) }, x)
		new(orthogonaliser[float64]).run(x.RawMatrix().Data, shape[0], shape[1])
		var svd mat.SVD
		svd.Factorize(x, mat.SVDNone)
		if values := svd.Values(nil); floats.Min(values) < 0.6 || floats.Max(values) > 1.25 {
			t.Errorf("singular values %.2f", values)
		}
	}
}
