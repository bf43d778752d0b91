// Package optimise turns gradients into steps on a flat slice of weights.
package optimise

import (
	"math"

	"tidecast/models/tensor"
)

const (
	meanMemory = 0.9
	epsilon    = 1e-8
)

// Adam is the Adam optimiser with decoupled weight decay. Steps, Mean and Square are all
// that a checkpoint needs.
type Adam[T tensor.Float] struct {
	// SquareMemory is β₂. Decay shrinks each weight by that share of the rate at each step.
	SquareMemory, Decay float64
	// Clip, unless 0, is the greatest norm of a gradient; a longer one is scaled down.
	Clip float64
	// Matrices, in the order of their places, take Muon's steps instead of Adam's.
	Matrices []*tensor.Weight

	Steps        int
	Mean, Square []T

	orthogonaliser orthogonaliser[T]
}

// NewAdam returns plain Adam, without decay or clipping, for so many weights.
func NewAdam[T tensor.Float](size int) *Adam[T] {
	return &Adam[T]{SquareMemory: 0.999, Mean: make([]T, size), Square: make([]T, size)}
}

// Step moves the weights against the gradients, and zeroes those. A gradient that is not finite
// moves nothing, and Step reports false.
func (a *Adam[T]) Step(weights, gradients []T, rate float64) bool {
	defer clear(gradients)
	var squares float64
	for _, g := range gradients {
		squares += float64(g) * float64(g)
	}
	if math.IsNaN(squares) || math.IsInf(squares, 0) {
		return false
	}
	scale := T(1)
	if norm := math.Sqrt(squares); a.Clip > 0 && norm > a.Clip {
		scale = T(a.Clip / norm)
	}
	a.Steps++
	for i, g := range gradients {
		// Without this nudge, the moments of a weight that gets no gradient fade into slow subnormal numbers.
		gradients[i] = g*scale + 1e-18
		a.Mean[i] += (1 - meanMemory) * (gradients[i] - a.Mean[i])
		weights[i] *= T(1 - rate*a.Decay)
	}
	done := 0
	for _, w := range a.Matrices {
		a.adamStep(weights, gradients, done, w.At, rate)
		a.muonStep(w, weights, gradients, rate)
		done = w.At + w.Rows*w.Cols
	}
	a.adamStep(weights, gradients, done, len(weights), rate)
	return true
}

func (a *Adam[T]) adamStep(weights, gradients []T, from, to int, rate float64) {
	if from == to {
		return
	}
	meanRate := T(rate / (1 - math.Pow(meanMemory, float64(a.Steps))))
	unbias, forget := T(1/(1-math.Pow(a.SquareMemory, float64(a.Steps)))), T(1-a.SquareMemory)
	for i := from; i < to; i++ {
		a.Square[i] += forget * (gradients[i]*gradients[i] - a.Square[i])
		weights[i] -= meanRate * a.Mean[i] / (T(math.Sqrt(float64(a.Square[i]*unbias))) + epsilon)
	}
}

// Schedule is the share of the peak rate to use when the given share of training is done: a short
// rise, then a straight fall to 0.
func Schedule(done float64) float64 {
	const warmUp = 0.02
	return min(0.02+done/warmUp, (1-done)/(1-warmUp))
}
