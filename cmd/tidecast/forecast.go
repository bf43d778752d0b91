package main

import (
	"bufio"
	"context"
	"errors"
	"os"
	"slices"

	"tidecast/forecast"
	"tidecast/sink"
)

type forecastCommand struct {
	fileInput `embed:""`

	Format  string `enum:"table,jsonl,csv" default:"table" help:"table, jsonl (one message a series) or csv."`
	Anomaly bool   `help:"Add the last reading's anomaly score. This runs the model on every reading, as replay does."`
}

func (*forecastCommand) Help() string {
	return `Forecasts each series from its last reading.

Examples:

	tidecast forecast meters.csv
	tidecast forecast meters.csv --horizon 48 --quantiles 0.05,0.5,0.95 --floor 0 --format csv
	tidecast forecast meters.csv --include 'meter-7' --total --above 3 --plot meter-7.png`
}

func (c *forecastCommand) Run(ctx context.Context) error {
	c.Settings.Every = 0 // Only the last forecast is wanted, and it depends on no earlier one.
	stream, err := c.stream(c.encoder())
	if err != nil {
		return err
	}
	engine := forecast.NewEngine(stream, fileSource)
	var lost losses
	if err := c.load(ctx, stream, engine, &lost); err != nil {
		return err
	}
	if err := c.print(ctx, stream, engine, &lost); err != nil {
		return err
	}
	return lost.report(engine.Len())
}

func (c *forecastCommand) encoder() forecast.Encoder {
	switch c.Format {
	case "jsonl":
		return func(b []byte, m *forecast.Message) []byte { return append(sink.AppendMessage(b, m), '\n') }
	case "csv":
		return sink.AppendCSV
	default:
		return sink.AppendTable
	}
}

func (c *forecastCommand) load(ctx context.Context, stream *forecast.Stream, engine *forecast.Engine, lost *losses) error {
	mode := forecast.Absorb
	if c.Anomaly {
		mode = forecast.Publish
	}
	var out forecast.Output
	take := func(batch []forecast.Input) error {
		engine.Process(batch, &out)
		lost.add(&out)
		return nil
	}
	if err := c.read(ctx, stream, mode, take); err != nil {
		return err
	}
	engine.Settle(mode, &out)
	lost.add(&out)
	return nil
}

func (c *forecastCommand) print(ctx context.Context, stream *forecast.Stream, engine *forecast.Engine, lost *losses) error {
	var (
		w               = bufio.NewWriter(os.Stdout)
		out             forecast.Output
		forecasts, left = 0, engine.Len()
	)
	for names := range slices.Chunk(engine.Names(), stream.BatchSize()) {
		engine.Latest(names, &out)
		lost.add(&out)
		for _, m := range out.Messages {
			if m.Forecast != nil {
				if forecasts == 0 && c.Format == "csv" {
					_, _ = w.Write(sink.AppendCSVHeader(nil, m.Forecast))
				}
				forecasts, left = forecasts+1, left-1
			}
			_, _ = w.Write(m.Encoded) // Flush reports the first error.
		}
		if err := errors.Join(w.Flush(), ctx.Err()); err != nil {
			return err
		}
	}
	if left > 0 {
		warn("series with too few readings for a forecast: %d of %d", left, engine.Len())
	}
	return nil
}
