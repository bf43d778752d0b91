package models

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"tidecast/window"
)

// Batch is the number of tasks that go through a model together, at the cost of one.
const Batch = 16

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
}

// Model is a trained forecaster. It never changes, so goroutines may share it.
type Model struct{ name string }

// Load returns the model of the given name.
func Load(string) (*Model, error) { return &Model{name: "walk"}, nil }

// Name tells this model apart from any other.
func (m *Model) Name() string { return m.name }

// Predictor runs a model in buffers of its own. It serves one goroutine.
type Predictor struct{}

// NewPredictor returns a Predictor for m.
func (m *Model) NewPredictor() *Predictor { return &Predictor{} }

// Predict writes out[i] for tasks[i]. The tasks must have the same Count.
func (p *Predictor) Predict(tasks []*window.Task, request *Request, out []Prediction) {
	for i, task := range tasks {
		noise, moves := 1e-3, 1e-3
		for k := window.Recent - 64; k < window.Recent; k++ {
			if move := float64((task.Recent[k] - task.Recent[k-1]) * task.Gain); !math.IsNaN(move) {
				noise, moves = noise+1.25*min(math.Abs(move), 40), moves+1
			}
		}
		deviation := func(step int) float64 { return noise / moves * math.Sqrt(float64(task.First+step)) }
		centre := func(step int) float64 {
			if len(task.Offset) > 0 {
				return task.Centre + task.Offset[step]
			}
			return task.Centre
		}
		o := &out[i]
		o.Quantiles, o.Curves, o.Mixing = o.Quantiles[:0], o.Curves[:0], o.Mixing[:0]
		for _, level := range request.Levels {
			z := mathext.NormalQuantile(level)
			for step := range task.Count {
				o.Quantiles = append(o.Quantiles, centre(step)+task.Scale*z*deviation(step))
			}
		}
		for _, step := range request.CurveSteps {
			curve := Curve{Centre: centre(step), Scale: task.Scale}
			for k, z := range curveScores {
				curve.Points[k] = float32(z * deviation(step))
			}
			o.Curves = append(o.Curves, curve)
		}
		for row := 0; request.Joint && row < task.Count; row++ {
			o.Mixing = append(o.Mixing, slices.Repeat([]float32{float32(1 / math.Sqrt(float64(row+1)))}, row+1)...)
			o.Mixing = append(o.Mixing, make([]float32, task.Count-row-1)...)
		}
	}
}
