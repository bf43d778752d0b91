// Package adapt fits a trained forecaster to a user's series without forgetting. The network's own
// weights stay as they are; each run adds a few prompts to its pool, in three stages:
//
//  1. The windows' queries are clustered into tasks, which need no labels.
//  2. Keys grow from the clusters, and fences part each key's windows from all other kinds.
//  3. The prompts learn from episodes of one task each, on the series and on variations of them,
//     while earlier series are rehearsed.
//
// docs/adapt.md gives the method's sources and what it achieves.
package adapt

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"

	"tidecast/models"
	"tidecast/models/train"
)

const (
	// DefaultTasks suits one set of some tens of series.
	DefaultTasks = 30_000
	// madeUpWindows stand for all the kinds of series that the model knew from the start.
	madeUpWindows = 8192
)

// Options says how to adapt.
type Options struct {
	// Tasks is the number of windows to take gradients of, counting repeats.
	Tasks int    `json:"tasks"`
	Seed  uint64 `json:"seed"`
	// Attention pools each episode's support by learnt attention instead of by its mean.
	Attention bool `json:"attention"`
	// Progress, unless nil, is told the number of tasks done.
	Progress func(done int) `json:"-"`
}

// Losses are pinball losses over that of repeating the last reading.
type Losses struct {
	// HeldBack is on the newest part of the series, which nothing is learnt from.
	HeldBack float64 `json:"held_back"`
	// Earlier is on the series of earlier runs, and 0 if there are none.
	Earlier float64 `json:"earlier,omitempty"`
}

// Outcome is the best model of a run.
type Outcome struct {
	Model  *models.Model `json:"-"`
	Before Losses        `json:"before"`
	After  Losses        `json:"after"`
}

// Run adapts a model to the sets. The reservoir holds the series of the model's earlier runs; on
// success it is offered these. With ErrNoBetter, the outcome tells of the closest attempt.
func Run(ctx context.Context, from *models.Model, reservoir *Reservoir, sets []train.Set, options Options) (Outcome, error) {
	random := rand.New(rand.NewPCG(options.Seed, uint64(reservoir.Seen)))
	windows, err := Cut(sets, options.Tasks, random)
	if err != nil {
		return Outcome{}, err
	}
	windows.Earlier = reservoir.windows()
	strangers := slices.Concat(windows.Earlier, train.Synthetic(madeUpWindows, random))
	learner, err := newPromptLearner(from, windows, strangers, len(sets), options.Attention, random)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := Descend(ctx, from, learner, windows, options)
	if err != nil {
		return outcome, err
	}
	for _, set := range sets {
		reservoir.offer(set, random)
	}
	outcome.Model.Recipe, err = json.Marshal(struct {
		From       string          `json:"adapted_from"`
		FromRecipe json.RawMessage `json:"adapted_from_recipe,omitempty"`
		Options
		Outcome
	}{from.Name(), from.Recipe, options, outcome})
	return outcome, err
}
