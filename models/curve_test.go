package models

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"
)

func curveOf(quantile func(z float64) float64) Curve {
	var points [CurvePoints]float32
	for i, z := range curveScores {
		points[i] = float32(quantile(z))
	}
	return newCurve(100, 2, points[:])
}

func TestAStraightCurveIsANormalDistribution(t *testing.T) {
	curve, want := curveOf(func(z float64) float64 { return z }), distuv.Normal{Mu: 100, Sigma: 2}
	for _, value := range []float64{86, 97.3, 100, 104.9, 111} {
		if level := curve.CDF(value); math.Abs(level/want.CDF(value)-1) > 1e-4 || math.Abs(curve.Quantile(level)-value) > 1e-4 ||
			math.Abs(curve.Density(value)/want.Prob(value)-1) > 1e-4 {
			t.Errorf("at %v: CDF %v and density %v, want %v and %v", value, level, curve.Density(value), want.CDF(value), want.Prob(value))
		}
	}
	if modes := curve.Modes(nil); len(modes) != 1 || math.Abs(modes[0].Value-100) > 1e-3 || modes[0].Weight != 1 {
		t.Errorf("modes %v", modes)
	}
}

func TestAJumpInACurvePartsTwoModes(t *testing.T) {
	const low = 0.7
	curve := curveOf(func(z float64) float64 {
		level := normalCDF(z)
		if level < low {
			return distuv.Normal{Sigma: 0.1}.Quantile(level / low)
		}
		return distuv.Normal{Mu: 5, Sigma: 0.1}.Quantile((level - low) / (1 - low))
	})
	modes := curve.Modes(nil)
	if len(modes) != 2 || math.Abs(modes[0].Value-100) > 0.05 || math.Abs(modes[1].Value-110) > 0.05 || math.Abs(modes[0].Weight-low) > 0.025 {
		t.Errorf("modes %v, want 100 and 110 at 70 to 30", modes)
	}
	if mass := quad.Fixed(curve.Density, 98, 112, 5000, nil, 0); math.Abs(mass-1) > 0.01 {
		t.Errorf("the density integrates to %v", mass)
	}
}
