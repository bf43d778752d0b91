// Package train meta-trains a forecaster: it draws episodes from real and synthetic series, cuts
// them into few-shot tasks with the code that serves the daemon, and descends the loss on all cores.
//
// Training goes in rounds. A round's examples depend only on the seed and its number, so a run
// resumed from a checkpoint ends as an unbroken one would.
package train

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"tidecast/models"
	"tidecast/models/network"
	"tidecast/models/optimise"
	"tidecast/models/tensor"
)

const (
	// RoundTasks examples are cut and shuffled together, so that a batch mixes many series.
	RoundTasks = 4096
	batchTasks = 512
	// shards is the number of parts that a round's examples are drawn in, whatever the number of cores.
	shards = 16
	// One group of lanes in jointEvery also trains the correlation between steps.
	jointEvery = 4
)

// Recipe is all that decides a model's weights, beside the data itself. It is stored in the model.
type Recipe struct {
	Architecture network.Architecture `json:"-"`
	Tasks        int                  `json:"tasks"`
	Rate         float64              `json:"rate"`
	// Synthetic is the share of episodes that are made up.
	Synthetic float64 `json:"synthetic"`
	Seed      uint64  `json:"seed"`
	// Data gives the number of slots in each set, by name.
	Data map[string]int `json:"data"`
}

// record is what a model or a checkpoint says of its making.
type record struct {
	Recipe
	Done       int     `json:"tasks_done"`
	Steps      int     `json:"steps"`
	Validation []Score `json:"validation,omitempty"`
}

// Trainer is a training run in progress.
type Trainer struct {
	recipe     Recipe
	network    *network.Network
	weights    []float32
	optimiser  *optimise.Adam[float32]
	done       int
	episodes   *episodes
	validation *validation
	examples   []Example
	workers    []*worker
}

// New starts a run on sets. If heldOut is empty, the newest part of each series validates it instead.
func New(recipe Recipe, sets, heldOut []Set) (*Trainer, error) {
	for _, set := range slices.Concat(sets, heldOut) {
		if len(set.Series) == 0 {
			return nil, fmt.Errorf("%s has no series of at least %d readings", set.Name, shortestSeries)
		}
	}
	if len(sets) == 0 {
		return nil, errors.New("no data to train on")
	}
	t := &Trainer{recipe: recipe, network: network.New(recipe.Architecture), examples: make([]Example, RoundTasks)}
	t.recipe.Data = map[string]int{}
	for _, set := range sets {
		t.recipe.Data[set.Name] += set.Slots()
	}
	if len(heldOut) > 0 {
		t.validation = newValidation(heldOut, func(s Series) int { return min(1024, len(s.Values)/2) })
	} else {
		t.validation, sets = newValidation(sets, trainingEnd), split(sets)
	}
	t.episodes = newEpisodes(sets, recipe.Synthetic)
	t.weights = tensor.Initial[float32](&t.network.Layout, rand.New(rand.NewPCG(recipe.Seed, 0)))
	t.optimiser = optimise.NewAdam[float32](len(t.weights))
	t.optimiser.SquareMemory, t.optimiser.Decay, t.optimiser.Clip = 0.98, 0.05, 0.5*batchTasks
	t.optimiser.Matrices = optimise.Matrices(&t.network.Layout)
	for range min(runtime.GOMAXPROCS(0), batchTasks/models.Batch) {
		t.workers = append(t.workers, newWorker(t.network))
	}
	return t, nil
}

// Done is the number of tasks learnt from so far.
func (t *Trainer) Done() int { return t.done }

// Run trains until the recipe's tasks are done or ctx ends, calling after between rounds.
func (t *Trainer) Run(ctx context.Context, after func() error) error {
	for t.done < t.recipe.Tasks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := t.round(); err != nil {
			return err
		}
		if err := after(); err != nil {
			return err
		}
	}
	return nil
}

func (t *Trainer) round() error {
	t.share(shards, func(_ *worker, shard int) {
		t.episodes.fill(t.examples[shard*RoundTasks/shards:][:RoundTasks/shards], t.random(1+shard))
	})
	shuffled := make([]*Example, RoundTasks)
	for i, j := range t.random(0).Perm(RoundTasks) {
		shuffled[i] = &t.examples[j]
	}
	stepped := false
	for batch := range slices.Chunk(shuffled, batchTasks) {
		t.share(batchTasks/models.Batch, func(w *worker, group int) {
			w.learn(t.weights, batch[group*models.Batch:][:models.Batch], t.network.Process && group%jointEvery == 0, t.random(1+shards+group))
		})
		gradients := t.workers[0].gradients
		for _, w := range t.workers[1:] {
			for i, g := range w.gradients {
				gradients[i] += g
			}
			clear(w.gradients)
		}
		rate := t.recipe.Rate * optimise.Schedule(min(1, float64(t.done)/float64(t.recipe.Tasks)))
		stepped = t.optimiser.Step(t.weights, gradients, rate) || stepped
		t.done += batchTasks
	}
	if !stepped {
		return fmt.Errorf("training diverged after %d tasks: lower the rate", t.done)
	}
	return nil
}

// random returns the numbered stream of random numbers for the present point of the run.
func (t *Trainer) random(stream int) *rand.Rand {
	return rand.New(rand.NewPCG(t.recipe.Seed+1, uint64(t.done+stream)))
}

// share gives each worker an even run of the jobs, and waits for them.
func (t *Trainer) share(jobs int, do func(w *worker, job int)) {
	var group sync.WaitGroup
	for i, w := range t.workers {
		group.Go(func() {
			for job := i * jobs / len(t.workers); job < (i+1)*jobs/len(t.workers); job++ {
				do(w, job)
			}
		})
	}
	group.Wait()
}

// Model returns the model as it stands, and its validation scores.
func (t *Trainer) Model() (*models.Model, []Score, error) {
	weights := slices.Clone(t.weights)
	scores := t.validation.score(models.New(t.network, weights, nil))
	made, err := json.Marshal(record{t.recipe, t.done, t.optimiser.Steps, scores})
	if err != nil {
		return nil, nil, fmt.Errorf("record the recipe: %w", err)
	}
	return models.New(t.network, weights, made), scores, nil
}

// worker holds what one core needs to take gradients.
type worker struct {
	tape      *tensor.Tape[float32]
	objective *Objective[float32]
	gradients []float32
}

func newWorker(n *network.Network) *worker {
	tape := tensor.NewTape[float32](models.Batch)
	return &worker{tape, NewObjective(n, tape), make([]float32, n.Size)}
}

func (w *worker) learn(weights []float32, examples []*Example, joint bool, random *rand.Rand) {
	w.tape.Reset(weights, w.gradients)
	w.tape.Backward(w.objective.Loss(examples, joint, random))
}
