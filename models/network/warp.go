package network

import (
	"tidecast/models/flow"
	"tidecast/models/tensor"
	"tidecast/window"
)

// bend chooses the slope of each piece of the warp. A slope that follows the history's density
// closes the gaps between a series' levels; one that ignores it leaves a random walk straight.
func (p *Pass[T]) bend(state tensor.Tensor) flow.Warp[T] {
	// Beyond the history there is one piece of this width on each side, and then one without end.
	const margin = 2
	t, in := p.tape, &p.in
	edges := t.Join(
		t.Add(in.knots.Row(0), t.Column(-2*margin, -margin).T()), in.knots.T(),
		t.Add(in.knots.Row(window.Knots-1), t.Column(margin, 2*margin).T()))
	pieces := edges.Cols() - 1

	outside := p.zero.Broadcast(1, 2)
	ranks := t.Join(outside, in.ranks.T(), p.one.Broadcast(1, 2))
	widths, masses := p.moves(edges), p.moves(ranks)
	logDensity := t.Log(t.Div(t.Affine(masses, 4, 0.01), widths))
	logDensity = t.Join(outside, logDensity.ColSpan(2, pieces-4), outside)
	supportBelow := p.meanOver(t.IfGreater(edges.T(), in.support(), p.one), in.supportPresent()).T()
	// A piece that holds a border between levels starts out flat.
	parting := t.MatMul(in.parted.T(), p.moves(t.IfGreater(edges, in.borders, p.one)))
	described := p.padded(features, parting,
		t.Scale(logDensity, 0.5), t.Asinh(edges).Sliding(pieces), p.logSize(widths), t.Scale(masses, 8), t.Affine(ranks, 2, -1).Sliding(pieces),
		t.Scale(p.moves(supportBelow), 4), t.Affine(supportBelow, 2, -1).ColSpan(0, pieces), p.moves(t.IfGreater(edges, p.zero, p.one)),
		t.Join(p.one, p.zero.Broadcast(1, pieces-2), p.one), t.Join(p.one.Broadcast(1, 2), p.zero.Broadcast(1, pieces-4), p.one.Broadcast(1, 2)))

	out := t.Linear(p.pieceOut, t.ReLUPlus(p.pieceIn, described, t.Linear(p.warpContext, state)))
	logSlopes := t.Clamp(t.MulAdd(t.Add(out.Row(0), t.Affine(parting, 0.8, 0.2)), logDensity, out.Row(1)), -8, 6).T()
	return flow.NewWarp(t, edges.ColSpan(1, pieces-1).T(), logSlopes)
}
