package sink

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"tidecast/forecast"
	"tidecast/forecast/detect"
)

// AppendTable appends a message as a table for people to read. It is a [forecast.Encoder].
func AppendTable(b []byte, m *forecast.Message) []byte {
	b = fmt.Appendf(b, "%s: %s at %s", Printable(m.Series), appendExact(nil, m.Value), m.Time.UTC().Format(time.RFC3339Nano))
	if a := m.Anomaly; a != nil {
		b = fmt.Appendf(b, " (expected %s, anomaly score %.2f)", appendExact(nil, a.Expected), a.Score)
	}
	f := m.Forecast
	if f == nil {
		return append(b, "\n  too few readings for a forecast\n\n"...)
	}
	text := bytes.NewBuffer(append(b, '\n'))
	number := tableNumbers(f)
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', tabwriter.AlignRight)
	row := func(head string, cell func(level int) string) {
		fmt.Fprint(table, head, "\t")
		for level := range f.Levels {
			fmt.Fprint(table, cell(level), "\t")
		}
		fmt.Fprintln(table)
	}
	row("time", func(level int) string { return f.Labels[level] })
	for k := range f.Horizon() {
		row(f.TimeAt(k).UTC().Format(tableLayout(f)), func(level int) string { return number(f.Path(level)[k]) })
	}
	if len(f.Total) > 0 {
		row("total", func(level int) string { return number(f.Total[level]) })
	}
	_ = table.Flush() // A buffer cannot fail.
	return append(appendRemarks(text.Bytes(), f, number), '\n')
}

// appendRemarks tells of steps with several modes, and of the chances of crossing thresholds.
func appendRemarks(b []byte, f *forecast.Forecast, number func(float64) string) []byte {
	for _, step := range f.Modes {
		if len(step.Peaks) < 2 {
			continue
		}
		var peaks []string
		for _, peak := range step.Peaks {
			peaks = append(peaks, fmt.Sprintf("%s (%.0f%%)", number(peak.Value), 100*peak.Weight))
		}
		b = fmt.Appendf(b, "  at step %d: near %s\n", step.Step, strings.Join(peaks, " or "))
	}
	for _, c := range f.Crossings {
		side := "above"
		if c.Kind == detect.WillFallBelow {
			side = "below"
		}
		b = fmt.Appendf(b, "  %s %s within the horizon: %.1f%%\n", side, appendExact(nil, c.Threshold), 100*c.Probability)
	}
	return b
}

// tableNumbers formats a forecast's numbers so that they line up.
func tableNumbers(f *forecast.Forecast) func(float64) string {
	var largest float64
	for _, x := range f.Quantiles {
		largest = max(largest, math.Abs(x))
	}
	format, digits := byte('f'), f.Decimals
	if largest > 0 && largest < 1e-4 && digits > 0 {
		format, digits = 'e', max(digits+int(math.Floor(math.Log10(largest))), 0)
	} else if digits < 0 || largest >= 1e21 {
		format, digits = 'g', -1
	}
	return func(x float64) string { return strconv.FormatFloat(x, format, digits, 64) }
}

func tableLayout(f *forecast.Forecast) string {
	switch {
	case f.Step < 0.001:
		return "2006-01-02T15:04:05.000000Z"
	case f.Step < 10 && f.Step != math.Trunc(f.Step):
		return "2006-01-02T15:04:05.000Z"
	}
	return time.RFC3339
}

// Printable quotes a name if it holds anything that a terminal would obey or a table would break on.
func Printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(name)
	}
	return name
}
