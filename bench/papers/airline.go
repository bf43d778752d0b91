package main

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/plotter"
)

// The paper fits all twelve years and only plots the extrapolation. We hold out the last two.
const heldOutMonths = 24

// airlineKernels are the paper's: its network, and the plain sum that it is compared with.
var airlineKernels = [...]struct {
	name  string
	build func(m *nkn)
}{
	{"NKN", func(m *nkn) {
		m.stack(networkWidths, m.linear(), m.periodic(1), m.rbf(0.25), m.rational(2, 0.2), m.linear(), m.rational(1, 0.1), m.rbf(1), m.periodic(0.25))
	}},
	{"plain sum", func(m *nkn) { m.stack(sumWidths, m.linear(), m.periodic(1), m.rbf(1)) }},
}

func (s *study) airline() error {
	readings, err := s.readSeries("airline.csv.gz", "passengers", 2*heldOutMonths)
	if err != nil {
		return err
	}
	passengers, seen := values(readings), len(readings)-heldOutMonths
	months := floats.Span(make([]float64, len(readings)), 1, float64(len(readings)))
	rows := func(from, to int) *mat.Dense {
		table := mat.NewDense(to-from, 2, nil)
		table.SetCol(0, months[from:to])
		table.SetCol(1, passengers[from:to])
		return table
	}
	const starts = 3
	p := choose(s, plan{steps: 1500, rate: 0.02, anneal: true}, authorsNKNPlan)
	results := newTable(fmt.Sprintf("Airline passengers, last two years held out; mean of %d starts (no error is published)", starts),
		"kernel", "RMSE", "log likelihood")
	var rmse [len(airlineKernels)]estimate
	var panels []panel
	for i, k := range airlineKernels {
		var outcomes []outcome
		for start := range starts {
			r := newRegression(rows(0, seen))
			k.build(r.model)
			weights, err := train(s, fmt.Sprint("airline ", k.name, " start ", start+1), &r.model.layout, p, r.loss)
			if err != nil {
				return err
			}
			outcomes = append(outcomes, r.predict(weights, rows(seen, len(readings))))
		}
		rmse[i] = summarise(outcomes, outcome.rmse)
		results.add(k.name, rmse[i], summarise(outcomes, outcome.logLikelihood))
		first := outcomes[0]
		path := func(score float64) plotter.XYs {
			return xys(months[seen:], floats.AddScaledTo(make([]float64, heldOutMonths), first.means, score, first.spreads))
		}
		panels = append(panels, panel{
			title: k.name, xLabel: "month", yLabel: "thousand passengers", line: path(0), low: path(-score90), high: path(score90),
			seen: xys(months[:seen], passengers[:seen]), truth: xys(months[seen:], first.truth),
		})
	}
	err = errors.Join(s.print(results), s.figure("airline", 2, panels...))
	s.claim(rmse[0].mean < rmse[1].mean, "NKN's error on airline passengers is below the plain sum's")
	return err
}
