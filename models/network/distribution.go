package network

import (
	"tidecast/models/flow"
	"tidecast/models/gp"
	"tidecast/models/tensor"
)

// Distribution is the prediction for each query point: a rising map between normal scores and values.
// It is valid until its tape is reset.
type Distribution[T tensor.Float] struct {
	tape *tensor.Tape[T]
	// centre, deviation and tail are rows.
	centre, deviation, tail tensor.Tensor
	process                 process[T]

	flowing bool
	warp    flow.Warp[T]
	field   flow.Sigmoids[T]
}

// fromScores is the continuous flow's span in the direction from normal scores to values.
func fromScores[T tensor.Float]() flow.Span[T] { return flow.Span[T]{From: 0, To: 1, Steps: 2} }

func (d *Distribution[T]) toWarped(x tensor.Tensor) tensor.Tensor {
	if !d.flowing {
		return x
	}
	return d.warp.Forward(x)
}

// At returns the distribution of one query point alone.
func (d *Distribution[T]) At(point int) Distribution[T] {
	one := *d
	one.centre, one.deviation = d.centre.Col(point), d.deviation.Col(point)
	if d.flowing {
		one.tail, one.field = d.tail.Col(point), d.field.Cols(point, 1)
	}
	return one
}

// Values returns the quantiles at the given normal scores, which have a column for each point or one for all.
func (d *Distribution[T]) Values(scores tensor.Tensor) tensor.Tensor {
	t := d.tape
	if !d.flowing {
		return t.MulAdd(scores, d.deviation, d.centre)
	}
	standard := flow.Stretch(t, flow.Carry(t, d.field, fromScores[T](), scores), d.tail)
	return d.warp.Inverse(t.MulAdd(standard, d.deviation, d.centre))
}

// Scores inverts Values.
func (d *Distribution[T]) Scores(values tensor.Tensor) tensor.Tensor {
	if !d.flowing {
		return d.standardised(values)
	}
	unstretched, _ := flow.Unstretch(d.tape, d.standardised(values), d.tail)
	return flow.Carry(d.tape, d.field, fromScores[T]().Reversed(), unstretched)
}

// Density returns Scores and, at twice the cost, the log density of each value.
func (d *Distribution[T]) Density(values tensor.Tensor) (scores, logDensity tensor.Tensor) {
	t := d.tape
	scores = d.standardised(values)
	logSlope := t.Neg(t.Log(d.deviation))
	if d.flowing {
		var tailSlope, fieldSlope tensor.Tensor
		scores, tailSlope = flow.Unstretch(t, scores, d.tail)
		scores, fieldSlope = flow.CarryDensity(t, d.field, fromScores[T]().Reversed(), scores)
		logSlope = t.Add(t.Add(logSlope, d.warp.LogSlope(values)), t.Add(tailSlope, fieldSlope))
	}
	return scores, t.Add(gp.StandardLogDensity(t, scores), logSlope)
}

func (d *Distribution[T]) standardised(values tensor.Tensor) tensor.Tensor {
	return d.tape.Div(d.tape.Sub(d.toWarped(values), d.centre), d.deviation)
}

// Correlation returns that of the query points' normal scores. Without a process they are independent.
func (d *Distribution[T]) Correlation() tensor.Tensor {
	if d.process.tape == nil {
		n := d.centre.Cols()
		return d.tape.AddDiagonal(d.tape.Const(0).Broadcast(n, n), d.tape.Const(1))
	}
	return d.process.queryCorrelation()
}
