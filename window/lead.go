package window

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

var (
	// leadLags are the slots back at which a series' recent path is read.
	leadLags = [...]int{0, 1, 2, 3, 4, 5, 7, 12}
	// leadSteps are the steps ahead that have a regression of their own.
	leadSteps = [...]int{1, 2, 3, 4, 5, 6, 12, 24}
)

// leadSpan is the number of slots whose mean a path is measured from.
const leadSpan = 24

// lead is what covariates without a forecast add to what the target's own path foretells.
type lead struct {
	// weights has a row for each of leadSteps, or none while the covariates tell nothing.
	weights [][]float64
	// shifts are the corrections from the newest slot.
	shifts [len(leadSteps)]float64
}

// at interpolates the correction for any step, and fades it out beyond the last.
func (l *lead) at(steps int) float64 {
	for i, to := range leadSteps {
		if steps == to {
			return l.shifts[i]
		}
		if steps < to {
			share := float64(to-steps) / float64(to-leadSteps[i-1])
			return share*l.shifts[i-1] + (1-share)*l.shifts[i]
		}
	}
	last := len(leadSteps) - 1
	return l.shifts[last] * max(0, 2-float64(steps)/float64(leadSteps[last]))
}

// leadSource is the target, for i = 0, or else covariate i − 1, as a function of slots back.
func (c *covariates) leadSource(h *History, i, back int) float64 {
	if i == 0 {
		return float64(h.slot(h.end - 1 - back))
	}
	return float64(c.columns[i-1].at(h, back))
}

func (c *covariates) leads(i int) bool { return i == 0 || !c.columns[i-1].forecast }

func (c *covariates) fitLead(h *History, dayLag int) {
	c.lead.weights = nil
	var series [][]float64
	for i := range 1 + len(c.columns) {
		if c.leads(i) {
			series = append(series, unusual(readBack(h, func(back int) float64 { return c.leadSource(h, i, back) }), dayLag))
		}
	}
	if len(series) == 1 {
		return
	}
	// The model reads more from the target's path than these controls do, so a small gain is none.
	rows := &regression{width: 1 + len(series)*len(leadLags) + len(leadSteps), group: len(leadLags), minGain: 0.1}
	var row []float64
	for back, target := leadSteps[len(leadSteps)-1], series[0]; back+leadSpan <= len(target); back++ {
		row = append(row[:0], 1)
		for _, values := range series {
			row = appendPath(row, values[back:back+leadSpan])
		}
		for _, steps := range leadSteps {
			row = append(row, target[back-steps]-target[back])
		}
		rows.add(row)
	}
	weights := rows.solve(1+len(leadLags), len(leadSteps))
	for _, one := range weights {
		if floats.Norm(one, 1) > 0 {
			c.lead.weights = weights
		}
	}
}

// appendPath describes the last leadSpan values, newest first. A missing one counts as their mean.
func appendPath(row, values []float64) []float64 {
	var sum, count float64
	for _, value := range values {
		if !math.IsNaN(value) {
			sum, count = sum+value, count+1
		}
	}
	for _, lag := range leadLags {
		if math.IsNaN(values[lag]) {
			row = append(row, 0)
		} else {
			row = append(row, values[lag]-sum/count)
		}
	}
	return row
}

func (c *covariates) predictLead(h *History, dayLag int) {
	c.lead.shifts = [len(leadSteps)]float64{}
	if c.lead.weights == nil {
		return
	}
	row := append(make([]float64, 0, 64), 1)
	for i := range 1 + len(c.columns) {
		if c.leads(i) {
			var values [leadSpan]float64
			for back := range values {
				values[back] = c.departure(h, i, back, dayLag)
			}
			row = appendPath(row, values[:])
		}
	}
	// A glitch in a covariate must not throw the forecast further than the target itself moves.
	var reach float64
	for back := 1; back < 8*leadSpan; back++ {
		if move := math.Abs(c.leadSource(h, 0, back) - c.leadSource(h, 0, 0)); move > reach {
			reach = move
		}
	}
	for k, weights := range c.lead.weights {
		var shift float64
		for i, weight := range weights {
			shift += weight * row[i]
		}
		if shift = h.unit * clamp(shift, -reach, reach); finite(shift) {
			c.lead.shifts[k] = shift
		}
	}
}

// departure is the function unusual for one slot.
func (c *covariates) departure(h *History, i, back, dayLag int) float64 {
	if dayLag == 0 {
		return c.leadSource(h, i, back)
	}
	var sum, count float64
	for d := 1; d <= usualDays; d++ {
		if value := c.leadSource(h, i, back+d*dayLag); !math.IsNaN(value) {
			sum, count = sum+value, count+1
		}
	}
	return c.leadSource(h, i, back) - sum/count
}
