package train

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"tidecast/models/gp"
	"tidecast/models/network"
	"tidecast/models/tensor"
	"tidecast/window"
)

const (
	// pinballLevels random quantile levels, one from each part of (0, 1), are scored at each step.
	pinballLevels = 3
	// dither, in task units, is added to the truth so that repeated values cannot draw unbounded density.
	dither = 0.004
	// A surprise of more nats than this grows only as its log, so that glitches do not steer training.
	tamedSurprise = 8

	likelihoodWeight, pinballWeight, copulaWeight = 0.07, 2, 0.1
	// GreatestWeight caps that of an example.
	GreatestWeight = 6
)

// Objective is the training loss of a batch of examples, on a tape with a lane for each.
type Objective[T tensor.Float] struct {
	tape  *tensor.Tape[T]
	pass  *network.Pass[T]
	tasks []*window.Task
}

// NewObjective returns the loss of n on t.
func NewObjective[T tensor.Float](n *network.Network, t *tensor.Tape[T]) *Objective[T] {
	return &Objective[T]{tape: t, pass: network.NewPass(n, t)}
}

// Pass is the one that Loss runs.
func (o *Objective[T]) Pass() *network.Pass[T] { return o.pass }

// Loss returns one cell: for each example, the pinball loss and the negative log density of its
// answers. With joint it adds the likelihood of the answers' normal scores under the posterior
// correlation. The extractor sees the support's values, so their own likelihood must stay out.
func (o *Objective[T]) Loss(examples []*Example, joint bool, random *rand.Rand) tensor.Tensor {
	t := o.tape
	o.tasks = o.tasks[:0]
	for _, example := range examples {
		o.tasks = append(o.tasks, &example.Task)
	}
	distribution := o.pass.Predict(o.tasks)

	// table fills a tensor with a value for each row, step and example.
	table := func(rows, cols int, value func(row, col int, example *Example) float64) tensor.Tensor {
		x := t.New(rows, cols)
		for i, values := 0, t.Values(x); i < len(values); i++ {
			cell := i / len(examples)
			values[i] = T(value(cell/cols, cell%cols, examples[i%len(examples)]))
		}
		return x
	}
	raw := table(1, Queries, func(_, step int, e *Example) float64 { return float64(e.Truth[step]) })
	truth, present := t.IfPresent(raw, raw), t.IfPresent(raw, t.Const(1))
	weight := table(1, 1, func(_, _ int, e *Example) float64 { return max(0.15, min(float64(e.Weight), GreatestWeight)) })

	levels := table(pinballLevels, Queries, func(part, _ int, _ *Example) float64 {
		return 0.005 + 0.99*(float64(part)+random.Float64())/pinballLevels
	})
	quantiles := distribution.Values(t.Map(levels, mathext.NormalQuantile, nil))
	miss := t.Sub(truth, quantiles)
	pinball := t.MulAdd(miss, t.Shift(levels, -0.5), t.Scale(t.Abs(miss), 0.5))

	// A quantile seldom falls in a gap between levels, and then has a huge gradient. The gap's share of
	// the loss is known without sampling: half its width times the Brier score of landing below it.
	borders := table(window.Levels-1, 1, func(border, _ int, e *Example) float64 { return float64(e.Borders[border]) })
	gaps := table(window.Levels-1, 1, func(border, _ int, e *Example) float64 { return float64(e.Gaps[border]) })
	for i := range borders.Rows() {
		pinball = t.IfGreater(t.Distance(quantiles, borders.Row(i)), t.Scale(gaps.Row(i), 0.5), pinball)
	}
	borderScores := distribution.Scores(borders)
	surplus := t.Sub(t.Map(borderScores, distuv.UnitNormal.CDF, normalDensity), t.IfGreater(borders, truth, t.Const(1)))
	pinball = t.MulAdd(t.SumDown(t.Mul(t.Mul(surplus, surplus), gaps)), t.Const(0.5*pinballLevels), t.SumDown(pinball))

	noise := table(1, Queries, func(int, int, *Example) float64 { return dither * math.Sqrt(12) * (random.Float64() - 0.5) })
	scores, logDensity := distribution.Density(t.Add(truth, noise))
	surprise := t.Neg(logDensity)
	surprise = t.MulAdd(t.Log(t.AtLeast(t.Scale(surprise, 1.0/tamedSurprise), 1)), t.Const(tamedSurprise), t.Clamp(surprise, -1e9, tamedSurprise))

	// The likelihood counts for more at the first step, on which anomaly scores rest, and where there
	// are gaps, which only it keeps empty.
	emphasis := t.Affine(t.Div(t.Const(1), t.Range(1, Queries)), 2*likelihoodWeight, 0.7*likelihoodWeight)
	emphasis = t.Mul(emphasis, t.Shift(t.Clamp(t.Scale(t.SumDown(gaps), 0.7), 0, 6), 1))
	perStep := t.MulAdd(surprise, emphasis, t.Mul(pinball, t.Scale(weight, pinballWeight/T(pinballLevels))))
	loss := t.SumAcross(t.Mul(perStep, present))
	if joint {
		loss = t.MulAdd(copulaLikelihood(t, distribution.Correlation(), scores, present), t.Const(-copulaWeight), loss)
	}
	return t.Scale(loss, 1.0/Queries)
}

func normalDensity(z, _ float64) float64 { return distuv.UnitNormal.Prob(z) }

// copulaLikelihood trains only the correlation: the scores are taken as given, and clipped.
func copulaLikelihood[T tensor.Float](t *tensor.Tape[T], correlation, scores, present tensor.Tensor) tensor.Tensor {
	const independent = 0.005
	both := t.Mul(present.T(), t.Scale(present, 1-independent))
	covariance := t.AddDiagonal(t.Mul(correlation, both), t.Affine(present, independent-1, 1).T())
	return gp.Condition(t, covariance, t.Mul(t.Clamp(scores.Detached(), -3.5, 3.5), present).T()).LogLikelihood()
}
