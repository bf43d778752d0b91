package adapt

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas32"

	"tidecast/models"
	"tidecast/models/optimise"
	"tidecast/models/tensor"
)

// attention gives each window of a support its share in the meta-example:
//
//	shareᵢ = softmaxᵢ tanh(w₂·tanh(W₁·queryᵢ))
//
// The outer tanh keeps a single window from taking over.
type attention struct {
	readQuery, score   tensor.Layer
	weights, gradients []float32
	optimiser          *optimise.Adam[float32]
	tape               *tensor.Tape[float32]
	// scores has a window in each lane of each column.
	scores tensor.Tensor
}

func newAttention(queryWidth int, random *rand.Rand) *attention {
	const hidden = 16
	var layout tensor.Layout
	a := &attention{
		readQuery: layout.Layer("query", queryWidth, hidden, math.Sqrt(float64(queryWidth))),
		score:     layout.Layer("score", hidden, 1, 0),
		tape:      tensor.NewTape[float32](models.Batch),
	}
	a.weights, a.gradients, a.optimiser = tensor.Initial[float32](&layout, random), make([]float32, layout.Size), optimise.NewAdam[float32](layout.Size)
	return a
}

// weigh returns the windows' shares, which add up to 1.
func (a *attention) weigh(support []member) []float32 {
	t, columns := a.tape, len(support)/models.Batch
	t.Reset(a.weights, a.gradients)
	queries := t.New(a.readQuery.Weights.Cols, columns)
	queryCells := t.Values(queries)
	for i, m := range support {
		for feature, value := range m.query {
			queryCells[feature*len(support)+i] = float32(value)
		}
	}
	a.scores = t.Tanh(t.Linear(a.score, t.Tanh(t.Linear(a.readQuery, queries))))

	shares := append([]float32(nil), t.Values(t.Exp(a.scores.Detached()))...)
	blas32.Scal(1/blas32.Asum(vectorOf(shares)), vectorOf(shares))
	return shares
}

// learn moves attention towards the windows whose agreement with the query is above the mean.
func (a *attention) learn(shares, agreements []float32) {
	const rate = 0.003
	t, mean := a.tape, blas32.Dot(vectorOf(shares), vectorOf(agreements))
	slopes := t.New(1, a.scores.Cols())
	for i, cells := 0, t.Values(slopes); i < len(cells); i++ {
		cells[i] = shares[i] * (mean - agreements[i])
	}
	t.Backward(t.Mul(a.scores, slopes))
	a.optimiser.Step(a.weights, a.gradients, rate)
}
