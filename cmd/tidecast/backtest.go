package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"tidecast/forecast"
	"tidecast/forecast/backtest"
	"tidecast/ingest/datafile"
	"tidecast/sink/report"
)

type backtestCommand struct {
	fileInput `embed:""`

	Format string `enum:"table,json,html" default:"table" help:"table, json or html."`
	Report string `placeholder:"FILE" help:"Also write the HTML report, with charts, to this file."`
	Labels string `placeholder:"FILE" help:"Known incidents to hold the alerts against: CSV with the header series,start,end."`
}

func (*backtestCommand) Help() string {
	return `Forecasts from each reading in turn and compares with what came next: pinball loss, MASE and coverage, beside naive and seasonal naive forecasts. Counts the alerts of each sensitivity too.

Examples:

	tidecast backtest meters.csv
	tidecast backtest meters.csv --horizon 48 --floor 0 --report meters.html
	tidecast backtest meters.csv --labels incidents.csv
	tidecast backtest meters.csv --format json | jq .overall`
}

func (c *backtestCommand) Run(ctx context.Context) error {
	if err := cmp.Or(c.Settings.Validate(), refuseToOverwrite(c.File, c.Report)); err != nil {
		return err
	}
	backtest.Prepare(&c.Settings)
	stream, err := c.stream(nil)
	if err != nil {
		return err
	}
	labels, err := c.readLabels(stream)
	if err != nil {
		return err
	}
	test, alerts := backtest.New(stream), backtest.NewAlerts(stream, labels)
	var lost losses
	var names backtest.Names
	engine, err := c.process(ctx, stream, forecast.Publish, func(out *forecast.Output) {
		lost.add(out)
		names.Add(out.Events)
		for _, m := range out.Messages {
			test.Add(m)
			alerts.Add(m)
		}
	})
	if err != nil {
		return err
	}
	result := test.Result()
	result.Named = names.Incidents
	if result.Overall.Points == 0 {
		return cmp.Or(lost.report(engine.Len()), errors.New("nothing to test: no forecast has a reading after it; a series needs at least 9 readings"))
	}
	if result.Alerts = alerts.Result(); result.Alerts.Unmatched > 0 {
		warn("labels left out, since no readings have their series and times: %d", result.Alerts.Unmatched)
	}
	return cmp.Or(c.write(result), lost.report(engine.Len()))
}

// readLabels returns nil only if no labels were asked for: an empty file says that all was well.
func (c *backtestCommand) readLabels(stream *forecast.Stream) ([]backtest.Label, error) {
	if c.Labels == "" {
		return nil, nil
	}
	if err := refuseToOverwrite(c.Labels, c.Report); err != nil {
		return nil, err
	}
	read, err := datafile.ReadLabels(c.Labels, c.options(c.mapping, stream.Rules().Zone(), 0))
	labels := make([]backtest.Label, len(read))
	for i, label := range read {
		labels[i] = backtest.Label{Series: label.Series, Start: label.Start, End: label.End}
	}
	return labels, err
}

func (c *backtestCommand) write(result *backtest.Result) error {
	page := report.New(filepath.Base(c.File), result)
	write := page.WriteText
	switch c.Format {
	case "json":
		write = func(w io.Writer) error { return json.NewEncoder(w).Encode(result) }
	case "html":
		write = page.WriteHTML
	}
	if c.Report != "" {
		if err := writeFile(c.Report, page.WriteHTML); err != nil {
			return err
		}
	}
	return write(os.Stdout)
}
