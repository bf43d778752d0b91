package network

import (
	"tidecast/models/tensor"
	"tidecast/window"
)

const (
	// blends is the number of weighted means of the echoes: two of the short cycles, then two of the days and weeks.
	blends = 4
	// guesses counts those, and the first of the days smoothed over time, for when a day's detail is only noise.
	guesses = blends + 1
	margin  = window.EchoMargin
)

// echoMatch says how well each echo has fitted the support.
type echoMatch struct {
	// miss and moveMiss are columns: the error in shape and in single moves, against having no echo.
	miss, moveMiss tensor.Tensor
	// features has a column for each echo.
	features tensor.Tensor
}

func (p *Pass[T]) matchEchoes() echoMatch {
	t, in := p.tape, &p.in
	values, present := in.support(), in.supportPresent()
	ownMiss := p.logSize(p.meanDistance(values, p.meanOver(values, present), present))
	ownMoveMiss := p.logSize(p.meanDistance(later(values), earlier(values), p.pairs(present)))

	both := t.Mul(in.echoPresent.ColSpan(margin, support), present)
	count := t.SumAcross(both)
	share := p.ratio(p.one, count)
	errors := t.SubMul(values, in.echoes.ColSpan(margin, support), both)
	bias := t.Mul(t.SumAcross(errors), share)
	miss := p.logSize(t.Mul(t.Misfit(errors, bias, both), share))
	moveMiss := p.logSize(t.Mul(t.Misfit(later(errors), earlier(errors), p.pairs(both)), share))

	trust := t.Softsign(t.Scale(count, 0.25))
	described := t.Join(
		t.Scale(t.Mul(t.Join(t.Sub(miss, ownMiss), t.Sub(moveMiss, ownMoveMiss), miss), trust), 2),
		t.Asinh(t.Join(bias, last(errors, 1))), t.Abs(t.Asinh(bias)), p.logSize(t.Misfit(last(errors, 6), p.zero, t.Const(1.0/6))),
		t.Scale(count, 1.0/support), in.echoTraits.T(),
	)
	features := p.padded(features, described.T())
	return echoMatch{features.Row(0).T(), features.Row(1).T(), features}
}

// guess is what the echoes suggest for each point, in warped units.
type guess struct {
	// values has a row for each guess. The rest have one for the short cycles and one for the days.
	values, leading, spread, present tensor.Tensor
}

// blendEchoes weighs the echoes by how they have fitted, which picks out weekdays from weekends and
// true cycles from chance ones without a calendar.
func (p *Pass[T]) blendEchoes(state tensor.Tensor, match echoMatch, echoes tensor.Tensor) guess {
	t := p.tape
	hidden := t.ReLUPlus(p.echoIn, match.features, t.Add(t.Weight(p.echoIdentity), t.Linear(p.echoContext, state)))
	weights := t.Exp(t.Clamp(t.Scale(t.Linear(p.echoOut, hidden), 2), -9, 9))

	var values, spreads, present [2]tensor.Tensor
	for i, span := range [...][2]int{{0, window.ShortEchoes}, {window.ShortEchoes, window.Echoes - window.ShortEchoes}} {
		weights, echoes := weights.Block(2*i, 2, span[0], span[1]), echoes.RowSpan(span[0], span[1])
		total := t.MatMul(weights, p.in.echoPresent.RowSpan(span[0], span[1]))
		values[i] = p.ratio(t.MatMul(weights, echoes), total)
		counted := t.Mul(p.in.echoPresent.RowSpan(span[0], span[1]), weights.Row(0).T())
		spreads[i] = p.ratio(t.Misfit(echoes.T(), values[i].Row(0).T(), counted.T()).T(), total.Row(0))
		present[i] = t.IfGreater(total.Row(0), p.zero, p.one)
	}
	// Dropping the margins leaves a column for each point.
	points := func(x tensor.Tensor, skip int) tensor.Tensor {
		return t.Join(x.ColSpan(skip, support), x.ColSpan(skip+support+2*margin, p.in.count))
	}
	tent := t.Sub(t.Const(margin+1.5), t.Abs(t.Range(-margin, 2*margin+1)))
	smooth := func(x tensor.Tensor) tensor.Tensor { return t.DotDown(x.Sliding(x.Cols()-2*margin), tent.T()) }
	sharp := points(t.Stack(values[0], values[1], spreads[0], present[0], present[1]), margin)
	smoothed := points(p.ratio(t.Stack(smooth(values[1].Row(0)), smooth(spreads[1])), smooth(present[1])), 0)
	all := rowReader{Tensor: t.Stack(
		sharp.RowSpan(0, blends), smoothed.Row(0), sharp.Row(0), sharp.Row(2), sharp.Row(blends), smoothed.Row(1), sharp.RowSpan(blends+1, 2))}
	return guess{all.next(guesses), all.next(2), all.next(2), all.next(2).Detached()}
}

// residuals is the path of the support less each leading guess, ending at 0, as a column.
func (p *Pass[T]) residuals(observed observed, g guess) tensor.Tensor {
	t := p.tape
	both := t.Mul(g.present.ColSpan(0, support), p.in.supportPresent())
	rest := t.Sub(observed.values, g.leading.ColSpan(0, support))
	path := t.Div(t.Sub(rest, last(rest, 1)), t.Scale(observed.roughness, 3))
	return t.Mul(t.Asinh(path), both).Reshape(2*support, 1)
}
