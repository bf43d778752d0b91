package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"tidecast/ingest"
	"tidecast/ingest/datafile"
	"tidecast/models/network"
	"tidecast/models/train"
	"tidecast/window"
)

type trainCommand struct {
	Files     []string      `arg:"" name:"file" help:"Files of real series; each is one set."`
	Out       string        `required:"" placeholder:"MODEL" help:"Model file to write."`
	Kind      string        `enum:"nggp,dkt,cnp,flow" default:"nggp" help:"Kind of model: nggp, dkt, cnp, or flow (nggp without its GP)."`
	Kernel    string        `placeholder:"KERNEL" help:"The GP's kernel in the lag: nkn, rbf, matern, rq, periodic, spectral or linear (default: a sum of six)."`
	Tasks     int           `default:"2000000" help:"Number of few-shot tasks to learn from."`
	Rate      float64       `default:"0.0025" help:"Peak learning rate."`
	Synthetic float64       `default:"0.4" help:"Share of made-up series, from 0 to 1."`
	Seed      uint64        `default:"1" help:"Seed of every random choice."`
	HeldOut   []string      `placeholder:"FILE" help:"Files to validate on, in place of the newest 5% of each series."`
	SaveEvery time.Duration `default:"1m" help:"Time between checkpoints."`

	Window    window.Options `embed:"" group:"Stream"`
	fileFlags `embed:""`
}

func (*trainCommand) Help() string {
	return `Progress is saved in MODEL.checkpoint. After an interruption, the same command goes on from there.

Examples:
  tidecast train meters.csv servers.csv.gz --out site.safetensors
  tidecast forecast meters.csv --model site.safetensors`
}

func (c *trainCommand) Validate() error {
	switch {
	case c.Tasks < 1:
		return errors.New("--tasks must be at least 1")
	case !(c.Rate > 0 && c.Rate <= 1):
		return errors.New("--rate must be above 0 and at most 1")
	case !(c.Synthetic >= 0 && c.Synthetic <= 1):
		return errors.New("--synthetic must be from 0 to 1")
	}
	return c.architecture().Validate()
}

func (c *trainCommand) architecture() network.Architecture {
	architecture := network.Architectures[c.Kind]
	architecture.Kernel = c.Kernel
	return architecture
}

func (c *trainCommand) Run(ctx context.Context) error {
	trainer, err := c.start()
	if err != nil {
		return err
	}
	// Saving at once shows a path that cannot be written before any time is spent.
	if err := c.save(trainer); err != nil {
		return err
	}
	bar := taskBar(c.Tasks)
	saved := time.Now()
	err = trainer.Run(ctx, func() error {
		_ = bar.Set(min(trainer.Done(), c.Tasks)) // A terminal that cannot be written to is no reason to stop.
		if time.Since(saved) < c.SaveEvery {
			return nil
		}
		saved = time.Now()
		_ = bar.Clear()
		return c.save(trainer)
	})
	if ctx.Err() != nil {
		return errors.Join(c.save(trainer), err)
	} else if err != nil {
		return err
	}
	return c.finish(trainer)
}

func (c *trainCommand) checkpoint() string { return c.Out + ".checkpoint" }

// start reads the data, and takes up the checkpoint if there is one.
func (c *trainCommand) start() (*train.Trainer, error) {
	sets, err := c.readSets(c.Files)
	if err != nil {
		return nil, err
	}
	heldOut, err := c.readSets(c.HeldOut)
	if err != nil {
		return nil, err
	}
	recipe := train.Recipe{Architecture: c.architecture(), Tasks: c.Tasks, Rate: c.Rate, Synthetic: c.Synthetic, Seed: c.Seed}
	trainer, err := train.New(recipe, sets, heldOut)
	if err != nil {
		return nil, err
	}
	saved, err := os.ReadFile(c.checkpoint())
	if errors.Is(err, fs.ErrNotExist) {
		return trainer, nil
	} else if err != nil {
		return nil, err
	}
	if err := trainer.Resume(saved); err != nil {
		return nil, fmt.Errorf("cannot go on from %s: %w; remove it or choose another --out", c.checkpoint(), err)
	}
	slog.Info("resuming", "checkpoint", c.checkpoint(), "tasks", trainer.Done())
	return trainer, nil
}

func (c *trainCommand) readSets(paths []string) ([]train.Set, error) {
	rules, err := c.Window.Compile()
	if err != nil {
		return nil, err
	}
	var sets []train.Set
	for _, path := range paths {
		if err := refuseToOverwrite(path, c.Out); err != nil {
			return nil, err
		}
		readings, err := datafile.Read(path, c.options(ingest.Mapping{}, rules.Zone(), c.Window.Step))
		if err != nil {
			return nil, err
		}
		sets = append(sets, train.NewSet(filepath.Base(path), readings, rules))
	}
	return sets, nil
}

func (c *trainCommand) save(trainer *train.Trainer) error {
	checkpoint, scores, err := trainer.Checkpoint()
	if err != nil {
		return err
	}
	slog.Info("checkpoint", "tasks", trainer.Done(), "loss_over_naive", scores)
	return replaceFile(c.checkpoint(), checkpoint)
}

func (c *trainCommand) finish(trainer *train.Trainer) error {
	model, scores, err := trainer.Model()
	if err != nil {
		return err
	}
	data, err := model.Encode(nil)
	if err != nil {
		return err
	}
	if err := replaceFile(c.Out, data); err != nil {
		return err
	}
	fmt.Printf("Wrote %s to %s. Validation loss over repeating the last reading:\n", model.Name(), c.Out)
	for _, score := range scores {
		fmt.Println(" ", score)
	}
	return os.Remove(c.checkpoint())
}
