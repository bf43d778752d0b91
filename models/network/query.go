package network

import (
	"math"

	"tidecast/models/flow"
	"tidecast/models/tensor"
	"tidecast/window"
)

const (
	// The trunk draws paths over the horizon from hat functions: one for each of the first
	// exactSteps, and the rest evenly spaced in the log of the step.
	pathChannels, pathBasis, exactSteps = 3, 32, 24
	flowTerms                           = 3
)

func (p *Pass[T]) paths(state tensor.Tensor) tensor.Tensor {
	t, ahead := p.tape, p.in.ahead
	perLog := (pathBasis - exactSteps) / T(math.Log(window.MaxHorizon/exactSteps))
	place := t.MulAdd(t.Log(t.AtLeast(t.Scale(ahead, 1.0/exactSteps), 1)), t.Const(perLog), t.Clamp(ahead, 0, exactSteps))
	hats := t.AtLeast(t.Sub(p.one, t.Distance(place, t.Range(1, pathBasis).T())), 0)
	return t.MatMul(t.Linear(p.path, state).Reshape(pathChannels, pathBasis), hats)
}

// shape conditions the flow of each query point on the posterior there.
func (p *Pass[T]) shape(d *Distribution[T], state tensor.Tensor, points points, g guess, belief belief) {
	t, in := p.tape, &p.in
	paths, context := p.paths(state), t.Linear(p.queryContext, state)
	mean := t.Add(belief.mean, paths.Row(0))
	standardised := func(x tensor.Tensor) tensor.Tensor { return t.Div(t.Sub(x, mean), belief.deviation) }

	// A logit over 1.75 is close to a normal score: where each border would lie in a standard normal,
	// going by past switches alone.
	const unlikely = 0.002
	scores := t.Mul(t.Scale(t.Log(t.Div(t.Shift(in.below, unlikely), t.Affine(in.below, -1, 1+unlikely))), 1/1.75), in.parted)
	borders := t.Mul(standardised(d.toWarped(in.borders)), in.parted)
	leading := standardised(last(g.leading, in.count))

	described := t.Stack(
		last(points.position, in.count), p.logSize(belief.deviation), paths, scores,
		t.Asinh(t.Stack(mean, leading, borders, standardised(d.toWarped(t.Stack(p.zero, in.knots.Row(1), in.knots.Row(window.Knots-2)))))))
	plus := t.LinearPlus(p.queryPoint, last(points.hidden, in.count), context.RowSpan(0, p.Query))
	hidden := t.ReLU(p.queryHidden, p.modulate(p.queryIn, described, plus, context.RowSpan(p.Query, p.Query)))
	out := rowReader{Tensor: t.Linear(p.queryOut, hidden)}

	// The centre may move by a free amount, to where the borders get their scores, or towards the seasonal guess.
	pulls := t.Clamp(t.Stack(p.one, t.Sub(borders, scores), leading.Row(1)), -4, 4)
	d.centre = t.MulAdd(t.DotDown(out.next(pulls.Rows()), pulls), belief.deviation, t.MulAdd(out.next(1), t.Const(0.3), mean))
	d.deviation = t.Mul(belief.deviation, t.Exp(t.Clamp(out.next(1), -5, 3)))
	if p.Flow {
		d.tail = t.Affine(t.Softsign(t.Shift(out.next(1), -0.5)), 0.7, 0.75)
		slopes := t.Exp(t.Clamp(t.Add(out.next(flowTerms), t.Column(0, 0.5, 0)), -2, 2))
		// Bounding height·slope bounds the field's steepness, which keeps a few coarse steps invertible.
		d.field = flow.Sigmoids[T]{
			Heights: t.Div(t.Softsign(out.next(flowTerms)), slopes),
			Slopes:  slopes,
			Shifts:  t.Mul(t.Add(out.next(flowTerms), t.Column(-1, 0, 1)), slopes),
		}
	}
}
