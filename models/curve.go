package models

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mathext"
)

// CurvePoints is the number of quantiles that a Curve holds.
const CurvePoints = 49

// curveScores are the normal scores of a Curve's quantiles: out to ±5, closest in the middle.
// curveMass is the probability between each and the next.
var curveScores, curveMass = func() (scores [CurvePoints]float64, mass [CurvePoints - 1]float32) {
	for i := range scores {
		u := 2*float64(i)/(CurvePoints-1) - 1
		scores[i] = u * (2.6 + 2.4*u*u)
	}
	for i := range mass {
		mass[i] = float32(normalCDF(scores[i+1]) - normalCDF(scores[i]))
	}
	return scores, mass
}()

var curveScores32 = func() (scores [CurvePoints]float32) {
	for i, z := range curveScores {
		scores[i] = float32(z)
	}
	return scores
}()

func normalCDF(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

// Curve is the whole predictive distribution of one step, as a strictly rising map from normal
// scores to values. It is linear between its points and beyond its ends.
type Curve struct {
	// Point i stands for the value Centre + Scale·Points[i].
	Centre, Scale float64
	Points        [CurvePoints]float32
}

// newCurve parts any points that rounding has made equal, so that the curve can be inverted.
func newCurve(centre, scale float64, points []float32) Curve {
	curve := Curve{centre, scale, [CurvePoints]float32(points)}
	for i := 1; i < CurvePoints; i++ {
		before := curve.Points[i-1]
		if least := before + 1e-9 + 2e-7*float32(math.Abs(float64(before))); curve.Points[i] < least {
			curve.Points[i] = least
		}
	}
	return curve
}

// Value returns the quantile whose normal score is z.
func (c *Curve) Value(z float64) float64 {
	i := min(max(sort.SearchFloat64s(curveScores[:], z)-1, 0), CurvePoints-2)
	return c.Centre + c.Scale*(float64(c.Points[i])+(z-curveScores[i])*c.slope(i))
}

// Quantile returns the value below which the given share of the probability lies.
func (c *Curve) Quantile(level float64) float64 { return c.Value(mathext.NormalQuantile(level)) }

// Latent returns the normal score of a value: standard normal when the model is right.
func (c *Curve) Latent(value float64) float64 {
	z, _ := c.invert(value)
	return z
}

// CDF returns the probability of a reading at or below value.
func (c *Curve) CDF(value float64) float64 { return normalCDF(c.Latent(value)) }

// Density returns the probability density at value.
func (c *Curve) Density(value float64) float64 {
	z, slope := c.invert(value)
	return math.Exp(-z*z/2) / (math.Sqrt2 * math.SqrtPi * slope * c.Scale)
}

func (c *Curve) slope(i int) float64 {
	return float64(c.Points[i+1]-c.Points[i]) / (curveScores[i+1] - curveScores[i])
}

func (c *Curve) invert(value float64) (z, slope float64) {
	const far = 1e30
	x := max(-far, min((value-c.Centre)/c.Scale, far))
	above, _ := slices.BinarySearch(c.Points[:], float32(x))
	i := min(max(above-1, 0), CurvePoints-2)
	slope = c.slope(i)
	return curveScores[i] + (x-float64(c.Points[i]))/slope, slope
}
