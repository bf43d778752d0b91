package models

import (
	"slices"

	"gonum.org/v1/gonum/mathext"

	"tidecast/models/network"
	"tidecast/models/tensor"
	"tidecast/models/vector"
	"tidecast/window"
)

// Batch is the number of tasks that go through a model together, at the cost of one.
const Batch = vector.Lanes

// Request says what to work out for each task.
type Request struct {
	// Levels are the quantile levels wanted at every step, rising, each in (0, 1).
	Levels []float64
	// CurveSteps are the steps, as indexes into the task's, whose whole distribution is wanted.
	CurveSteps []int
	// Joint asks for the correlation between the steps.
	Joint bool
}

// Prediction answers a Request for one task. Predict reuses its slices.
type Prediction struct {
	// Quantiles[level·count + step] is in the series' own units, and never falls as the level rises.
	Quantiles []float64
	// Curves follows Request.CurveSteps.
	Curves []Curve
	// Mixing is the lower Cholesky factor, count × count by rows, of the correlation of the steps'
	// normal scores. A joint sample is Curve.Value of Mixing times standard normal draws.
	Mixing []float32
	// Borders come with Mixing, and part the series' levels, if it has any. No correlation can say
	// that a level lasts while the noise within it does not, so there Mixing holds within a level,
	// and the level is drawn afresh with the chance Churn in each step.
	Borders []float64
	Churn   float64
}

// Predictor runs a model in buffers of its own. It serves one goroutine.
type Predictor struct {
	model *Model
	tape  *tensor.Tape[float32]
	pass  *network.Pass[float32]
	// scores are the normal scores of the levels asked for, and lanes a result laid out task by task.
	scores, lanes []float32
}

// NewPredictor returns a Predictor for m.
func (m *Model) NewPredictor() *Predictor {
	tape := tensor.NewTape[float32](Batch)
	return &Predictor{model: m, tape: tape, pass: network.NewPass(m.Network, tape)}
}

// Predict writes out[i] for tasks[i]. The tasks must have the same Count.
func (p *Predictor) Predict(tasks []*window.Task, request *Request, out []Prediction) {
	p.scores = p.scores[:0]
	for _, level := range request.Levels {
		p.scores = append(p.scores, float32(mathext.NormalQuantile(level)))
	}
	for start := 0; start < len(tasks); start += Batch {
		end := min(start+Batch, len(tasks))
		p.predictBatch(tasks[start:end], request, out[start:end])
	}
}

func (p *Predictor) predictBatch(tasks []*window.Task, request *Request, out []Prediction) {
	t := p.tape
	t.Reset(p.model.Weights, nil)
	distribution := p.pass.Predict(tasks)
	for i := range out {
		out[i].Quantiles, out[i].Curves, out[i].Mixing = out[i].Quantiles[:0], out[i].Curves[:0], out[i].Mixing[:0]
	}
	each := func(x tensor.Tensor, use func(*window.Task, *Prediction, []float32)) {
		p.lanes = t.ToLanes(p.lanes, x)
		size := x.Rows() * x.Cols()
		for i, task := range tasks {
			use(task, &out[i], p.lanes[i*size:][:size])
		}
	}
	if len(p.scores) > 0 {
		each(t.RunningMax(distribution.Values(t.Column(p.scores...))), setQuantiles)
	}
	for _, step := range request.CurveSteps {
		point := distribution.At(step)
		each(point.Values(t.Column(curveScores32[:]...)), func(task *window.Task, out *Prediction, points []float32) {
			out.Curves = append(out.Curves, newCurve(centreAt(task, step), task.Scale, points))
		})
	}
	for i, task := range tasks {
		widen(&out[i], task, request, p.scores)
	}
	if request.Joint {
		each(t.Cholesky(distribution.Correlation()), func(task *window.Task, out *Prediction, factor []float32) {
			out.Mixing, out.Borders, out.Churn = append(out.Mixing, factor...), out.Borders[:0], float64(task.Churn)
			for i, border := range task.Borders {
				if task.Gaps[i] > 0 {
					out.Borders = append(out.Borders, centreAt(task, 0)+task.Scale*float64(border))
				}
			}
		})
	}
}

func centreAt(task *window.Task, step int) float64 {
	if len(task.Offset) == 0 {
		return task.Centre
	}
	return task.Centre + task.Offset[step]
}

func setQuantiles(task *window.Task, out *Prediction, scaled []float32) {
	out.Quantiles = slices.Grow(out.Quantiles, len(scaled))[:len(scaled)]
	for row := 0; row < len(scaled); row += task.Count {
		path := out.Quantiles[row:][:task.Count]
		for step, x := range scaled[row:][:task.Count] {
			path[step] = centreAt(task, step) + task.Scale*float64(x)
		}
	}
}
