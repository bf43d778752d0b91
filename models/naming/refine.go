package naming

import (
	"tidecast/models/flow"
	"tidecast/models/tensor"
)

// LargestPool is the most unlabelled incidents that the ODE is trained with. The Mass of a larger
// pool must be scaled down to this sum.
const LargestPool = 64

const (
	pairTraits = 12
	fieldWidth = 16
	// Nearness falls with this power of the squared distance, and faint is less than any.
	falloff = 3
	faint   = 1e-4
)

var refinement = flow.Span[float32]{From: 0, To: 3, Steps: 3}

type fieldLayers struct{ stage, first, second, last tensor.Layer }

func newFieldLayers(l *tensor.Layout) fieldLayers {
	const gain = 2.4
	return fieldLayers{
		l.Layer("field.stage", len(Ages), fieldWidth, 0.1),
		l.Layer("field.1", pairTraits, fieldWidth, gain),
		l.Layer("field.2", fieldWidth, fieldWidth, gain),
		l.Layer("field.3", fieldWidth, 4, 0.1),
	}
}

// Refine carries the mean prototypes along the learnt field. Below its direction, the state of each
// has two more rows, which start at 0: changes to its log sharpness and to its height.
func (n *Network) Refine(t *Tape, e *Episode) Scorer {
	// Turning the diagonal's cosines to −1 keeps an incident from being its own neighbour.
	between := logDistance(t, t.AddDiagonal(t.MatMul(e.Pool.T(), e.Pool), t.Const(-2)))
	links := t.Mul(nearness(t, between), e.Mass.T())
	crowding := t.Shift(t.SumDown(links), faint)
	end := flow.Carry(t, &field{
		Episode: e, layers: &n.field,
		links:     t.Div(links, crowding),
		crowding:  t.Scale(t.Log(crowding), 1.0/falloff),
		fromMeans: logDistance(t, t.MatMul(unit(t, e.Means).T(), e.Pool)),
		bias:      t.Linear(n.field.stage, e.Stage),
	}, refinement, t.Stack(e.Means, t.Column(0, 0)))
	s := n.ofRefined.Scorer(t, e, end.RowSpan(0, Dimensions))
	return Scorer{s.Directions, t.Mul(s.Sharpness, t.Exp(end.Row(Dimensions))), t.Add(s.Heights, end.Row(Dimensions+1))}
}

// field is the ODE's right-hand side in one episode.
type field struct {
	*Episode
	layers *fieldLayers
	// links averages a row over each unlabelled incident's neighbours, and crowding tells how near those are.
	links, crowding tensor.Tensor
	fromMeans, bias tensor.Tensor
}

// Velocity draws a prototype p towards the mean m of its n examples and the unlabelled incidents u
// that seem to be of its kind, and away from those that seem to be of another:
//
//	dp/dt = (n·(m − p) + Σ aᵢ·(uᵢ − p)) / (n + Σ aᵢ) + Σ bᵢ·(p − uᵢ) / (n + Σ bᵢ) / 2
//
// The former also vote, with the same weights, on how wide the kind is.
func (f *field) Velocity(t *Tape, state tensor.Tensor, time float32, _ bool) (velocity, _ tensor.Tensor) {
	p := state.RowSpan(0, Dimensions)
	pull, push, votes := f.weigh(t, p, time)
	pulled, pushed := t.Add(f.Counts, t.SumAcross(pull).T()), t.SumAcross(push).T()
	goal := t.Div(t.MulAdd(f.Means, f.Counts, t.MatMul(f.Pool, pull.T())), pulled)
	away := t.Div(t.Sub(t.Mul(p, pushed), t.MatMul(f.Pool, push.T())), t.Add(f.Counts, pushed))
	tally := func(row int) tensor.Tensor {
		return t.Div(t.SumAcross(t.Mul(pull, votes.Row(row).Reshape(pull.Rows(), pull.Cols()))).T(), pulled)
	}
	return t.Stack(t.MulAdd(away, t.Const(0.5), t.Sub(goal, p)), t.Scale(tally(0), 0.5), t.Scale(tally(1), 2)), tensor.Tensor{}
}

// weigh returns a and b, with a row for each prototype, and the votes. The network sees only angles and
// counts, so what it learns holds for kinds that lie anywhere.
func (f *field) weigh(t *Tape, p tensor.Tensor, time float32) (pull, push, votes tensor.Tensor) {
	names, pool := p.Cols(), f.Pool.Cols()
	far := logDistance(t, t.MatMul(unit(t, p).T(), f.Pool))
	near := nearness(t, far)
	contested := t.Shift(t.SumDown(near), faint)
	claims := t.Div(near, contested)
	pairs := [pairTraits]tensor.Tensor{
		far, f.fromMeans, t.MatMul(far, f.links),
		t.Scale(claims, 2), t.Scale(t.MatMul(claims, f.links), 2),
		// Of the incident: how near it is to others, and to any prototype.
		f.crowding, t.Scale(t.Log(contested), 1.0/falloff),
		// Of the prototype: how near it is to incidents, how many it claims, and its examples.
		t.Scale(t.Log(t.Shift(t.MatMul(near, f.Mass.T()), faint)), 1.0/falloff),
		t.Asinh(t.MatMul(claims, f.Mass.T())),
		t.Div(t.Const(2), f.Counts).T(),
		t.Scale(t.Asinh(t.SumAcross(f.Mass)), 0.25),
		t.Const(2*time/refinement.To - 1),
	}
	for i, trait := range pairs {
		pairs[i] = t.Compact(trait.Broadcast(names, pool)).Reshape(1, names*pool)
	}
	hidden := t.ReLU(f.layers.second, t.ReLUPlus(f.layers.first, t.Stack(pairs[:]...), f.bias))
	outputs := t.Linear(f.layers.last, hidden)
	weights := t.Exp(t.Clamp(outputs.RowSpan(0, 2), -15, 5))
	pull = t.Mul(t.Mul(weights.Row(0).Reshape(names, pool), claims), f.Mass)
	push = t.Mul(t.Scale(weights.Row(1).Reshape(names, pool), 0.01), f.Mass)
	return pull, push, t.Softsign(outputs.RowSpan(2, 2))
}

// logDistance turns cosines into a measure that is about 0 within a kind. In logarithms, kinds that
// all lie close together look like kinds that lie far apart, but for a shift.
func logDistance(t *Tape, cosines tensor.Tensor) tensor.Tensor {
	return t.Log(t.Affine(cosines, -8, 8.08))
}

func nearness(t *Tape, logDistances tensor.Tensor) tensor.Tensor {
	return t.Exp(t.Scale(logDistances, -falloff))
}
