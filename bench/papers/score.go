package main

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"tidecast/models/tensor"
	"tidecast/models/vector"
)

// Scores are means over the DKT authors' 500 tasks, in whole batches, or over fewer where a steep
// flow makes them slow.
const manyTasks, fewTasks = 32 * vector.Lanes, 8 * vector.Lanes

// scores are for each point. The papers report the first two, on queries that include the support.
type scores struct {
	// mse is the squared error of the median.
	mse float64
	// joint is the negative log density of the whole query. By the chain rule that scores each point
	// as if those before it had been seen, so it flatters a forecaster.
	joint float64
	// heldOut is the negative log density of one point at a time, over those not in the support.
	heldOut float64
}

// score draws its tasks by their name alone, so that all models meet the same ones.
func (s *study) score(m *deepGP, name string, count int, draw func(*rand.Rand) task) scores {
	return m.score(drawTasks(s.random("test", name), count, draw))
}

func (m *deepGP) score(tasks []task) scores {
	t := tensor.NewTape[float32](vector.Lanes)
	var squares, joints, heldOut []float64
	for group := range slices.Chunk(tasks, t.Lanes()) {
		t.Reset(m.weights, nil)
		support, query := loadTasks(t, group)
		f := m.forecast(t, support, query.x)
		miss := t.Sub(query.y, f.quantiles(t.Const(0)))
		each, joint := f.logDensities(query.y)
		squares, joints = appendValues(squares, t, t.Mul(miss, miss)), appendValues(joints, t, joint)
		for lane, task := range group {
			for j, x := range task.query.x {
				if !slices.Contains(task.support.x, x) {
					heldOut = append(heldOut, float64(t.Cell(each, 0, j)[lane]))
				}
			}
		}
	}
	return scores{stat.Mean(squares, nil), -floats.Sum(joints) / float64(len(squares)), -stat.Mean(heldOut, nil)}
}

func appendValues(dst []float64, t *laneTape, x tensor.Tensor) []float64 {
	for _, value := range t.Values(x) {
		dst = append(dst, float64(value))
	}
	return dst
}

// score90 bounds the central 90% of a Gaussian.
const score90 = 1.645

// illustrate draws the median and the 90% band across a task.
func (m *deepGP) illustrate(title string, example task) panel {
	t := tensor.NewTape[float32](1)
	t.Reset(m.weights, nil)
	grid := example.grid()
	f := m.forecast(t, load(t, func(int) points { return example.support }), t.Column(grid...).T())
	return example.panel(title, grid, func(score float32) []float32 { return t.Values(f.quantiles(t.Const(score))) })
}

// grid spans the task's inputs evenly.
func (e task) grid() []float32 {
	const count = 200
	all := slices.Concat(e.support.x, e.query.x)
	low, high, grid := slices.Min(all), slices.Max(all), make([]float32, count)
	for i := range grid {
		grid[i] = low + (high-low)*float32(i)/(count-1)
	}
	return grid
}

func (e task) panel(title string, grid []float32, quantile func(score float32) []float32) panel {
	return panel{
		title: title, line: xys(grid, quantile(0)), low: xys(grid, quantile(-score90)), high: xys(grid, quantile(score90)),
		seen: xys(e.support.x, e.support.y), truth: xys(e.query.x, e.query.y),
	}
}
