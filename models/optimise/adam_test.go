package optimise

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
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
