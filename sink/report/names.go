package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat"

	"tidecast/forecast/backtest"
	"tidecast/sink"
)

func nameTables(incidents []backtest.NamedIncident) []Table {
	const mostListed = 100
	if len(incidents) == 0 {
		return nil
	}
	confidences := map[string][]float64{}
	for _, i := range incidents {
		confidences[i.Name] = append(confidences[i.Name], i.Confidence)
	}
	sums := Table{Title: "Names", Columns: []string{"name", "incidents", "mean confidence"}}
	for _, name := range slices.Sorted(maps.Keys(confidences)) {
		mean := backtest.Number(stat.Mean(confidences[name], nil))
		sums.Rows = append(sums.Rows, []string{sink.Printable(name), strconv.Itoa(len(confidences[name])), percent(mean)})
	}
	list := Table{Title: "Named incidents", Columns: []string{"series", "start", "kind", "name", "confidence"}}
	if len(incidents) > mostListed {
		list.Note = fmt.Sprintf("The last %d of %d; --format json has them all.", mostListed, len(incidents))
	}
	for _, i := range incidents[max(len(incidents)-mostListed, 0):] {
		list.Rows = append(list.Rows, []string{
			sink.Printable(i.Series), i.Start.Format(time.RFC3339), i.Kind, sink.Printable(i.Name), percent(backtest.Number(i.Confidence)),
		})
	}
	return []Table{sums, list}
}
