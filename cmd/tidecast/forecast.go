package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"tidecast/forecast"
	"tidecast/sink"
	"tidecast/sink/chart"
)

type forecastCommand struct {
	fileInput `embed:""`

	Format  string `enum:"table,jsonl,csv" default:"table" help:"table, jsonl (one message a series) or csv."`
	Plot    string `placeholder:"FILE" help:"Also draw the forecasts, with their modes, into a .png, .svg or .pdf file."`
	Anomaly bool   `help:"Add the last reading's anomaly score. This runs the model on every reading, as replay does."`
}

func (*forecastCommand) Help() string {
	return `A forecast starts one step after its series' last reading.

Examples:

	tidecast forecast meters.csv
	tidecast forecast meters.csv --horizon 48 --quantiles 0.05,0.5,0.95 --floor 0 --format csv
	tidecast forecast meters.csv --include 'meter-7' --total --above 3 --plot meter-7.png`
}

func (c *forecastCommand) Run(ctx context.Context) error {
	picture, err := chart.Format(c.Plot)
	if c.Plot != "" && err != nil {
		return fmt.Errorf("--plot: %w", err)
	}
	if s := &c.Settings; c.Format == "csv" && (c.Anomaly || s.Total || s.Above != nil || s.Below != nil) {
		warn("CSV holds only the quantiles; the table and jsonl also have totals, crossings and the anomaly score")
	}
	c.Settings.Every = 0 // Only the last forecast is wanted, and it depends on no earlier one.
	stream, err := c.stream(c.encoder())
	if err != nil {
		return err
	}
	mode := forecast.Absorb
	if c.Anomaly {
		mode = forecast.Publish
	}
	var lost losses
	engine, err := c.process(ctx, stream, mode, lost.add)
	if err != nil {
		return err
	}
	if c.Plot != "" {
		if err := c.plot(stream, engine, picture); err != nil {
			return err
		}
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

// maxPanels is the most series in a picture.
const maxPanels = 12

func (c *forecastCommand) plot(stream *forecast.Stream, engine *forecast.Engine, format string) error {
	var names []string
	for summary := range engine.All() {
		if summary.Forecasting() {
			names = append(names, summary.Series)
		}
	}
	slices.Sort(names)
	if len(names) > maxPanels {
		warn("the plot shows the first %d of %d series; choose others with --include", maxPanels, len(names))
		names = names[:maxPanels]
	}
	var (
		out    forecast.Output
		panels []chart.Panel
	)
	engine.Latest(names, &out)
	for _, m := range out.Messages {
		if view, _ := engine.Inspect(m.Series, max(4*stream.Settings().Horizon, 48)); m.Forecast != nil {
			panels = append(panels, chart.Panel{View: view, Forecast: m.Forecast})
		}
	}
	if len(panels) == 0 {
		return errors.New("no series has a forecast to plot")
	}
	return writeFile(c.Plot, func(w io.Writer) error { return chart.WritePicture(w, format, panels) })
}
