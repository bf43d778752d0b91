package adapt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"tidecast/models"
	"tidecast/models/train"
)

const (
	// tolerated is the most that the loss on earlier series may rise by.
	tolerated = 0.01
	// The held-back windows are compared in so many parts, each of other series or times. A gain
	// counts for what is left of it after so many standard errors over those.
	heldBackParts, standardErrors = 8, 1.25
)

// strengths are the shares of a learnt change that are tried.
var strengths = [...]float32{0.25, 0.5, 0.75, 1}

// ErrNoBetter says that no adapted model beat the one given.
var ErrNoBetter = errors.New("adapting made the model no better")

// Learner is a way to improve a model step by step.
type Learner interface {
	// Step learns from a few tasks when the given share of the run is done, and returns their number.
	Step(done float64) int
	// Model returns the model with the given share of what has been learnt.
	Model(strength float32) *models.Model
}

// Descend runs a learner and tries what it has learnt at several strengths. It keeps the model whose
// gain on the held-back windows is surest, among those that have not forgotten the earlier ones.
func Descend(ctx context.Context, from *models.Model, learner Learner, windows *Windows, options Options) (Outcome, error) {
	before := windows.try(from)
	if !finite(before.HeldBack) {
		return Outcome{}, errors.New("the newest part of the series never changes, so no model can be judged on it")
	}
	for done := 0; done < options.Tasks; {
		if err := ctx.Err(); err != nil {
			return Outcome{}, err
		}
		done += learner.Step(float64(done) / float64(options.Tasks))
		if options.Progress != nil {
			options.Progress(min(done, options.Tasks))
		}
	}
	var trials []trial
	for _, strength := range strengths {
		trials = append(trials, windows.try(learner.Model(strength)))
	}
	return choose(trials, before)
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

// sureGain is the fall in a part's loss from that of another trial, less some standard errors. The
// doubt grows in step with the strength while the gain levels off, so a doubtful gain is taken weakly.
func (t trial) sureGain(before trial) float64 {
	mean, deviation := stat.MeanStdDev(floats.SubTo(make([]float64, heldBackParts), before.parts, t.parts), nil)
	return mean - standardErrors*stat.StdErr(deviation, heldBackParts)
}

// fault says why the trial's model must not replace that of another, if it must not.
func (t trial) fault(before trial) error {
	switch {
	case !(t.HeldBack < before.HeldBack):
		return fmt.Errorf("%w on the held-back readings", ErrNoBetter)
	case t.sureGain(before) <= 0:
		return fmt.Errorf("%w on the held-back readings than chance might", ErrNoBetter)
	case t.Earlier > before.Earlier*(1+tolerated):
		return fmt.Errorf("%w without a cost to the series of its earlier runs", ErrNoBetter)
	}
	return nil
}

func choose(trials []trial, before trial) (Outcome, error) {
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(b.sureGain(before), a.sureGain(before)) })
	best := trials[max(0, slices.IndexFunc(trials, func(t trial) bool { return t.fault(before) == nil }))]
	return Outcome{best.model, before.Losses, best.Losses}, best.fault(before)
}
