package network

import "tidecast/models/tensor"

// deepFeatures is the number of learnt features in the deep kernel, beside the guesses.
const deepFeatures = 3

// observed is the support in warped units.
type observed struct {
	// moves are the sizes of the steps between its slots, and roughness their mean.
	values, moves, roughness tensor.Tensor
}

func (p *Pass[T]) observe(values tensor.Tensor) observed {
	t := p.tape
	paired := p.pairs(p.in.supportPresent())
	moves := t.Mul(t.Abs(p.moves(values)), paired)
	// An imaginary move steadies the mean of a support with hardly any.
	roughness := t.Div(t.Shift(t.SumAcross(moves), 0.2), t.Shift(t.SumAcross(paired), 0.5))
	return observed{values, moves, roughness}
}

// points is the extractor's view of each point, before the process is conditioned.
type points struct {
	hidden, position tensor.Tensor
	// mean is the prior mean. amplitude scales the lag kernel, and deep is the linear kernel's features.
	mean, amplitude, noise, deep tensor.Tensor
}

func (p *Pass[T]) describePoints(state tensor.Tensor, observed observed, g guess) points {
	t, in := p.tape, &p.in
	slots := t.Join(t.Range(1-support, support), in.ahead)
	position := t.Stack(t.Scale(t.Asinh(t.Scale(slots, 0.5)), 0.5), t.Softsign(t.Scale(slots, 1.0/3)))
	context := t.Linear(p.pointContext, state)

	// A support point's own value and moves let the network distrust an outlier. A query point has none.
	moves := t.Join(p.zero, t.Asinh(t.Div(observed.moves, observed.roughness)), p.zero)
	own := t.Join(t.Stack(t.Asinh(observed.values), moves.Sliding(support), p.one), p.zero.Broadcast(1, in.count))
	change := t.Div(t.Sub(g.leading, g.leading.Col(support-1)), t.Scale(observed.roughness, 3))
	dissent := t.Sub(g.values.Row(3), g.values.Row(2))
	described := t.Stack(position, own, t.Asinh(t.Stack(g.leading, g.values.Row(guesses-1), dissent)), t.Asinh(change), p.logSize(g.spread), g.present)
	hidden := t.ReLU(p.pointHidden, p.modulate(p.pointIn, described, context.RowSpan(0, p.Point), context.RowSpan(p.Point, p.Point)))

	out := rowReader{Tensor: t.Linear(p.pointOut, hidden)}
	return points{
		hidden:    hidden,
		position:  position,
		mean:      t.Add(out.next(1), t.DotDown(out.next(guesses), g.values)),
		amplitude: t.Exp(t.Clamp(out.next(1), -3, 3)),
		noise:     t.Mul(t.Exp(t.Clamp(t.Affine(out.next(1), 2, -1), -10, 10)), t.Mul(observed.roughness, observed.roughness)),
		deep:      t.Stack(t.Scale(out.next(deepFeatures), 0.5), t.Mul(t.Shift(out.next(guesses), 0.1), g.values)),
	}
}

// belief is a Gaussian over each query point's warped value.
type belief struct{ mean, deviation tensor.Tensor }

func (p *Pass[T]) withoutProcess(points points) belief {
	t, count := p.tape, p.in.count
	amplitude := last(points.amplitude, count)
	return belief{last(points.mean, count), t.Sqrt(t.MulAdd(amplitude, t.Scale(amplitude, 0.2), last(points.noise, count)))}
}
