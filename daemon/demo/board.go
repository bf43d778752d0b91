package demo

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"tidecast/forecast"
	"tidecast/sink"
)

const (
	boardRows = 14
	// A terminal is redrawn in place. Anything else gets a new table, less often.
	redrawInterval = 500 * time.Millisecond
	appendInterval = 5 * time.Second
)

// Engines is the daemon, as far as the board needs it.
type Engines interface {
	Visit(ctx context.Context, fn func(stream string, partition int, engine *forecast.Engine)) error
}

// Watch keeps a table of the first few series' forecasts on out, until ctx ends.
func Watch(ctx context.Context, out *os.File, engines Engines, broker *Broker) error {
	terminal := term.IsTerminal(int(out.Fd()))
	var shown string
	for wait := redrawInterval; ; {
		select {
		case <-ctx.Done():
			if terminal {
				fmt.Fprint(out, strings.Repeat("\n", strings.Count(shown, "\n")))
			}
			return nil
		case <-time.After(wait):
		}
		table, series := boardOf(ctx, engines)
		board := fmt.Sprintf("\n%s%d series, %d readings in, %d messages out\n",
			table, series, broker.written(ReadingsTopic), broker.written(ForecastsTopic))
		if table == "" || board == shown {
			continue
		}
		if shown = board; terminal {
			board = inPlace(board)
		} else {
			wait = appendInterval
		}
		if _, err := out.WriteString(board); err != nil {
			return err
		}
	}
}

// inPlace draws text below the cursor and goes back up, so that a warning written meanwhile stays
// above the next board. Wrapping is off for the while, so that a line takes one row.
func inPlace(text string) string {
	return fmt.Sprintf("\r\x1b[J\x1b[?7l%s\x1b[?7h\x1b[%dA", text, strings.Count(text, "\n"))
}

// boardOf is empty until some series has a message.
func boardOf(ctx context.Context, engines Engines) (table string, series int) {
	var rows []string
	var out forecast.Output
	band := "band"
	_ = engines.Visit(ctx, func(_ string, _ int, engine *forecast.Engine) { // It fails only when ctx ends.
		names := engine.Names()
		series += len(names)
		engine.Latest(names[:min(len(names), boardRows)], &out)
		for _, message := range out.Messages {
			rows = append(rows, row(message))
			if f := message.Forecast; f != nil {
				band = fmt.Sprintf("%.4g%% band", 100*(f.Levels[len(f.Levels)-1]-f.Levels[0]))
			}
		}
	})
	if len(rows) == 0 {
		return "", series
	}
	slices.Sort(rows)
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 8, 0, 2, ' ', 0)
	fmt.Fprintf(aligned, "series\tlatest\tanomaly\tahead\t%s\tmost likely\n", band)
	for _, row := range rows[:min(len(rows), boardRows)] {
		fmt.Fprintln(aligned, row)
	}
	_ = aligned.Flush() // A builder cannot fail.
	return text.String(), series
}

// row describes the last step of a message's forecast.
func row(m *forecast.Message) string {
	score := "-"
	if m.Anomaly != nil {
		score = fmt.Sprintf("%.2f", m.Anomaly.Score)
	}
	f := m.Forecast
	if f == nil {
		return fmt.Sprintf("%s\t%.6g\t%s\t-\t-\twarming up", sink.Printable(m.Series), m.Value, score)
	}
	last := f.Horizon() - 1
	low, high := f.Path(0)[last], f.Path(len(f.Levels) - 1)[last]
	show := func(value float64) string { return brief(value, high-low) }
	var likely []string
	for _, step := range f.Modes {
		for _, peak := range step.Peaks {
			switch {
			case step.Step != last+1:
			case len(step.Peaks) == 1:
				likely = append(likely, show(peak.Value))
			default:
				likely = append(likely, fmt.Sprintf("%s (%.0f%%)", show(peak.Value), 100*peak.Weight))
			}
		}
	}
	return fmt.Sprintf("%s\t%s\t%s\t%s\t%s to %s\t%s", sink.Printable(m.Series), brief(m.Value, (high-low)/10), score,
		briefDuration(f.TimeAt(last).Sub(m.Time)), show(low), show(high), strings.Join(likely, " or "))
}

// brief shows a value to about two digits of a spread.
func brief(value, spread float64) string {
	decimals := 1 - math.Floor(math.Log10(spread))
	if decimals > 9 || math.Abs(value) >= 1e15 {
		return fmt.Sprintf("%.6g", value)
	}
	return strconv.FormatFloat(value, 'f', int(max(0, decimals)), 64)
}

func briefDuration(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return fmt.Sprintf("%.0fd", d.Hours()/24)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%.0fh", d.Hours())
	case d >= 2*time.Minute:
		return fmt.Sprintf("%.0fm", d.Minutes())
	case d >= time.Second:
		return fmt.Sprintf("%.0fs", d.Seconds())
	default:
		return d.String()
	}
}
