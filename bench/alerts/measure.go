package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"tidecast/forecast"
	"tidecast/window"
)

type measureCommand struct {
	source
	Model string `default:"nggp"`
}

// tally counts the scored readings of a family or file.
type tally struct {
	name                                string
	readings, alerts, under01, under001 int
}

func (t *tally) add(a *forecast.Anomaly) {
	count := func(n *int, yes bool) {
		if yes {
			*n++
		}
	}
	t.readings++
	count(&t.alerts, a.Alert)
	count(&t.under01, a.P < 0.01)
	count(&t.under001, a.P < 0.001)
}

func (c *measureCommand) Run() error {
	all, _, err := c.load()
	if err != nil {
		return err
	}
	settings := forecast.Defaults()
	settings.Model, settings.Every = c.Model, 0
	stream, err := forecast.NewStream(settings, nil)
	if err != nil {
		return err
	}
	var groups []*tally
	total := &tally{name: "all"}
	for _, s := range all {
		if name, _, _ := strings.Cut(s.name, "/"); len(groups) == 0 || groups[len(groups)-1].name != name {
			groups = append(groups, &tally{name: name})
		}
		score(stream, s, groups[len(groups)-1], total)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "series\treadings\talerts\tper 100,000\tp < 0.01\tp < 0.001\t")
	for _, t := range append(groups, total) {
		share := func(n int) float64 { return float64(n) / float64(t.readings) }
		fmt.Fprintf(table, "%s\t%d\t%d\t%.1f\t%.4f\t%.5f\t\n", t.name, t.readings, t.alerts, 1e5*share(t.alerts), share(t.under01), share(t.under001))
	}
	return table.Flush()
}

// score runs a series through an engine of its own.
func score(stream *forecast.Stream, s *series, tallies ...*tally) {
	inputs := make([]forecast.Input, len(s.values))
	for i := range inputs {
		inputs[i].Reading = window.Reading{Series: s.name, Time: s.times[i], Value: s.values[i]}
	}
	engine, out := forecast.NewEngine(stream, "bench"), new(forecast.Output)
	for batch := range slices.Chunk(inputs, stream.BatchSize()) {
		engine.Process(batch, out)
		for _, m := range out.Messages {
			for _, t := range tallies {
				if m.Anomaly != nil {
					t.add(m.Anomaly)
				}
			}
		}
	}
}
