package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"tidecast/forecast"
	"tidecast/ingest/datafile"
	"tidecast/window"
)

// fileSource stands where the daemon's ids have a topic and a partition.
const fileSource = "file/0"

// fileInput is the argument and the flags of a command that runs a file through the engine.
type fileInput struct {
	File string `arg:"" help:"CSV or JSON Lines, gzipped or not; - for standard input."`

	streamFlags `embed:""`
	fileFlags   `embed:""`
}

// process runs the whole file through an engine, and calls take with each batch's output.
func (f *fileInput) process(ctx context.Context, stream *forecast.Stream, mode forecast.Mode, take func(*forecast.Output)) (*forecast.Engine, error) {
	engine := forecast.NewEngine(stream, fileSource)
	var out forecast.Output
	err := f.read(ctx, stream, mode, func(batch []forecast.Input) error {
		engine.Process(batch, &out)
		take(&out)
		return nil
	})
	if err != nil {
		return nil, err
	}
	engine.Settle(mode, &out)
	take(&out)
	return engine, nil
}

// read calls take with each batch of the file's readings, while the next batch is being parsed.
func (f *fileInput) read(ctx context.Context, stream *forecast.Stream, mode forecast.Mode, take func([]forecast.Input) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches, failed := make(chan []forecast.Input), make(chan error, 1)
	// Nothing waits for this goroutine, since a read from standard input cannot be interrupted.
	go func() { failed <- f.parse(ctx, stream, mode, batches) }()

	progress := newProgress()
	defer progress.clear()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-failed:
			return err
		case batch := <-batches:
			if err := take(batch); err != nil {
				return err
			}
			progress.add(len(batch))
		}
	}
}

// parse sends batches from two buffers in turn: once one is received, the other is free again.
func (f *fileInput) parse(ctx context.Context, stream *forecast.Stream, mode forecast.Mode, batches chan<- []forecast.Input) error {
	file, err := datafile.Open(f.File, f.options(f.mapping, stream.Rules().Zone(), f.Settings.Step))
	if err != nil {
		return err
	}
	defer file.Close()
	readings := make([]window.Reading, stream.BatchSize())
	var batch, spare []forecast.Input
	for offset := int64(0); ; batch, spare = spare[:0], batch {
		n, err := file.Read(readings)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i := range n {
			batch = append(batch, forecast.Input{Reading: readings[i], Origin: forecast.Origin{Offset: offset}, Mode: mode})
			offset++
		}
		select {
		case batches <- batch:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// progress counts readings on standard error, if that is a terminal and the work is not over at once.
type progress struct {
	bar      *progressbar.ProgressBar
	began    time.Time
	readings int
	wanted   bool
}

func newProgress() *progress {
	return &progress{began: time.Now(), wanted: term.IsTerminal(int(os.Stderr.Fd()))}
}

func (p *progress) add(readings int) {
	p.readings += readings
	if p.bar == nil && p.wanted && time.Since(p.began) > time.Second {
		p.bar = progressbar.NewOptions(-1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
			progressbar.OptionSetDescription("readings"), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetSpinnerChangeInterval(0))
	}
	if p.bar != nil {
		_ = p.bar.Set(p.readings) // A terminal that cannot be written to is no reason to stop.
	}
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// losses gathers what the engine left out, so that a command can say so once, at its end.
type losses struct {
	forecast.Tally
	failures int
	first    forecast.Failure
}

func (l *losses) add(out *forecast.Output) {
	l.Add(&out.Tally)
	if l.failures == 0 && len(out.Failures) > 0 {
		l.first = out.Failures[0]
	}
	l.failures += len(out.Failures)
}

// report tells of dropped readings, and fails if the engine did or if no series was left.
func (l *losses) report(series int) error {
	for reason, n := range l.Dropped {
		if n > 0 {
			warn("readings left out as %s: %d", window.Drop(reason), n)
		}
	}
	if n := l.Noted[window.NoteRepeat]; n > 0 {
		warn("readings in the same step as the one before: %d; on a grid of 0.1 s or more each replaces it, so see --series and --aggregate", n)
	}
	switch {
	case l.failures > 0:
		return fmt.Errorf("%d scores or forecasts failed, the first for series %q: %w", l.failures, l.first.Series, l.first.Err)
	case series == 0 && l.Excluded > 0:
		return errors.New("no series is left by --include and --exclude; a pattern must match the whole name, and * stands for any text")
	case series == 0:
		return errors.New("the file has no readings")
	}
	return nil
}

func warn(format string, args ...any) { fmt.Fprintf(os.Stderr, "tidecast: "+format+"\n", args...) }

// writeFile creates a file from what write gives.
func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// refuseToOverwrite guards an input against an output flag that names the same file.
func refuseToOverwrite(input, output string) error {
	from, fromErr := os.Stat(input)
	to, toErr := os.Stat(output)
	if fromErr == nil && toErr == nil && os.SameFile(from, to) {
		return fmt.Errorf("%s is an input: name another file for the output", output)
	}
	return nil
}
