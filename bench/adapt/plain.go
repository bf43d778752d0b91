package main

import (
	"context"
	"math/rand/v2"
	"slices"

	"tidecast/models"
	"tidecast/models/adapt"
	"tidecast/models/network"
	"tidecast/models/optimise"
	"tidecast/models/train"
)

// plainLearner is Adam on shuffled batches.
type plainLearner struct {
	*adapt.Descent
	rate    float64
	windows *adapt.Windows
	random  *rand.Rand
}

// fineTuning lets every weight learn.
func fineTuning(from *models.Model, _ *rand.Rand) *plainLearner {
	places := make([]int, len(from.Weights))
	for i := range places {
		places[i] = i
	}
	return &plainLearner{Descent: adapt.NewDescent(network.New(from.Network.Architecture), slices.Clone(from.Weights), places, 0), rate: 4e-4}
}

// singlePrompt learns one prompt that every window gets. It is made of as many of the pool's as a run
// adds. Their margins tie, so all are chosen.
func singlePrompt(from *models.Model, random *rand.Rand) *plainLearner {
	n, weights := adapt.Grow(from, nil, adapt.PromptsForASet, random)
	for j := range n.Prompts {
		weights[n.PromptPool.Keys.Bias.At+j], weights[n.PromptPool.Fences.Bias.At+j] = 1, 1
	}
	if from.Network.Prompts > 0 {
		copy(weights, from.Weights)
	}
	return &plainLearner{Descent: adapt.NewDescent(n, weights, adapt.TermPlaces(n, 0, n.Prompts), adapt.PromptDecay), rate: 0.01}
}

// plainly adapts by a plain learner, on the same windows and with the same verdict as the pool.
func plainly(start func(*models.Model, *rand.Rand) *plainLearner) adapter {
	return func(from *models.Model, _ *adapt.Reservoir, set train.Set, options adapt.Options) (adapt.Outcome, error) {
		random := rand.New(rand.NewPCG(options.Seed, 0))
		windows, err := adapt.Cut([]train.Set{set}, options.Tasks, random)
		if err != nil {
			return adapt.Outcome{}, err
		}
		l := start(from, random)
		l.windows, l.random = windows, random
		return adapt.Descend(context.Background(), from, l, windows, options)
	}
}

func (l *plainLearner) Step(done float64) int {
	const groups = 8
	batch, shares := make([]*train.Example, models.Batch), slices.Repeat([]float32{1.0 / (groups * models.Batch)}, models.Batch)
	for group := range groups {
		for i := range batch {
			from := l.windows.Learn
			if l.random.Float64() < adapt.VariedShare && len(l.windows.Varied) > 0 {
				from = l.windows.Varied
			}
			batch[i] = &from[l.random.IntN(len(from))]
		}
		l.Gather(batch, shares, group%4 == 0, l.random)
	}
	l.Update(l.rate * optimise.Schedule(done))
	return groups * models.Batch
}
