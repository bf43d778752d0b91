package main

import (
	"cmp"
	"strings"
	"time"

	"tidecast/ingest"
	"tidecast/ingest/datafile"
	"tidecast/ingest/literal"
)

// fileFlags are the flags of every command that reads a file.
type fileFlags struct {
	Series     []string          `group:"File" placeholder:"COLUMN" help:"Columns or JSON fields that name the series."`
	Time       string            `group:"File" placeholder:"COLUMN" help:"Column or JSON field with the time, or columns that spell it together: date,hour."`
	Value      []string          `group:"File" placeholder:"COLUMN" help:"Columns or JSON fields to forecast (default: every numeric column)."`
	Covariates []string          `group:"File" placeholder:"COLUMN" help:"Columns or JSON fields that may explain the values, such as a temperature."`
	Ahead      map[string]string `group:"File" placeholder:"COVARIATE=COLUMN,…" help:"Columns, or a JSON array, with a covariate's forecast for 1, 2, … steps later."`
	TimeFormat string            `group:"File" xor:"dates" placeholder:"FORMAT" help:"An epoch unit (s, ms, us, ns), spreadsheet, year, or a layout such as '%d.%m.%Y %H:%M'."`
	DayFirst   bool              `group:"File" xor:"dates" help:"Read 01/02/2026 as 1 February. Needed only if no date in the file settles it."`
	MonthFirst bool              `group:"File" xor:"dates" help:"Read 01/02/2026 as January 2."`
	Decimal    string            `group:"File" enum:",point,comma" default:"" placeholder:"MARK" help:"The decimal mark, point or comma, if no number in the file settles it."`
	AsArrived  bool              `group:"File" help:"Keep the file's order, late readings and all."`
}

// over lays the flags over a stream's mapping.
func (f *fileFlags) over(mapping ingest.Mapping) ingest.Mapping {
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
	if f.DayFirst {
		mapping.TimeFormat = literal.DayFirst
	} else if f.MonthFirst {
		mapping.TimeFormat = literal.MonthFirst
	}
	if len(f.Ahead) > 0 {
		mapping.Ahead = map[string]ingest.List{}
	}
	for covariate, columns := range f.Ahead {
		mapping.Ahead[covariate] = strings.Split(columns, ",")
	}
	return mapping
}

// options joins the flags with a stream's mapping, zone and step.
func (f *fileFlags) options(mapping ingest.Mapping, zone *time.Location, step time.Duration) datafile.Options {
	options := datafile.Options{
		Mapping: f.over(mapping), Zone: zone, Step: step, AsArrived: f.AsArrived,
		DecimalMark: map[string]byte{"point": '.', "comma": ','}[f.Decimal],
		Warn:        func(message string) { warn("%s", message) },
	}
	if namesColumns := f.Time != "" || len(f.Series)+len(f.Value)+len(f.Covariates) > 0; !namesColumns {
		options.IfPlain = new(f.over(mapping.Plain()))
	}
	return options
}
