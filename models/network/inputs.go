package network

import (
	"slices"

	"tidecast/models/tensor"
	"tidecast/window"
)

// inputs are a batch of tasks on the tape, in the model's units. Masked values are 0, beside a mask of 0s and 1s.
type inputs struct {
	count int
	// recent is a row, and echoes is laid out as in a task.
	recent, recentPresent, echoes, echoPresent tensor.Tensor
	// ahead is each query point's step.
	ahead, echoTraits, below              tensor.Tensor
	knots, ranks, borders, parted, traits tensor.Tensor
}

func (in *inputs) support() tensor.Tensor        { return last(in.recent, support) }
func (in *inputs) supportPresent() tensor.Tensor { return last(in.recentPresent, support) }

// Stage lays the tasks out one after another, for a script of Predict to read. They must have the
// Count that it was written for. Spare lanes repeat the last task.
func (p *Pass[T]) Stage(tasks []*window.Task) {
	staging := p.staging[:0]
	for lane := range p.tape.Lanes() {
		task := tasks[min(lane, len(tasks)-1)]
		staging = append(staging, T(task.First), T(task.Origin), T(task.Gain))
		for _, part := range [...][]float32{task.Knots[:], task.Ranks[:], task.Borders[:], task.Gaps[:], task.Traits[:], task.Below} {
			staging = appendAs(staging, part)
		}
		for i := range task.EchoTraits {
			staging = appendAs(staging, task.EchoTraits[i][:])
		}
		staging = appendAs(appendAs(staging, task.Recent[:]), task.Echoes)
	}
	p.staging = staging
}

// load turns the tasks into lanes.
func (p *Pass[T]) load(tasks []*window.Task) {
	const borders = window.Levels - 1
	t, count := p.tape, tasks[0].Count
	p.Stage(tasks)
	loaded := t.New(len(p.staging)/t.Lanes(), 1)
	t.Direct(func() { t.SetLanes(loaded, p.staging) }, loaded)

	all := rowReader{Tensor: loaded}
	matrix := func(rows, cols int) tensor.Tensor { return all.next(rows*cols).Reshape(rows, cols) }
	first, origin, gain := all.next(1), all.next(1), all.next(1)
	in := &p.in
	in.count, in.ahead = count, t.Add(first, t.Range(0, count))
	in.knots, in.ranks, in.borders, in.parted = all.next(window.Knots), all.next(window.Knots), all.next(borders), t.IfGreater(all.next(borders), p.zero, p.one)
	in.traits, in.below, in.echoTraits = all.next(window.Traits), matrix(borders, count), matrix(window.EchoTraits, window.Echoes)

	scaled := func(raw tensor.Tensor) (values, present tensor.Tensor) {
		return t.IfPresent(raw, t.Clamp(t.SubMul(raw, origin, gain), -window.Reach, window.Reach)), t.IfPresent(raw, p.one)
	}
	in.recent, in.recentPresent = scaled(matrix(1, window.Recent))
	in.echoes, in.echoPresent = scaled(matrix(window.Echoes, window.EchoLength(count)))
}

func appendAs[T tensor.Float](dst []T, values []float32) []T {
	start := len(dst)
	dst = slices.Grow(dst, len(values))[:start+len(values)]
	if same, ok := any(dst[start:]).([]float32); ok {
		copy(same, values)
		return dst
	}
	for i, value := range values {
		dst[start+i] = T(value)
	}
	return dst
}
