package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"tidecast/ingest"
)

// fileFlags are the flags of every command that reads a file.
type fileFlags struct {
	Series     []string `group:"File" placeholder:"COLUMN" help:"Columns or JSON fields that name the series."`
	Time       string   `group:"File" placeholder:"COLUMN" help:"Column or JSON field with the time."`
	Value      []string `group:"File" placeholder:"COLUMN" help:"Columns or JSON fields to forecast (default: every numeric column)."`
	Covariates []string `group:"File" placeholder:"COLUMN" help:"Columns or JSON fields that may explain the values, such as a temperature."`
	TimeFormat string   `group:"File" placeholder:"FORMAT" help:"day-first, month-first, an epoch unit (s, ms, us, ns) or a layout such as %d.%m.%Y."`
	AsArrived  bool     `group:"File" help:"Keep the file's order, late readings and all."`
}

// options lays the flags over a stream's mapping. The zone and step are the stream's too.
func (f *fileFlags) options(mapping ingest.Mapping, zone *time.Location, step time.Duration) ingest.FileOptions {
	override := func(setting *ingest.List, flag []string) {
		if len(flag) > 0 {
			*setting = flag
		}
	}
	override(&mapping.Series, f.Series)
	override(&mapping.Value, f.Value)
	override(&mapping.Covariates, f.Covariates)
	mapping.Time = cmp.Or(f.Time, mapping.Time)
	mapping.TimeFormat = cmp.Or(f.TimeFormat, mapping.TimeFormat)
	return ingest.FileOptions{
		Mapping: mapping, Zone: zone, Step: step, AsArrived: f.AsArrived,
		Warn: func(message string) { fmt.Fprintln(os.Stderr, "tidecast:", message) },
	}
}
