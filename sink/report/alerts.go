package report

import (
	"fmt"
	"strconv"
	"time"

	"tidecast/forecast/backtest"
	"tidecast/sink"
)

func alertTables(r *backtest.AlertResult) []Table {
	if r == nil {
		return nil
	}
	sums := Table{
		Title: "Alerts", Note: "Rates are for one series; * marks the sensitivity in use.",
		Columns: []string{"sensitivity", "alerts", "a day"},
	}
	if r.Sensitivities[0].Matches != nil {
		sums.Columns = append(sums.Columns, "caught", "missed", "median delay", "false", "false a day")
	}
	for _, s := range r.Sensitivities {
		row := []string{strconv.Itoa(s.Sensitivity), strconv.Itoa(s.Alerts), number(s.AlertsADay)}
		if s.Sensitivity == r.Sensitivity {
			row[0] += " *"
		}
		if m := s.Matches; m != nil {
			row = append(row, strconv.Itoa(m.Caught), strconv.Itoa(m.Missed), delay(m.MedianDelay), strconv.Itoa(m.False), number(m.FalseADay))
		}
		sums.Rows = append(sums.Rows, row)
	}
	if len(r.Incidents) == 0 {
		return []Table{sums}
	}
	incidents := Table{
		Title: "Labelled incidents", Note: fmt.Sprintf("At sensitivity %d.", r.Sensitivity),
		Columns: []string{"series", "start", "end", "outcome", "delay"},
	}
	for _, i := range r.Incidents {
		outcome := "missed"
		if i.Caught {
			outcome = "caught"
		}
		incidents.Rows = append(incidents.Rows,
			[]string{sink.Printable(i.Series), i.Start.Format(time.RFC3339), i.End.Format(time.RFC3339), outcome, delay(i.Delay)})
	}
	return []Table{sums, incidents}
}

func delay(seconds backtest.Number) string {
	if !seconds.Known() {
		return "-"
	}
	return time.Duration(float64(seconds) * float64(time.Second)).Round(time.Millisecond).String()
}
