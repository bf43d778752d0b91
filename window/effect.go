package window

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// segments is the number of straight pieces in a covariate's effect: enough for heating and
// cooling, or a turbine's power curve.
const segments = 6

// curve is a piecewise linear effect, 0 at its middle knot and flat beyond the outer ones.
type curve struct {
	knots  [segments + 1]float64
	slopes [segments]float64
}

// ramp is how far x has come along a segment, counted from the middle knot's side.
func (c *curve) ramp(segment int, x float64) float64 {
	low, high := c.knots[segment], c.knots[segment+1]
	if segment < segments/2 {
		return clamp(x, low, high) - high
	}
	return clamp(x, low, high) - low
}

func (c *curve) at(x float32) (effect float64) {
	if !present(x) {
		return 0
	}
	for segment, slope := range c.slopes {
		effect += slope * c.ramp(segment, float64(x))
	}
	return effect
}

// newCurve spreads knots over some values. The outer ones leave room for a record, but not for a glitch.
func newCurve(values []float64) curve {
	var sorted []float64
	for i := 0; i < len(values); i += 1 + len(values)/256 {
		if !math.IsNaN(values[i]) {
			sorted = append(sorted, values[i])
		}
	}
	var c curve
	if len(sorted) == 0 {
		return c
	}
	slices.Sort(sorted)
	low, high := sorted[len(sorted)/200], sorted[len(sorted)-1-len(sorted)/200]
	for i := range c.knots {
		// Even spacing keeps a knot where a covariate is seldom but extreme.
		quantile := sorted[i*(len(sorted)-1)/segments]
		c.knots[i] = (quantile + low + (high-low)*float64(i)/segments) / 2
	}
	c.knots[0], c.knots[segments] = low-(high-low)/4, high+(high-low)/4
	return c
}

// effectSpans are the distances, in slots, over which changes are compared. The longer ones
// catch a response that takes time.
var effectSpans = [...]int{1, 2, 4, 8, 16}

// fitEffects regresses the target's unusual changes on those of the covariates that are forecast.
// Levels would credit a covariate with every trend and daily cycle that it happens to share.
func (c *covariates) fitEffects(h *History, dayLag int) {
	curves := make([]curve, len(c.columns))
	var inputs [][]float64
	for i := range c.columns {
		col := &c.columns[i]
		if col.forecast = len(col.ahead) > 0; !col.forecast {
			continue
		}
		values := readBack(h, func(back int) float64 { return float64(col.at(h, back)) })
		curves[i] = newCurve(values)
		for segment := range segments {
			inputs = append(inputs, unusual(readBack(h, func(back int) float64 { return curves[i].ramp(segment, values[back]) }), dayLag))
		}
	}
	if len(inputs) > 0 {
		target := unusual(readBack(h, func(back int) float64 { return (h.At(back) + c.effectAt(h, back) - h.anchor) / h.unit }), dayLag)
		weights := changes(append(inputs, target)).solve(1, 1)[0][1:]
		for i := range c.columns {
			if c.columns[i].forecast {
				floats.ScaleTo(curves[i].slopes[:], h.unit, weights[:segments])
				weights = weights[segments:]
			}
			if curves[i].slopes == [segments]float64{} || !finite(floats.Sum(curves[i].slopes[:])) {
				curves[i] = curve{}
			}
		}
	}
	c.setEffects(h, curves)
}

// changes has a row for each slot: a span, which stands for any steady trend, and how each series changed over it.
func changes(series [][]float64) *regression {
	rows := &regression{width: 1 + len(series), group: segments, minGain: 0.04}
	row := make([]float64, rows.width)
	for back := range len(series[0]) - effectSpans[len(effectSpans)-1] {
		span := effectSpans[back%len(effectSpans)]
		row[0] = float64(span)
		for i, values := range series {
			row[1+i] = values[back] - values[back+span]
		}
		rows.add(row)
	}
	return rows
}

// setEffects rewrites the history as if these curves had always applied.
func (c *covariates) setEffects(h *History, curves []curve) {
	for i, next := range curves {
		col := &c.columns[i]
		if next == col.effect {
			continue
		}
		h.adjust(func(back int) float64 { return col.effect.at(col.at(h, back)) - next.at(col.at(h, back)) })
		col.effect = next
	}
}

// adjust adds to every remembered value.
func (h *History) adjust(by func(back int) float64) {
	if h.unit == 0 {
		return
	}
	for back := range h.Len() {
		cell := &h.ring[(h.end-1-back)%Capacity]
		if change := by(back) / h.unit; finite(change) {
			*cell = float32(clamp(float64(*cell)+change, -offsetLimit, offsetLimit))
		}
	}
	h.digest, h.period = digest{}, foundPeriod{}
}

// readBack lists a value for each slot of a history, newest first.
func readBack(h *History, value func(back int) float64) []float64 {
	values := make([]float64, h.Len())
	for back := range values {
		values[back] = value(back)
	}
	return values
}

// unusual takes from each value, newest first and in place, the mean of the same time on earlier days.
func unusual(values []float64, dayLag int) []float64 {
	for back := 0; back < len(values) && dayLag > 0; back++ {
		var sum, count float64
		for i := back + dayLag; i <= back+usualDays*dayLag && i < len(values); i += dayLag {
			if !math.IsNaN(values[i]) {
				sum, count = sum+values[i], count+1
			}
		}
		values[back] -= sum / count
	}
	return values
}
