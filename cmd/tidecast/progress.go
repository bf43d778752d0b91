package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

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

// taskBar shows only on a terminal.
func taskBar(tasks int) *progressbar.ProgressBar {
	return progressbar.NewOptions(tasks, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("tasks"),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))), progressbar.OptionShowIts(),
		progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond))
}
