package train

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate"

	"tidecast/models"
	"tidecast/models/network"
	"tidecast/models/synthetic"
	"tidecast/models/tensor"
	"tidecast/window"
)

func small(kind string) network.Architecture {
	a := network.Architectures[kind]
	a.Trunk, a.Point, a.Query = 16, 16, 16
	return a
}

// stirred returns weights far enough from their start that every part of a network has an effect.
func stirred(n *network.Network) []float64 {
	random := rand.New(rand.NewPCG(1, 2))
	weights := tensor.Initial[float64](&n.Layout, random)
	for i := range weights {
		weights[i] += 0.03 * random.NormFloat64()
	}
	return weights
}

// varied returns examples with levels, with days and with a short history.
func varied(t *testing.T) []*Example {
	t.Helper()
	random, values := rand.New(rand.NewPCG(3, 4)), make([]float64, 900)
	for i := range values {
		values[i] = 9*float64(i/31%2) + math.Sin(float64(i)/7.6) + random.NormFloat64()/5
	}
	values[590], values[610] = math.NaN(), math.NaN()
	cutter, examples := NewCutter(Series{values, 900}), []*Example{{}, {}, {}}
	if !cutter.Cut(examples[0], 12, 1) || !cutter.Cut(examples[1], 600, 1) || !cutter.Cut(examples[2], 700, 40) {
		t.Fatal("no example")
	}
	return examples
}

func TestLossGradientMatchesFiniteDifferences(t *testing.T) {
	examples := varied(t)
	architectures := map[string]network.Architecture{}
	for kind := range network.Architectures {
		architectures[kind] = small(kind)
	}
	for _, kernel := range network.Kernels {
		a := small("dkt")
		a.Kernel = kernel
		architectures[kernel] = a
	}
	for name, architecture := range architectures {
		t.Run(name, func(t *testing.T) {
			n, tape := network.New(architecture), tensor.NewTape[float64](len(examples))
			objective := NewObjective(n, tape)
			loss := func(weights, gradients []float64) tensor.Tensor {
				tape.Reset(weights, gradients)
				return objective.Loss(examples, false, rand.New(rand.NewPCG(5, 6)))
			}
			weights, gradients := stirred(n), make([]float64, n.Size)
			tape.Backward(loss(weights, gradients))

			random := rand.New(rand.NewPCG(7, 8))
			for _, w := range n.Weights {
				direction := make([]float64, n.Size)
				for i := range w.Rows * w.Cols {
					direction[w.At+i] = random.NormFloat64()
				}
				want := fd.Derivative(func(step float64) float64 {
					return floats.Sum(tape.Values(loss(floats.AddScaledTo(make([]float64, n.Size), weights, step, direction), nil)))
				}, 0, &fd.Settings{Formula: fd.Central, Step: 1e-7})
				if got := floats.Dot(gradients, direction); math.Abs(got-want) > 1e-6*(1+math.Abs(want)) {
					t.Errorf("%s: slope %v, want %v", w.Name, got, want)
				}
			}
		})
	}
}

// Training could learn to exploit the flow's coarse solver, so this uses the trained weights.
func TestTheFlowInvertsAndItsDensityIntegratesToOne(t *testing.T) {
	model, err := models.Load("nggp")
	if err != nil {
		t.Fatal(err)
	}
	weights := make([]float64, len(model.Weights))
	for i, weight := range model.Weights {
		weights[i] = float64(weight)
	}
	_, tasks := pointersTo(append(madeUp(256), *varied(t)[1]))
	tape, grid := tensor.NewTape[float64](1), floats.Span(make([]float64, 10001), -5, 5)
	for i := 0; i < len(tasks); i += 32 {
		tape.Reset(weights, nil)
		all := network.NewPass(model.Network, tape).Predict(tasks[i : i+1])
		point := all.At(i / 32 % 2 * (Queries - 1))
		values := point.Values(tape.Column(grid...))
		scores := point.Scores(values)
		drift := floats.Distance(tape.ToLanes(nil, scores), grid, math.Inf(1))

		// Few quantiles fall between modes, so the integral needs evenly spaced values as well.
		at := tape.ToLanes(nil, values)
		at = append(at, floats.Span(make([]float64, 10000), at[2000], at[8000])...)
		slices.Sort(at)
		_, logDensity := point.Density(tape.Column(at...))
		mass := integrate.Trapezoidal(at, tape.ToLanes(nil, tape.Exp(logDensity)))
		if t.Logf("task %d: scores come back off by %.4f, and the density integrates to %.4f", i, drift, mass); drift > 0.01 || math.Abs(mass-1) > 0.01 {
			t.Error("want both within 0.01")
		}
	}
}

func newSmallTrainer(t *testing.T, seed uint64) *Trainer {
	t.Helper()
	set := Set{Name: "made up"}
	for i := range 6 {
		values, step := synthetic.Series(rand.New(rand.NewPCG(uint64(i), 0)), 1500)
		set.Series = append(set.Series, Series{values[:1500], step})
	}
	trainer, err := New(Recipe{Architecture: small("nggp"), Tasks: 2 * RoundTasks, Rate: 0.01, Synthetic: 0.5, Seed: seed}, []Set{set}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return trainer
}

func TestTrainingLearnsAndResumesExactly(t *testing.T) {
	checkpoint := func(trainer *Trainer) ([]byte, float64) {
		data, scores, err := trainer.Checkpoint()
		if err != nil {
			t.Fatal(err)
		}
		return data, scores[0].Loss
	}
	unbroken := newSmallTrainer(t, 1)
	_, before := checkpoint(unbroken)
	var halfway []byte
	if err := unbroken.Run(t.Context(), func() error {
		if unbroken.Done() == RoundTasks {
			halfway, _ = checkpoint(unbroken)
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	want, after := checkpoint(unbroken)
	if after > 0.95*before {
		t.Errorf("validation loss went from %v to %v", before, after)
	}

	resumed := newSmallTrainer(t, 1)
	if err := errors.Join(resumed.Resume(halfway), resumed.Run(t.Context(), func() error { return nil })); err != nil {
		t.Fatal(err)
	}
	if got, _ := checkpoint(resumed); !bytes.Equal(got, want) {
		t.Error("the resumed run ended differently")
	}
	if err := newSmallTrainer(t, 2).Resume(halfway); err == nil || !strings.Contains(err.Error(), "other files or settings") {
		t.Errorf("resuming with another seed: %v", err)
	}
}

func TestACancelledRunStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := newSmallTrainer(t, 1).Run(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestNewSetMasksGapsAndLeavesOutShortSeries(t *testing.T) {
	readings := []window.Reading{{Series: "short", Time: time.Unix(0, 0)}}
	for i := range 100 {
		if i != 70 {
			readings = append(readings, window.Reading{Series: "long", Time: time.Unix(int64(60*i), 0), Value: float64(i)})
		}
	}
	rules, err := window.Options{}.Compile()
	if err != nil {
		t.Fatal(err)
	}
	set := NewSet("file", readings, rules)
	if len(set.Series) != 1 {
		t.Fatalf("%d series", len(set.Series))
	}
	if s := set.Series[0]; s.Step != 60 || len(s.Values) != 100 || !math.IsNaN(s.Values[70]) || s.Values[71] != 71 {
		t.Errorf("step %v, values %v", s.Step, s.Values)
	}
}
