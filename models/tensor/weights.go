package tensor

import (
	"math"
	"math/rand/v2"

	"tidecast/models/vector"
)

// Weight is a named matrix of learnt numbers, stored by rows in a model's one flat slice.
type Weight struct {
	Name           string
	At, Rows, Cols int
	// Frozen weights get no gradient, which spares the backward pass the work.
	Frozen bool
	// Start gives the ith number's value before training.
	Start func(random *rand.Rand, i int) float64
}

// Of returns the weight's part of a slice laid out like the model's weights.
func Of[T any](w *Weight, all []T) []T { return all[w.At:][:w.Rows*w.Cols] }

// Layout assigns each weight of a model its place.
type Layout struct {
	Weights []*Weight
	// Size is the length of the slice that holds them all.
	Size int
}

// Add makes room for a weight.
func (l *Layout) Add(name string, rows, cols int, start func(random *rand.Rand, i int) float64) *Weight {
	const cacheLine = 16
	w := &Weight{Name: name, At: l.Size, Rows: rows, Cols: cols, Start: start}
	l.Weights = append(l.Weights, w)
	l.Size += (rows*cols + cacheLine - 1) / cacheLine * cacheLine
	return w
}

// Uniform starts a weight at random between −bound and bound.
func Uniform(bound float64) func(*rand.Rand, int) float64 {
	return func(random *rand.Rand, _ int) float64 { return bound * (2*random.Float64() - 1) }
}

// Layer is an affine map from the rows of a tensor to new rows.
type Layer struct{ Weights, Bias *Weight }

// Layer makes room for a layer whose numbers start within ±gain/√inputs. In float32 it trains
// fastest when inputs is a multiple of vector.Lanes.
func (l *Layout) Layer(name string, inputs, outputs int, gain float64) Layer {
	start := Uniform(gain / math.Sqrt(float64(inputs)))
	return Layer{l.Add(name+".weight", outputs, inputs, start), l.Add(name+".bias", outputs, 1, start)}
}

// Initial returns the weights before training.
func Initial[T Float](l *Layout, random *rand.Rand) []T {
	weights := make([]T, l.Size)
	for _, w := range l.Weights {
		for i := range w.Rows * w.Cols {
			weights[w.At+i] = T(w.Start(random, i))
		}
	}
	return weights
}

// Weight returns w as a tensor, the same in each lane.
func (t *Tape[T]) Weight(w *Weight) Tensor {
	x := t.result(w.Rows, w.Cols, !w.Frozen)
	t.Direct(func() {
		vector.Dense(vector.Shape{Rows: w.Rows * w.Cols, Cols: 1, Lanes: t.lanes}, 1, T(math.Inf(-1)), t.matrix(x.Reshape(w.Rows*w.Cols, 1)), t.noBias(),
			vector.Matrix[T]{Data: t.weights, View: vector.View{At: w.At, Row: 1}}, t.noBias(), t.matrix(t.one))
	}, x, t.zero, t.one)
	if x.learns() {
		t.record(func() { t.gatherLanes(w, x.Gradient()) })
	}
	return x
}

// gatherLanes adds g, summed over its lanes, to the weight's gradient.
func (t *Tape[T]) gatherLanes(w *Weight, g Tensor) {
	gradient, values := Of(w, t.gradients), t.Values(g)
	for i := range gradient {
		var sum T
		for _, value := range values[i*t.lanes:][:t.lanes] {
			sum += value
		}
		gradient[i] += sum
	}
}
