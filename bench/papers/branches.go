package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"tidecast/models/tensor"
)

// twoBranches draws points that each lie near sin x or near −sin x, by the toss of a coin.
func twoBranches(random *rand.Rand, count int) (p points) {
	for range count {
		x, sign := uniform(random, -math.Pi, math.Pi), float64(2*random.IntN(2)-1)
		p.add(x, sign*math.Sin(x)+0.1*random.NormFloat64())
	}
	return p
}

func (s *study) branches() error {
	results := newTable("Samples of sin x and -sin x together; density at x = π/2",
		"model", "at -1", "at 0", "at 1", "total mass", "joint NLL", "held-out NLL")
	testing := func(random *rand.Rand) task { return twoBranches(random, 110).split(10) }
	example := testing(s.random("example", "branches"))
	hasBoth := map[string]bool{}
	var panels []panel
	for _, method := range methods {
		m, err := s.trainDeepGP("branches", method, rbf, 1000,
			func(random *rand.Rand) points { return twoBranches(random, 10) })
		if err != nil {
			return err
		}
		const reach, perUnit = 3, 50
		grid := floats.Span(make([]float64, 2*reach*perUnit+1), -reach, reach)
		density, r := m.density(example.support, math.Pi/2, grid), s.score(m, "branches", fewTasks, testing)
		at := func(y int) float64 { return density[(reach+y)*perUnit] }
		results.add(m.name, at(-1), at(0), at(1), floats.Sum(density)/perUnit, r.joint, r.heldOut)
		hasBoth[method] = min(at(-1), at(1)) > 2*at(0)
		panels = append(panels, m.sample(s.random("samples"), example),
			panel{title: m.name + " at x = π/2", xLabel: "y", yLabel: "density", line: xys(grid, density)})
	}
	err := errors.Join(s.print(results), s.figure("branches", 2, panels...))
	s.claim(hasBoth[nggp] && !hasBoth[dkt], "NGGP's density is over twice as high on both branches as between them, and DKT's is not")
	return err
}

// density returns the predictive density of each of the values at one input.
func (m *deepGP) density(support points, x float32, values []float64) []float64 {
	t := tensor.NewTape[float32](1)
	t.Reset(m.weights, nil)
	var query points
	for _, y := range values {
		query.add(float64(x), y)
	}
	seen, asked := loadTasks(t, []task{{support, query}})
	each, _ := m.forecast(t, seen, asked.x).logDensities(asked.y)
	return appendValues(nil, t, t.Exp(each))
}

// sample draws values from the prediction across a task.
func (m *deepGP) sample(random *rand.Rand, example task) panel {
	t := tensor.NewTape[float32](1)
	t.Reset(m.weights, nil)
	grid := slices.Repeat(example.grid(), 4)
	f := m.forecast(t, load(t, func(int) points { return example.support }), t.Column(grid...).T())
	scores := t.New(1, len(grid))
	for i := range grid {
		t.Values(scores)[i] = float32(random.NormFloat64())
	}
	return panel{title: m.name + ": samples", truth: xys(grid, t.Values(f.quantiles(scores))), seen: xys(example.support.x, example.support.y)}
}
