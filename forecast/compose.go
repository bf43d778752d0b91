package forecast

import (
	"math"
	"slices"

	"tidecast/models"
)

const (
	// z90 is the standard normal's 0.9 quantile.
	z90 = 1.2815515655446004
	// resolution is the least number of parts into which a message's digits divide the 80% band.
	resolution = 200
)

// begin fills in all of a message that comes from the series, which has just judged the job's point.
func (d *draft) begin(j *job, source string, stream *Stream) {
	n := &j.series.newest
	d.Message = Message{
		Series: j.series.name, Time: n.time, Value: n.value, ID: ID{source, n.origin, int(n.part)},
		Model: stream.model.Name(), Status: j.status,
	}
	d.anomaly, d.input, d.job = n.verdict, j.input, j
	if n.scored {
		d.Anomaly = &d.anomaly
	}
}

// finish adds the forecasts to a chunk's drafts, and encodes them.
func (w *worker) finish(c *chunk) {
	for i := range c.drafts {
		d := &c.drafts[i]
		if d.Anomaly != nil {
			d.Anomaly = &d.anomaly // The drafts may have moved as their slice grew.
		}
		if j := d.job; j.forecast != noTask {
			var err error
			if panicked := guard(func() { err = w.compose(&d.forecast, j) }); panicked != nil {
				err = panicked
			}
			if err != nil {
				c.fail(j.series, err)
			} else {
				d.Forecast = &d.forecast
			}
		}
		d.job = nil
		if w.stream.encode != nil {
			start := len(c.encoded)
			c.encoded = w.stream.encode(c.encoded, &d.Message)
			d.Encoded = slices.Clip(c.encoded[start:])
		}
	}
}

// compose makes a forecast of the model's answer to a job.
func (w *worker) compose(f *Forecast, j *job) error {
	if err := w.forecasts.errs[j.forecast]; err != nil {
		return err
	}
	stream, prediction := w.stream, &w.forecasts.predictions[j.forecast]
	f.Start, f.Step, f.Times = j.start, j.step, append(f.Times[:0], j.times...)
	f.Levels, f.Labels = stream.request.Levels, stream.labels
	f.Quantiles = append(f.Quantiles[:0], prediction.Quantiles...)
	if finite(stream.floor) || finite(stream.ceiling) {
		for i, value := range f.Quantiles {
			f.Quantiles[i] = stream.clamp(value)
		}
	}

	f.Modes = resize(f.Modes, len(stream.modeSteps))
	for i, step := range stream.modeSteps {
		curve, _ := slices.BinarySearch(stream.request.CurveSteps, step-1)
		f.Modes[i] = StepModes{step, stream.peaks(f.Modes[i].Peaks[:0], &prediction.Curves[curve])}
	}

	f.Total, f.Crossings = f.Total[:0], f.Crossings[:0]
	w.paths.begin(prediction, stream, j)
	if stream.settings.Total {
		f.Total = w.paths.appendTotal(f.Total, f.Levels)
	}
	for _, threshold := range stream.thresholds {
		f.Crossings = append(f.Crossings, w.paths.crossing(threshold))
	}

	if !f.finite() {
		return errNotFinite
	}
	f.Decimals = stream.decimals(f, bandWidth(&prediction.Curves[0]))
	return nil
}

// peaks appends a curve's modes. Those beyond the floor or the ceiling become one, which lies on it.
func (s *Stream) peaks(dst []Peak, curve *models.Curve) []Peak {
	dst = curve.Modes(dst)
	kept := dst[:0]
	for _, peak := range dst {
		peak.Value = s.clamp(peak.Value)
		if last := len(kept) - 1; last >= 0 && kept[last].Value == peak.Value {
			kept[last].Weight += peak.Weight
		} else {
			kept = append(kept, peak)
		}
	}
	return kept
}

func (f *Forecast) finite() bool {
	ok := finite(f.Step) && allFinite(f.Quantiles) && allFinite(f.Total)
	for _, step := range f.Modes {
		for _, peak := range step.Peaks {
			ok = ok && finite(peak.Value) && finite(peak.Weight)
		}
	}
	for _, crossing := range f.Crossings {
		ok = ok && finite(crossing.Probability)
	}
	return ok
}

func allFinite(values []float64) bool {
	for _, x := range values {
		if !finite(x) {
			return false
		}
	}
	return true
}

// decimals is how many it takes to resolve the first step's band, to keep distinct quantiles of any
// one step distinct, and to round no quantile to the wrong side of the floor or the ceiling.
func (s *Stream) decimals(f *Forecast, band float64) int {
	unit := band / resolution
	lower, upper := f.Quantiles, f.Quantiles[s.settings.Horizon:]
	for i, value := range upper {
		if gap := value - lower[i]; gap < 2*unit && gap > 0 {
			unit = gap / 2
		}
	}
	decimals := decimalsFor(unit)
	for _, bound := range [...]float64{s.floor, s.ceiling} {
		for finite(bound) && decimals >= 0 && roundTo(bound, decimals) != bound {
			decimals++
		}
	}
	return decimals
}

// maxDecimals is the last power of ten that a float64 holds exactly.
const maxDecimals = 22

// decimalsFor is the fewest decimals whose last is worth at most unit, or -1 if that is too many.
func decimalsFor(unit float64) int {
	for decimals := range maxDecimals + 1 {
		if unit*math.Pow10(decimals) >= 1 {
			return decimals
		}
	}
	return -1
}

// roundTo rounds x to some decimals, unless they are -1 or more than a float64 holds.
func roundTo(x float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	if decimals < 0 || decimals > maxDecimals || math.Abs(x*scale) >= 1e15 {
		return x
	}
	return math.Round(x*scale)/scale + 0 // Adding zero turns -0 into 0.
}

func bandWidth(curve *models.Curve) float64 { return curve.Value(z90) - curve.Value(-z90) }
