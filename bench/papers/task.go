package main

import (
	"math/rand/v2"

	"tidecast/models/tensor"
)

// Few-shot tasks are small, so they run side by side in the lanes of a float32 tape.
type laneTape = tensor.Tape[float32]

// points are observations of a function of one variable.
type points struct{ x, y []float32 }

func (p *points) add(x, y float64) { p.x, p.y = append(p.x, float32(x)), append(p.y, float32(y)) }

func (p points) slice(from, to int) points { return points{p.x[from:to], p.y[from:to]} }

// task asks for the query's values, given the support.
type task struct{ support, query points }

// split makes a task whose support is the first so many points.
func (p points) split(support int) task { return task{p.slice(0, support), p.slice(support, len(p.x))} }

// batch is a row of points in each lane.
type batch struct{ x, y tensor.Tensor }

// load fills each lane with the points that it is given, which must be equally many.
func load(t *laneTape, lane func(i int) points) batch {
	var x, y []float32
	for i := range t.Lanes() {
		p := lane(i)
		x, y = append(x, p.x...), append(y, p.y...)
	}
	n := len(x) / t.Lanes()
	return batch{t.FromLanes(1, n, x), t.FromLanes(1, n, y)}
}

func loadTasks(t *laneTape, tasks []task) (support, query batch) {
	return load(t, func(i int) points { return tasks[i].support }), load(t, func(i int) points { return tasks[i].query })
}

func drawTasks(random *rand.Rand, count int, draw func(*rand.Rand) task) []task {
	tasks := make([]task, count)
	for i := range tasks {
		tasks[i] = draw(random)
	}
	return tasks
}

func uniform(random *rand.Rand, low, high float64) float64 { return low + (high-low)*random.Float64() }

func softplus[T tensor.Float](t *tensor.Tape[T], x tensor.Tensor) tensor.Tensor {
	return t.Log(t.Shift(t.Exp(x), 1))
}

func constant(value float64) func(*rand.Rand, int) float64 {
	return func(*rand.Rand, int) float64 { return value }
}
