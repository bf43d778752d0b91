package main

import (
	"context"
	"math/rand/v2"
	"slices"

	"tidecast/models"
	"tidecast/models/adapt"
	"tidecast/models/network"
	"tidecast/models/optimise"
	"tidecast/models/tensor"
	"tidecast/models/train"
)

// plainLearner is Adam on shuffled batches, for whichever weights are not frozen.
type plainLearner struct {
	network            *network.Network
	weights, gradients []float32
	// from is where the weights that learn begin.
	from      int
	rate      float64
	optimiser *optimise.Adam[float32]
	tape      *tensor.Tape[float32]
	objective *train.Objective[float32]
	examples  []train.Example
	random    *rand.Rand
}

// fineTuning lets every weight learn.
func fineTuning(from *models.Model) *plainLearner {
	return &plainLearner{network: network.New(from.Network.Architecture), weights: slices.Clone(from.Weights), rate: 3e-4}
}

// singlePrompt learns one prompt that every window gets.
func singlePrompt(from *models.Model) *plainLearner {
	n, weights := adapt.Grow(from, nil, 1)
	pool := n.PromptPool
	weights[pool.Keys.Bias.At], weights[pool.Fences.Bias.At] = 1, 1
	if from.Network.Prompts > 0 {
		copy(weights, from.Weights)
	}
	pool.Values.Weights.Frozen = false
	return &plainLearner{network: n, weights: weights, from: pool.Values.Weights.At, rate: 0.01}
}

// plainly adapts by a plain learner, on the same windows and with the same averaging and choice of model as the pool.
func plainly(start func(*models.Model) *plainLearner) adapter {
	return func(from *models.Model, _ *adapt.Reservoir, set train.Set, options adapt.Options) (adapt.Outcome, error) {
		l := start(from)
		l.random = rand.New(rand.NewPCG(options.Seed, 0))
		windows, err := adapt.Cut([]train.Set{set}, options.Tasks, l.random)
		if err != nil {
			return adapt.Outcome{}, err
		}
		l.examples, l.gradients = windows.Learn, make([]float32, len(l.weights))
		l.optimiser, l.tape = optimise.NewAdam[float32](len(l.weights)-l.from), tensor.NewTape[float32](models.Batch)
		l.objective = train.NewObjective(l.network, l.tape)
		return adapt.Descend(context.Background(), from, l, windows, options)
	}
}

func (l *plainLearner) Step(done float64) int {
	const groups = 8
	batch := make([]*train.Example, models.Batch)
	for group := range groups {
		for i := range batch {
			batch[i] = &l.examples[l.random.IntN(len(l.examples))]
		}
		l.tape.Reset(l.weights, l.gradients)
		l.tape.Backward(l.objective.Loss(batch, l.network.Process && group%4 == 0, l.random))
	}
	l.optimiser.Step(l.weights[l.from:], l.gradients[l.from:], l.rate*optimise.Schedule(done))
	return groups * models.Batch
}

func (l *plainLearner) Current() (network.Architecture, []float32) {
	return l.network.Architecture, l.weights
}
