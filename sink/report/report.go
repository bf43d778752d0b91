// Package report presents a backtest to people: as text, or as one self-contained HTML page.
package report

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"tidecast/forecast/backtest"
	"tidecast/sink"
)

// Report is a backtest in words and tables.
type Report struct {
	File    string
	Summary string
	Tables  []Table

	result *backtest.Result
}

// Table is a grid of text whose first column names its rows.
type Table struct {
	Title, Note string
	// Groups, if any, share the columns after the first two equally between them.
	Groups  []string
	Columns []string
	Rows    [][]string
}

// New lays out the result of a backtest of a file.
func New(file string, r *backtest.Result) *Report {
	overall := scoreTable("Overall", "", "Means over the series. Pinball loss is in units of each series' mean change between readings.")
	overall.Rows = [][]string{scoreRow("all series", r.Overall)}
	series := scoreTable("By series", "series", "Pinball loss is in each series' own units.")
	for _, s := range r.Series {
		series.Rows = append(series.Rows, scoreRow(sink.Printable(s.Series), s.Scores))
	}
	steps := scoreTable("By step ahead", "step", "")
	for _, s := range r.Steps {
		if shown(s.Step, r.Horizon) {
			steps.Rows = append(steps.Rows, scoreRow(strconv.Itoa(s.Step), s.Scores))
		}
	}
	tables := []Table{overall, series, steps}
	for _, crossings := range r.Crossings {
		tables = append(tables, crossingTable(crossings))
	}
	tables = append(tables, alertTables(r.Alerts)...)
	tables = append(tables, nameTables(r.Named)...)
	return &Report{File: file, Summary: summary(r), Tables: tables, result: r}
}

func crossingTable(c backtest.Crossings) Table {
	t := Table{
		Title:   fmt.Sprintf("Going %s %v within the horizon", c.Side, c.Threshold),
		Columns: []string{"probability", "forecasts", "predicted", "observed"},
	}
	for i, bin := range c.Bins {
		share := 100 / len(c.Bins)
		t.Rows = append(t.Rows, []string{fmt.Sprintf("%d-%d%%", i*share, (i+1)*share), strconv.Itoa(bin.Forecasts), percent(bin.Predicted), percent(bin.Observed)})
	}
	return t
}

// shown picks the first steps, the last, and about eight between.
func shown(step, horizon int) bool {
	return step <= 3 || step == horizon || step%max(horizon/8, 1) == 0
}

func summary(r *backtest.Result) string {
	text := fmt.Sprintf("%s made %d forecasts of %d steps for %d series. ", r.Model, r.Origins, r.Horizon, len(r.Series))
	o := r.Overall
	if naive, seasonal := o.Model.Pinball/o.Naive.Pinball, o.Model.Pinball/o.SeasonalNaive.Pinball; naive.Known() && seasonal.Known() {
		text += fmt.Sprintf("Its loss is %.2f times naive's and %.2f times seasonal naive's. ", naive, seasonal)
	}
	text += fmt.Sprintf("Its 80%% band held %s of the readings", percent(o.Model.Coverage))
	if r.Totals != nil {
		text += fmt.Sprintf(", and that of the total %s of the totals", percent(r.Totals.Coverage))
	}
	return text + "."
}

func scoreTable(title, rows, note string) Table {
	t := Table{Title: title, Note: note, Groups: []string{"pinball loss", "MASE", "80% band holds"}, Columns: []string{rows, "points"}}
	for range t.Groups {
		t.Columns = append(t.Columns, "model", "naive", "seasonal")
	}
	return t
}

func scoreRow(name string, s backtest.Scores) []string {
	var pinball, mase, coverage []string
	for _, m := range s.Methods() {
		pinball, mase, coverage = append(pinball, number(m.Pinball)), append(mase, number(m.MASE)), append(coverage, percent(m.Coverage))
	}
	return append(append(append([]string{name, strconv.Itoa(s.Points)}, pinball...), mase...), coverage...)
}

// number gives three significant digits, or all the whole ones up to a million.
func number(n backtest.Number) string {
	switch x := float64(n); {
	case !n.Known():
		return "-"
	case x == 0:
		return "0"
	case x < 1e-4 || x >= 1e6:
		return strconv.FormatFloat(x, 'e', 2, 64)
	default:
		return strconv.FormatFloat(x, 'f', max(2-int(math.Floor(math.Log10(x))), 0), 64)
	}
}

func percent(n backtest.Number) string {
	if !n.Known() {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*n)
}

// Span is the number of columns in each group.
func (t *Table) Span() int { return (len(t.Columns) - 2) / len(t.Groups) }

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	b := bufio.NewWriter(w)
	fmt.Fprintln(b, strings.ReplaceAll(r.Summary, ". ", ".\n"))
	for _, t := range r.Tables {
		fmt.Fprintf(b, "\n%s\n", strings.TrimSuffix(t.Title+". "+t.Note, ". "))
		t.writeText(b)
	}
	return b.Flush()
}

// writeText aligns names to the left and numbers to the right, which text/tabwriter cannot mix.
func (t *Table) writeText(w io.Writer) {
	const gap = 2
	rows, widths := append([][]string{t.Columns}, t.Rows...), make([]int, len(t.Columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell)+gap)
		}
	}
	if len(t.Groups) > 0 {
		fmt.Fprintf(w, "%*s", gap+widths[0]+widths[1], "")
		for g, group := range t.Groups {
			first, width := 2+g*t.Span(), 0
			widths[first] += gap
			for _, column := range widths[first : first+t.Span()] {
				width += column
			}
			fmt.Fprintf(w, "%*s", width, group)
		}
		fmt.Fprintln(w)
	}
	for _, row := range rows {
		fmt.Fprintf(w, "%*s%-*s", gap, "", widths[0], row[0])
		for i, cell := range row[1:] {
			fmt.Fprintf(w, "%*s", widths[i+1], cell)
		}
		fmt.Fprintln(w)
	}
}
