package models

import "tidecast/window"

// widen adds to a prediction the uncertainty that a task brings from its covariates' forecasts.
// The scores are those of the request's levels.
func widen(out *Prediction, task *window.Task, request *Request, scores []float32) {
	if len(task.Widening) == 0 {
		return
	}
	for level, z := range scores {
		for step, by := range task.Widening {
			out.Quantiles[level*task.Count+step] += float64(z) * by
		}
	}
	for i, step := range request.CurveSteps {
		curve := &out.Curves[i]
		for k, z := range curveScores {
			curve.Points[k] += float32(z * min(task.Widening[step]/curve.Scale, 1e30))
		}
	}
}
