package main

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"tidecast/models/optimise"
	"tidecast/models/tensor"
)

// plan is how long and how fast to train.
type plan struct {
	steps int
	rate  float64
	// The authors hold a low rate for long. A short run needs a high one, and stays stable by
	// annealing it and by clipping gradients.
	anneal bool
}

// objective returns the loss of one step, and adds its gradient to gradients.
type objective[T tensor.Float] func(random *rand.Rand, weights, gradients []T) T

// descend propagates the gradient of the loss's mean over the lanes, and returns that mean.
func descend(t *laneTape, loss tensor.Tensor) (mean float32) {
	shares := t.Scale(loss, 1/float32(t.Lanes()))
	t.Backward(shares)
	for _, share := range t.Values(shares) {
		mean += share
	}
	return mean
}

// checkpoint is a training in progress. Each step seeds its own generator, so none is stored.
type checkpoint[T tensor.Float] struct {
	Step    int
	Weights []T
	Adam    *optimise.Adam[T]
}

const checkpointEvery = 10 * time.Second

// train returns the weights after the plan's steps. A full run keeps a checkpoint under the name,
// and goes on from the one that it finds.
func train[T tensor.Float](s *study, name string, layout *tensor.Layout, p plan, loss objective[T]) ([]T, error) {
	state := checkpoint[T]{Weights: tensor.Initial[T](layout, s.random("start", name)), Adam: optimise.NewAdam[T](layout.Size)}
	if p.anneal {
		state.Adam.SquareMemory, state.Adam.Clip = 0.99, 1
	}
	path := filepath.Join(s.Out, fmt.Sprintf("%s seed %d.checkpoint", name, s.Seed))
	if s.Full {
		if err := state.load(path); err != nil {
			return nil, fmt.Errorf("%s: %w; remove it to train afresh", path, err)
		}
	}
	if state.Step > 0 {
		fmt.Fprintf(s.progress, "%s: resuming after step %d of %d\n", name, state.Step, p.steps)
	}
	gradients, began, reported := make([]T, layout.Size), time.Now(), time.Now()
	for state.Step < p.steps {
		value, rate := loss(s.random(name, state.Step), state.Weights, gradients), p.rate
		if p.anneal {
			rate *= optimise.Schedule(float64(state.Step) / float64(p.steps))
		}
		state.Adam.Step(state.Weights, gradients, rate)
		if state.Step++; state.Step < p.steps && time.Since(reported) < checkpointEvery {
			continue
		}
		fmt.Fprintf(s.progress, "%s: step %d of %d, loss %.3f, %.0f s\n", name, state.Step, p.steps, value, time.Since(began).Seconds())
		reported = time.Now()
		if s.Full {
			if err := state.save(path); err != nil {
				return nil, err
			}
		}
	}
	return state.Weights, nil
}

// load leaves the checkpoint as it is if there is no file.
func (c *checkpoint[T]) load(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	size := len(c.Weights)
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(c); err != nil {
		return err
	}
	if len(c.Weights) != size {
		return fmt.Errorf("holds %d weights, but the model has %d", len(c.Weights), size)
	}
	return nil
}

// save replaces the file in one step, so an interruption leaves the last checkpoint whole.
func (c *checkpoint[T]) save(path string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(c); err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
