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
	// plans are those of the latest few kinds of request.
	plans []plan
	// tasks and out are the batch in hand, and lanes a result laid out task by task.
	tasks []*window.Task
	out   []Prediction
	lanes []float32
}

// plan is the work of answering a request for so many steps.
type plan struct {
	request Request
	count   int
	script  tensor.Script
}

// NewPredictor returns a Predictor for m.
func (m *Model) NewPredictor() *Predictor {
	tape := tensor.NewTape[float32](Batch)
	return &Predictor{model: m, tape: tape, pass: network.NewPass(m.Network, tape)}
}

// Predict writes out[i] for tasks[i]. The tasks must have the same Count.
func (p *Predictor) Predict(tasks []*window.Task, request *Request, out []Prediction) {
	for start := 0; start < len(tasks); start += Batch {
		end := min(start+Batch, len(tasks))
		p.tasks, p.out = tasks[start:end], out[start:end]
		for i := range p.out {
			answer := &p.out[i]
			answer.Quantiles, answer.Curves, answer.Mixing = answer.Quantiles[:0], answer.Curves[:0], answer.Mixing[:0]
		}
		script := p.scriptFor(request)
		p.pass.Stage(p.tasks)
		script.Play()
	}
}

func (p *Predictor) scriptFor(request *Request) tensor.Script {
	const mostPlans = 4
	count := p.tasks[0].Count
	for _, known := range p.plans {
		if r := &known.request; known.count == count && r.Joint == request.Joint && slices.Equal(r.Levels, request.Levels) && slices.Equal(r.CurveSteps, request.CurveSteps) {
			return known.script
		}
	}
	own := Request{slices.Clone(request.Levels), slices.Clone(request.CurveSteps), request.Joint}
	script := p.tape.Script(p.model.Weights, func() { p.answer(&own) })
	p.plans = append(p.plans[max(0, len(p.plans)+1-mostPlans):], plan{own, count, script})
	return script
}

func (p *Predictor) answer(request *Request) {
	t, distribution := p.tape, p.pass.Predict(p.tasks)
	scores := make([]float32, len(request.Levels))
	for i, level := range request.Levels {
		scores[i] = float32(mathext.NormalQuantile(level))
	}
	if len(scores) > 0 {
		p.deliver(t.RunningMax(distribution.Values(t.Column(scores...))), setQuantiles)
	}
	for _, step := range request.CurveSteps {
		point := distribution.At(step)
		p.deliver(point.Values(t.Column(curveScores32[:]...)), func(task *window.Task, out *Prediction, points []float32) {
			out.Curves = append(out.Curves, newCurve(centreAt(task, step), task.Scale, points))
		})
	}
	t.Direct(func() {
		for i, task := range p.tasks {
			widen(&p.out[i], task, request, scores)
		}
	})
	if request.Joint {
		p.deliver(t.Cholesky(distribution.Correlation()), setMixing)
	}
}

// deliver hands each task of the batch its lane of x.
func (p *Predictor) deliver(x tensor.Tensor, use func(*window.Task, *Prediction, []float32)) {
	whole, size := p.tape.Compact(x), x.Rows()*x.Cols()
	p.tape.Direct(func() {
		p.lanes = p.tape.ToLanes(p.lanes, whole)
		for i, task := range p.tasks {
			use(task, &p.out[i], p.lanes[i*size:][:size])
		}
	}, whole)
}

func setMixing(task *window.Task, out *Prediction, factor []float32) {
	out.Mixing, out.Borders, out.Churn = append(out.Mixing, factor...), out.Borders[:0], float64(task.Churn)
	for i, border := range task.Borders {
		if task.Gaps[i] > 0 {
			out.Borders = append(out.Borders, centreAt(task, 0)+task.Scale*float64(border))
		}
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
