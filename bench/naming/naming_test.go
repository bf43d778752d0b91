package main

import (
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"tidecast/models/naming"
	"tidecast/models/tensor"
	"tidecast/models/vector"
)

func shipped(t *testing.T) *naming.Model {
	t.Helper()
	model, err := naming.Embedded()
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestTrainingRepeats(t *testing.T) {
	command := trainCommand{Kinds: 48, EncoderSteps: 3, FieldSteps: 2, Seed: 1}
	first, err := command.train()
	if err != nil {
		t.Fatal(err)
	}
	if second, err := command.train(); err != nil || !slices.Equal(first.Weights, second.Weights) {
		t.Errorf("a second run gave other weights, or the error %v", err)
	}
}

func TestTheShippedODEBeatsMeansOnHeldOutShapes(t *testing.T) {
	c := comparison{compareCommand: &compareCommand{Episodes: 160, Seed: 5}, model: shipped(t), w: io.Discard}
	p := fixedPlan(simulate(rand.New(rand.NewPCG(5, 0)), "", heldOutFamilies, 55, shapeAlone), 1, fullAge, mixedPool)
	if plain, refined := stat.Mean(c.measure(means, p).accuracy, nil), stat.Mean(c.measure(neuralODE, p).accuracy, nil); refined < plain+2 {
		t.Errorf("accuracy %.1f with the ODE and %.1f without", refined, plain)
	}
}

func TestTheGradientThroughTheODEMatchesFiniteDifferences(t *testing.T) {
	random, model := rand.New(rand.NewPCG(1, 0)), shipped(t)
	weights := tensor.Initial[float32](&model.Layout, random)
	for i, weight := range weights {
		if weight == 0 { // A layer of zeros would hide the gradients behind it.
			weights[i] = float32(uniform(random, -0.1, 0.1))
		}
	}
	var b batch
	b.reset(14)
	p := fixedPlan(simulate(random, "", trainingFamilies, 12, everything), 2, fullAge, slices.Repeat([]int{2}, ways+unlisted))
	for range vector.Lanes {
		b.add(random, p)
	}
	tape, gradients := tensor.NewTape[float32](vector.Lanes), make([]float32, model.Size)
	loss := func(gradients []float32) (sum float64) {
		tape.Reset(weights, gradients)
		episode, asked := b.encode(tape, model.Network)
		losses := crossEntropy(tape, neuralODE.learn(tape, model.Network, episode).LogOdds(tape, asked), unlistedDiscount)
		for _, value := range tape.Values(losses) {
			sum += float64(value)
		}
		tape.Backward(losses)
		return sum
	}
	loss(gradients)
	for _, w := range model.Layout.Weights {
		part := tensor.Of(w, gradients)
		steepest := slices.MaxFunc(part, func(a, b float32) int { return int(math.Copysign(1, float64(a*a-b*b))) })
		const step = 2e-3
		weight := &tensor.Of(w, weights)[slices.Index(part, steepest)]
		*weight += step
		above := loss(nil)
		*weight -= 2 * step
		want := (above - loss(nil)) / (2 * step)
		if *weight += step; math.Abs(float64(steepest)-want) > 0.03*math.Abs(want)+0.05 {
			t.Errorf("%s: gradient %v, want %v", w.Name, steepest, want)
		}
	}
}
