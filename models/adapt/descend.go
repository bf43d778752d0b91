package adapt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"tidecast/models"
	"tidecast/models/network"
	"tidecast/models/train"
)

const (
	// So many times in a run the weights join their average, and at every checkEvery'th that is tried.
	snapshots, checkEvery = 60, 20
	// tolerated is the most that the loss on earlier series may rise by.
	tolerated = 0.01
	// The held-back windows are compared in so many parts, each of other series or times. A gain must
	// exceed so many standard errors over those.
	heldBackParts, standardErrors = 8, 1.25
)

// strengths are the shares of a learnt change that are tried. Where series drift, a part does better than all.
var strengths = [...]float32{0.5, 1}

// ErrNoBetter says that no adapted model beat the one given.
var ErrNoBetter = errors.New("adapting made the model no better")

// Learner is a way to improve a model step by step.
type Learner interface {
	// Step learns from a few tasks when the given share of the run is done, and returns their number.
	Step(done float64) int
	// Current returns the weights as they stand, to be read before the next step.
	Current() (network.Architecture, []float32)
}

// Descend runs a learner and tries running averages of its weights. It keeps the model that does best
// on the held-back windows, among those that gain clearly there and have not forgotten the earlier ones.
func Descend(ctx context.Context, from *models.Model, learner Learner, windows *Windows, options Options) (Outcome, error) {
	before := windows.try(from)
	if !finite(before.HeldBack) {
		return Outcome{}, errors.New("the newest part of the series never changes, so no model can be judged on it")
	}
	architecture, weights := learner.Current()
	n, start, average := network.New(architecture), slices.Clone(weights), slices.Clone(weights)
	var trials []trial
	for snapshot, done := 1, 0; snapshot <= snapshots; snapshot++ {
		for done < options.Tasks*snapshot/snapshots {
			if err := ctx.Err(); err != nil {
				return Outcome{}, err
			}
			done += learner.Step(float64(done) / float64(options.Tasks))
			if options.Progress != nil {
				options.Progress(min(done, options.Tasks))
			}
		}
		// Later weights count for more, as the cube of the time.
		_, weights = learner.Current()
		moveTowards(average, weights, 4/float32(snapshot+3))
		if snapshot%checkEvery == 0 {
			for _, strength := range strengths {
				trials = append(trials, windows.try(models.New(n, moveTowards(slices.Clone(start), average, strength), nil)))
			}
		}
	}
	return choose(trials, before)
}

func moveTowards(weights, target []float32, share float32) []float32 {
	for i, value := range target {
		weights[i] += share * (value - weights[i])
	}
	return weights
}

// trial is a model with its losses, and the loss on each part of the held-back windows.
type trial struct {
	model *models.Model
	Losses
	parts []float64
}

func (w *Windows) try(model *models.Model) trial {
	t, predictor := trial{model: model}, model.NewPredictor()
	var held train.Tally
	for part := range heldBackParts {
		tally := train.Measure(predictor, w.HeldBack[part*len(w.HeldBack)/heldBackParts:(part+1)*len(w.HeldBack)/heldBackParts])
		t.parts, held.Loss, held.Naive = append(t.parts, tally.Loss), held.Loss+tally.Loss, held.Naive+tally.Naive
	}
	t.HeldBack = held.Loss / held.Naive
	// Without earlier series, or with some that never change, there is no loss to keep.
	if loss, _ := train.Evaluate(predictor, w.Earlier); finite(loss) {
		t.Earlier = loss
	}
	return t
}

func finite(x float64) bool { return !math.IsNaN(x - x) }

// fault says why the trial's model must not replace that of another, if it must not.
func (t trial) fault(before trial) error {
	changes := slices.Clone(t.parts)
	for i, loss := range before.parts {
		changes[i] -= loss
	}
	mean, deviation := stat.MeanStdDev(changes, nil)
	switch {
	case !(mean < 0):
		return fmt.Errorf("%w on the held-back readings", ErrNoBetter)
	case mean+standardErrors*stat.StdErr(deviation, heldBackParts) >= 0:
		return fmt.Errorf("%w on the held-back readings than chance might", ErrNoBetter)
	case t.Earlier > before.Earlier*(1+tolerated):
		return fmt.Errorf("%w without a cost to the series of its earlier runs", ErrNoBetter)
	}
	return nil
}

func choose(trials []trial, before trial) (Outcome, error) {
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.HeldBack, b.HeldBack) })
	best := trials[max(0, slices.IndexFunc(trials, func(t trial) bool { return t.fault(before) == nil }))]
	return Outcome{best.model, before.Losses, best.Losses}, best.fault(before)
}
