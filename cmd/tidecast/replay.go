package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"tidecast/forecast"
	"tidecast/sink"
)

type replayCommand struct {
	fileInput `embed:""`

	Alerts string `placeholder:"FILE" help:"Write the alerts topic's messages to this file."`
}

func (*replayCommand) Help() string {
	return `Prints, as JSON Lines, every message that the daemon would publish for these readings.

Examples:

	tidecast replay meters.csv > forecasts.jsonl
	tidecast replay meters.csv --every 0 --alerts alerts.jsonl > scores.jsonl
	tidecast replay trades.csv.gz --step 1m --aggregate last | jq .forecast.modes`
}

func (c *replayCommand) Run(ctx context.Context) error {
	stream, err := c.stream(sink.AppendMessage)
	if err != nil {
		return err
	}
	if c.Alerts == "" {
		return c.replay(ctx, stream, io.Discard)
	}
	_, absent := statInput(c.File) // A misspelt input must not cost the last run's alerts.
	if err := cmp.Or(absent, refuseToOverwrite(c.File, c.Alerts)); err != nil {
		return err
	}
	return writeFile(c.Alerts, func(alerts io.Writer) error { return c.replay(ctx, stream, alerts) })
}

// replay writes one batch's output while the engine fills the other.
func (c *replayCommand) replay(ctx context.Context, stream *forecast.Stream, alerts io.Writer) error {
	var (
		engine     = forecast.NewEngine(stream, fileSource)
		messages   = bufio.NewWriterSize(os.Stdout, 256<<10)
		out, spare = new(forecast.Output), new(forecast.Output)
		writing    errgroup.Group
		lost       losses
	)
	err := c.read(ctx, stream, forecast.Publish, func(batch []forecast.Input) error {
		engine.Process(batch, out)
		lost.add(out)
		if err := writing.Wait(); err != nil {
			return err
		}
		full := out
		out, spare = spare, full
		writing.Go(func() error { return errors.Join(writeMessages(messages, full), writeAlerts(alerts, full)) })
		return nil
	})
	if err := cmp.Or(writing.Wait(), err); err != nil {
		return err
	}
	engine.Settle(forecast.Publish, out)
	if lost.add(out); len(out.Messages) > 0 {
		warn("readings still held for their leap in time, as the daemon would hold them: %d", len(out.Messages))
	}
	return lost.report(engine.Len())
}

func writeMessages(w *bufio.Writer, out *forecast.Output) error {
	for _, m := range out.Messages {
		_, _ = w.Write(m.Encoded) // Flush reports the first error.
		_ = w.WriteByte('\n')
	}
	return w.Flush()
}

func writeAlerts(w io.Writer, out *forecast.Output) error {
	var lines []byte
	for i := range out.Events {
		lines = append(sink.AppendAlert(lines, &out.Events[i]), '\n')
	}
	_, err := w.Write(lines)
	return err
}
