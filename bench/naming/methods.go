package main

import (
	"tidecast/models/naming"
	"tidecast/models/tensor"
)

// method is a way to make prototypes. All share the encoder, which was trained for the first.
type method struct {
	name  string
	learn func(t *naming.Tape, n *naming.Network, e *naming.Episode) naming.Scorer
}

var (
	means = method{"mean", func(t *naming.Tape, n *naming.Network, e *naming.Episode) naming.Scorer {
		return n.OfMeans.Scorer(t, e, e.Means)
	}}
	neuralODE = method{"neural ODE", func(t *naming.Tape, n *naming.Network, e *naming.Episode) naming.Scorer {
		return n.Refine(t, e)
	}}
)

// softKMeans shares out each unlabelled incident among the names and "unknown", by the mean
// prototypes' own probabilities, and averages it in with the examples at some weight.
func softKMeans(rounds int, weight float32) method {
	return method{"soft k-means", func(t *naming.Tape, n *naming.Network, e *naming.Episode) naming.Scorer {
		scorer := n.OfMeans.Scorer(t, e, e.Means)
		for range rounds {
			shares := t.Mul(naming.Shares(t, scorer.LogOdds(t, e.Pool)), t.Scale(e.Mass, weight))
			scorer = n.OfMeans.Scorer(t, e, t.MulAdd(e.Means, e.Counts, t.MatMul(e.Pool, shares.T())))
		}
		return scorer
	}}
}

// crossEntropy sums two losses over the queries: that of choosing among the names and "unknown", which
// is right for the unlisted kinds, and for the listed kinds that of choosing among the names alone.
// An unlisted kind's queries count less by the discount.
func crossEntropy(t *naming.Tape, logOdds tensor.Tensor, discount float32) tensor.Tensor {
	odds := t.SumDown(t.Exp(t.Clamp(logOdds, -40, 40)))
	withUnknown := t.Log(t.Shift(odds, 1))
	loss := t.Sub(t.Sum(withUnknown), t.Scale(t.Sum(withUnknown.ColSpan(ways*queriesEach, unlisted*queriesEach)), discount))
	loss = t.Add(loss, t.Sum(t.Log(odds.ColSpan(0, ways*queriesEach))))
	for way := range ways {
		loss = t.Sub(loss, t.Scale(t.Sum(logOdds.Block(way, 1, way*queriesEach, queriesEach)), 2))
	}
	return loss
}
