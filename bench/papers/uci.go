package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"gonum.org/v1/gonum/mat"
)

// uciTable is a regression benchmark of the NKN paper.
type uciTable struct {
	name string
	// splits and steps are the default run's. The authors take 10 splits.
	splits, steps int
	// The published means and standard errors are the last lines of the logs under
	// results/regression in ssydasheng/Neural-Kernel-Network.
	rmse, logLikelihood estimate
	// mustMatch is set where the default run is long enough to be held to the published RMSE.
	mustMatch bool
}

var (
	yacht    = uciTable{"yacht", 10, 300, estimate{0.337, 0.067}, estimate{0.285, 0.145}, true}
	boston   = uciTable{"boston", 10, 100, estimate{2.880, 0.165}, estimate{-2.501, 0.181}, true}
	energy   = uciTable{"energy", 3, 300, estimate{0.253, 0.020}, estimate{-0.140, 0.158}, true}
	concrete = uciTable{"concrete", 1, 150, estimate{3.669, 0.256}, estimate{-2.816, 0.242}, false}
	wine     = uciTable{"wine", 1, 80, estimate{0.528, 0.010}, estimate{0.848, 0.061}, false}
)

// split holds out a random tenth of the rows.
func (u uciTable) split(s *study, table *mat.Dense, split int) (training, testing *mat.Dense) {
	rows, cols := table.Dims()
	shuffled, cut := mat.DenseCopyOf(table), rows*9/10
	shuffled.PermuteRows(s.random("split", u.name, split).Perm(rows), false)
	return mat.DenseCopyOf(shuffled.Slice(0, cut, 0, cols)), mat.DenseCopyOf(shuffled.Slice(cut, rows, 0, cols))
}

func (u uciTable) run(s *study) error {
	table, err := s.readTable(filepath.Join("uci", u.name+".csv"))
	if err != nil {
		return err
	}
	p := choose(s, plan{steps: u.steps, rate: 0.15, anneal: true}, authorsNKNPlan)
	scatter := panel{title: u.name, xLabel: "held-out target", yLabel: "predicted mean"}
	var outcomes []outcome
	for split := range choose(s, u.splits, 10) {
		training, testing := u.split(s, table, split)
		r := newRegression(training)
		m := r.model
		m.stack(networkWidths, m.linear(), m.linear(), m.rbf(1.0/6), m.rbf(2.0/3), m.rational(1.0/3, 0.1), m.rational(1.0/3, 1))
		weights, err := train(s, fmt.Sprint(u.name, " split ", split+1), &m.layout, p, r.loss)
		if err != nil {
			return err
		}
		o := r.predict(weights, testing)
		outcomes, scatter.truth = append(outcomes, o), append(scatter.truth, xys(o.truth, o.means)...)
	}
	rmse := summarise(outcomes, outcome.rmse)
	results := newTable("NKN on UCI "+u.name, "splits", "steps", "RMSE", "published", "log likelihood", "published")
	results.add(len(outcomes), p.steps, rmse, u.rmse, summarise(outcomes, outcome.logLikelihood), u.logLikelihood)
	err = errors.Join(s.print(results), s.figure(u.name, 1, scatter))
	if u.mustMatch {
		s.claim(rmse.mean <= u.rmse.mean+2*u.rmse.spread, "RMSE on "+u.name+" is at most two of the authors' standard errors above theirs")
	}
	return err
}
