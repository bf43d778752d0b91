package naming

import (
	"math/rand/v2"

	"tidecast/models/flow"
	"tidecast/models/tensor"
)

// LargestPool is the most unlabelled incidents that the ODE is trained with. The Mass of a larger
// pool must be scaled down to this sum.
const LargestPool = 64

// The network sees pairs of a name and an unlabelled incident. Some of their traits move with the state.
const (
	fixedTraits  = 8
	movingTraits = 12
	fieldWidth   = 16
)

// The ODE's state has a column for each name. Below the prototype's direction come changes to its log
// sharpness, to its height, and to the log odds of its claim on each unlabelled incident.
const (
	sharpnessRow = Dimensions + iota
	heightRow
	firstClaimRow
)

var refinement = flow.Span[float32]{From: 0, To: 2, Steps: 2}

type fieldLayers struct{ stage, first, second, last, fixed, claim tensor.Layer }

func newFieldLayers(l *tensor.Layout) fieldLayers {
	const gain = 2.4
	zero := func(*rand.Rand, int) float64 { return 0 }
	fromZero := func(name string, inputs, outputs int) tensor.Layer {
		return tensor.Layer{Weights: l.Add(name+".weight", outputs, inputs, zero), Bias: l.Add(name+".bias", outputs, 1, zero)}
	}
	return fieldLayers{
		l.Layer("field.stage", len(Ages), fieldWidth, 0.1),
		l.Layer("field.1", movingTraits, fieldWidth, gain),
		l.Layer("field.2", fieldWidth, fieldWidth, gain),
		l.Layer("field.3", fieldWidth, 4, 0.1),
		fromZero("field.fixed", fixedTraits, fieldWidth),
		fromZero("field.claim", fieldWidth, 1),
	}
}

// Refine carries the mean prototypes along the learnt field. The incidents that each has claimed by
// the end stay with it as members.
func (n *Network) Refine(t *Tape, e *Episode) Scorer {
	g := newGraph(t, e)
	f := n.newField(t, e, g)
	end := flow.Carry(t, f, refinement, t.Stack(e.Means, t.Const(0).Broadcast(firstClaimRow-Dimensions+e.Pool.Cols(), 1)))
	s := n.ofRefined.Scorer(t, e, end.RowSpan(0, Dimensions))
	claims := withMeans(t, Shares(t, f.claimOdds(t, end)))
	unclaimed := t.Affine(t.SumDown(claims), -1, 1.001)
	incidents := t.Join(e.Counts, t.Const(1).Broadcast(1, e.Pool.Cols()))
	return Scorer{
		Directions: s.Directions,
		Sharpness:  t.Mul(s.Sharpness, t.Exp(end.Row(sharpnessRow))),
		Heights:    t.Add(s.Heights, end.Row(heightRow)),
		members:    g.nodes,
		votes:      t.Mul(t.Stack(claims, unclaimed), t.Mul(g.say, incidents)),
	}
}

// field is the ODE's right-hand side in one episode. Its network sees only angles and counts, so what
// it learns holds for kinds that lie anywhere.
type field struct {
	*Episode
	layers *fieldLayers
	// links averages a row of all nodes over each unlabelled incident's neighbours.
	links tensor.Tensor
	// These have a row for each name and a column for each unlabelled incident.
	fromMeans, firstOdds tensor.Tensor
	// bias is what the fixed traits add to the network's first layer.
	bias tensor.Tensor
}

func (n *Network) newField(t *Tape, e *Episode, g graph) *field {
	names, pool := e.Means.Cols(), e.Pool.Cols()
	f := &field{
		Episode: e, layers: &n.field,
		links:     g.links.ColSpan(names, pool),
		fromMeans: logDistance(t, t.MatMul(g.nodes.ColSpan(0, names).T(), e.Pool)),
	}
	reach := g.reach(t, names).ColSpan(names, pool)
	reached := t.SumDown(reach)
	share, strength := t.Div(reach, reached), t.Affine(t.Log(reach), 0.5, 1)
	crowding := t.Scale(t.Log(g.crowding), 0.25)
	f.firstOdds = t.Add(t.Affine(t.Log(share), 1.3, 1), strength)
	f.bias = t.LinearPlus(n.field.fixed, f.pairs(t,
		f.fromMeans, strength, t.Scale(share, 3),
		t.Log(reached), crowding.ColSpan(names, pool),
		crowding.ColSpan(0, names).T(), t.Div(t.Const(2), e.Counts).T(),
		t.Scale(t.Asinh(t.SumAcross(e.Mass)), 0.25),
	), t.Linear(n.field.stage, e.Stage))
	return f
}

func (f *field) claimOdds(t *Tape, state tensor.Tensor) tensor.Tensor {
	return t.Add(f.firstOdds, state.RowSpan(firstClaimRow, f.Pool.Cols()).T())
}

// Velocity draws a prototype p towards the mean m of its n examples and the unlabelled incidents u
// that it claims, and away from those that seem to be of another kind:
//
//	dp/dt = (n·(m − p) + Σ aᵢ·(uᵢ − p)) / (n + Σ aᵢ) + Σ bᵢ·(p − uᵢ) / (n + Σ bᵢ) / 2
//
// The former also vote, with the same weights, on how wide the kind is. The network gives a, b, those
// votes, and how fast each claim grows. That speed is bounded, so that on a pool unlike any in training
// the network cannot overturn what the graph plainly shows.
func (f *field) Velocity(t *Tape, state tensor.Tensor, time float32, _ bool) (velocity, _ tensor.Tensor) {
	p, odds := state.RowSpan(0, Dimensions), f.claimOdds(t, state)
	claims := Shares(t, odds)
	hidden := t.ReLU(f.layers.second, t.ReLUPlus(f.layers.first, f.moving(t, p, odds, claims, time), f.bias))
	byName := func(row tensor.Tensor) tensor.Tensor { return row.Reshape(odds.Rows(), odds.Cols()) }

	outputs := t.Linear(f.layers.last, hidden)
	weights, widths := t.Exp(t.Clamp(outputs.RowSpan(0, 2), -15, 5)), t.Softsign(outputs.RowSpan(2, 2))
	pull := t.Mul(t.Mul(byName(weights.Row(0)), claims), f.Mass)
	push := t.Mul(t.Scale(byName(weights.Row(1)), 0.01), f.Mass)
	pulled, pushed := t.Add(f.Counts, t.SumAcross(pull).T()), t.SumAcross(push).T()
	goal := t.Div(t.MulAdd(f.Means, f.Counts, t.MatMul(f.Pool, pull.T())), pulled)
	away := t.Div(t.Sub(t.Mul(p, pushed), t.MatMul(f.Pool, push.T())), t.Add(f.Counts, pushed))
	tally := func(row int) tensor.Tensor {
		return t.Div(t.SumAcross(t.Mul(pull, byName(widths.Row(row)))).T(), pulled)
	}
	return t.Stack(
		t.MulAdd(away, t.Const(0.5), t.Sub(goal, p)), t.Scale(tally(0), 0.5), t.Scale(tally(1), 2),
		byName(t.Scale(t.Softsign(t.Linear(f.layers.claim, hidden)), 2)).T(),
	), tensor.Tensor{}
}

// moving returns the traits that depend on the state.
func (f *field) moving(t *Tape, p, odds, claims tensor.Tensor, time float32) tensor.Tensor {
	far := logDistance(t, t.MatMul(unit(t, p).T(), f.Pool))
	near := t.Exp(t.Scale(far, -3))
	contested := t.Shift(t.SumDown(near), faint)
	hop := func(claims tensor.Tensor) tensor.Tensor { return t.MatMul(withMeans(t, claims), f.links) }
	logShare := func(share tensor.Tensor) tensor.Tensor { return t.Scale(t.Log(t.Shift(share, 0.01)), 0.5) }
	around, held := hop(claims), t.Mul(claims, f.Mass)
	size := t.Shift(t.SumAcross(held), 0.1)
	overHeld := func(x tensor.Tensor) tensor.Tensor { return t.Div(t.SumAcross(t.Mul(held, x)), size) }
	return f.pairs(t,
		far, t.Scale(t.Div(near, contested), 2), t.Scale(odds, 0.3), t.Scale(claims, 2),
		logShare(around), logShare(hop(hop(around))),
		// Of the incident: how near it is to any prototype, and how much of its neighbours is claimed.
		t.Scale(t.Log(contested), 1.0/3), t.SumDown(around),
		// Of the prototype: how many it claims, and how far those are from it and from its examples.
		t.Asinh(size), overHeld(far), overHeld(f.fromMeans),
		t.Const(2*time/refinement.To-1),
	)
}

// pairs returns a row for each trait, with a column for each pair of a name and an unlabelled incident.
func (f *field) pairs(t *Tape, traits ...tensor.Tensor) tensor.Tensor {
	names, pool := f.Means.Cols(), f.Pool.Cols()
	for i, trait := range traits {
		traits[i] = t.Compact(trait.Broadcast(names, pool)).Reshape(1, names*pool)
	}
	return t.Stack(traits...)
}

// logDistance turns cosines into a measure that is about 0 within a kind. In logarithms, kinds that
// all lie close together look like kinds that lie far apart, but for a shift.
func logDistance(t *Tape, cosines tensor.Tensor) tensor.Tensor {
	return t.Log(t.Affine(cosines, -8, 8.08))
}
