package backtest

import "tidecast/forecast/detect"

// Totals check the quantiles of the sum over the horizon, on the forecasts whose every step got a reading.
type Totals struct {
	Forecasts int `json:"forecasts"`
	// Coverage is the share of true totals within the 80% band.
	Coverage Number `json:"coverage"`
}

// Crossings check, on the same forecasts, the probability of crossing one threshold.
type Crossings struct {
	// Side is "above" or "below".
	Side      string  `json:"side"`
	Threshold float64 `json:"threshold"`
	// Bins group the forecasts by their probability, in fifths.
	Bins [5]Reliability `json:"bins"`
}

// Reliability compares the mean probability that some forecasts gave with the share that came true.
type Reliability struct {
	Forecasts int    `json:"forecasts"`
	Predicted Number `json:"predicted"`
	Observed  Number `json:"observed"`
}

// outcome sums up the readings that one forecast's steps were matched to.
type outcome struct {
	steps                  int
	total, lowest, highest float64
}

func (o *outcome) add(value float64) {
	if o.steps == 0 {
		o.lowest, o.highest = value, value
	}
	o.steps++
	o.total += value
	o.lowest, o.highest = min(o.lowest, value), max(o.highest, value)
}

// horizons scores what forecasts say of their horizon as a whole. It holds sums in place of means.
type horizons struct {
	totals    Totals
	crossings []Crossings
}

// add takes a forecast whose horizon has passed, and the places of its 80% band among the levels.
func (h *horizons) add(o *origin, low, high int) {
	if len(o.Total) > 0 {
		h.totals.Forecasts++
		if o.Total[low] <= o.total && o.total <= o.Total[high] {
			h.totals.Coverage++
		}
	}
	for i, c := range o.Crossings {
		side, crossed := "above", o.highest > c.Threshold
		if c.Kind == detect.WillFallBelow {
			side, crossed = "below", o.lowest < c.Threshold
		}
		if i == len(h.crossings) {
			h.crossings = append(h.crossings, Crossings{Side: side, Threshold: c.Threshold})
		}
		bins := &h.crossings[i].Bins
		bin := &bins[min(int(c.Probability*float64(len(bins))), len(bins)-1)]
		bin.Forecasts++
		bin.Predicted += Number(c.Probability)
		if crossed {
			bin.Observed++
		}
	}
}

func (h *horizons) result() (totals *Totals, crossings []Crossings) {
	if n := h.totals.Forecasts; n > 0 {
		totals = &Totals{n, h.totals.Coverage / Number(n)}
	}
	for _, c := range h.crossings {
		for i, bin := range c.Bins {
			n := Number(bin.Forecasts)
			c.Bins[i] = Reliability{bin.Forecasts, bin.Predicted / n, bin.Observed / n}
		}
		crossings = append(crossings, c)
	}
	return totals, crossings
}
