package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"tidecast/daemon/check"
	"tidecast/daemon/config"
	"tidecast/forecast"
	"tidecast/ingest/datafile"
	"tidecast/models"
	"tidecast/models/adapt"
	"tidecast/models/train"
	"tidecast/window"
)

type adaptCommand struct {
	Files   []string `arg:"" optional:"" name:"file" help:"Files of your series. Without any, the topic of the stream in --config is read."`
	Out     string   `required:"" placeholder:"MODEL" help:"Model file to write. It may be the one given as --model."`
	Tasks   int      `placeholder:"N" help:"Number of few-shot tasks to learn from (default: 30000 for each file)."`
	Seed    uint64   `default:"1" help:"Seed of every random choice."`
	Records int      `default:"1000000" placeholder:"N" help:"How many of the topic's newest records to read (default: 1000000)."`

	streamFlags `embed:""`
	fileFlags   `embed:""`
}

func (*adaptCommand) Help() string {
	return `Starts from --model and leaves its weights as they are, so series of other kinds keep their forecasts. The newest fifth of each series judges the result, and a model that is no better is not written. The file holds a sample of the series, without names or times, for later runs to rehearse.

Examples:

	tidecast adapt meters.csv --out site.safetensors
	tidecast adapt pumps.csv --model site.safetensors --out site.safetensors
	tidecast adapt --config config.toml --out site.safetensors`
}

func (c *adaptCommand) Validate() error {
	switch {
	case len(c.Files) == 0 && c.Config == "":
		return errors.New("name files to adapt to, or give --config to read a stream's topic")
	case c.Tasks < 0 || c.Tasks > 1e8:
		return fmt.Errorf("--tasks is %d: want from 1 to 100000000", c.Tasks)
	case c.Records < 1:
		return fmt.Errorf("--records is %d: want at least 1", c.Records)
	}
	return nil
}

func (c *adaptCommand) Run(ctx context.Context) error {
	model, extras, err := models.LoadWithExtras(c.Settings.Model)
	if err != nil {
		return err
	}
	reservoir, err := adapt.ReservoirOf(extras)
	if err != nil {
		return err
	}
	sets, err := c.readSets(ctx, model)
	if err != nil {
		return err
	}
	options := adapt.Options{Tasks: cmp.Or(c.Tasks, adapt.DefaultTasks*len(sets)), Seed: c.Seed}
	bar := taskBar(options.Tasks)
	options.Progress = func(done int) { _ = bar.Set(done) } // A terminal that cannot be written to is no reason to stop.
	outcome, err := adapt.Run(ctx, model, reservoir, sets, options)
	_ = bar.Clear()
	if outcome.Model != nil {
		printLosses(outcome.Before, outcome.After)
	}
	if errors.Is(err, adapt.ErrNoBetter) {
		return fmt.Errorf("%w, so nothing was written: keep %s, or try again with more readings", err, model.Name())
	} else if err != nil {
		return err
	}
	data, err := outcome.Model.Encode(reservoir.Extras())
	if err != nil {
		return err
	}
	if err := replaceFile(c.Out, data); err != nil {
		return err
	}
	fmt.Printf("Wrote %s to %s, with %d prompts.\n", outcome.Model.Name(), c.Out, outcome.Model.Network.Prompts)
	return nil
}

func printLosses(before, after adapt.Losses) {
	line := func(name string, before, after float64) {
		fmt.Printf("  %-20s %.4f before, %.4f after (%+.1f%%)\n", name, before, after, 100*(after/before-1))
	}
	fmt.Println("Loss over repeating the last reading:")
	line("held-back readings", before.HeldBack, after.HeldBack)
	if before.Earlier > 0 {
		line("earlier runs' series", before.Earlier, after.Earlier)
	}
}

// readSets makes a set of each file, or else one of the stream's topic.
func (c *adaptCommand) readSets(ctx context.Context, model *models.Model) ([]train.Set, error) {
	stream, err := forecast.NewStreamWithModel(c.Settings, model, nil)
	if err != nil {
		return nil, err
	}
	for _, input := range append([]string{c.Config}, c.Files...) {
		if err := refuseToOverwrite(input, c.Out); err != nil {
			return nil, err
		}
	}
	if len(c.Files) == 0 {
		set, err := c.readTopic(ctx, stream)
		return []train.Set{set}, err
	}
	var sets []train.Set
	for _, path := range c.Files {
		readings, err := datafile.Read(path, c.options(c.mapping, stream.Rules().Zone(), c.Settings.Step))
		if err != nil {
			return nil, err
		}
		readings = slices.DeleteFunc(readings, func(r window.Reading) bool { return !stream.Selects(r.Series) })
		sets = append(sets, train.NewSet(path, readings, stream.Rules()))
	}
	return sets, nil
}

func (c *adaptCommand) readTopic(ctx context.Context, stream *forecast.Stream) (train.Set, error) {
	cfg, err := config.Load(c.Config)
	if err != nil {
		return train.Set{}, err
	}
	source, err := chooseStream(cfg.Streams, c.Config, c.Stream)
	if err != nil {
		return train.Set{}, err
	}
	source.Mapping = c.over(source.Mapping)
	readings, refused, err := check.Readings(ctx, cfg, &source, stream, c.Records)
	if refused > 0 {
		warn("records left out as unreadable: %d; 'tidecast check' tells why", refused)
	}
	return train.NewSet("topic "+source.Topic, readings, stream.Rules()), err
}
