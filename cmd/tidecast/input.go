package main

import (
	"context"
	"errors"
	"io"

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
