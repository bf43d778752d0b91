package main

import (
	"errors"
	"fmt"

	"tidecast/forecast"
	"tidecast/window"
)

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
