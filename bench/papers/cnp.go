package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"tidecast/models/gp"
	"tidecast/models/kernel"
	"tidecast/models/tensor"
	"tidecast/models/vector"
)

// The curves of the CNP authors' notebook come from a GP with an RBF kernel of variance 1.
const curveLengthscale, curveNoise = 0.4, 0.02 * 0.02

func curveCovariance(t *laneTape, a, b tensor.Tensor) tensor.Tensor {
	return kernel.RBF(t, t.Scale(t.Distances(a, b), 1/curveLengthscale))
}

func noisyCurveCovariance(t *laneTape, x tensor.Tensor) tensor.Tensor {
	return t.AddDiagonal(curveCovariance(t, x, x), t.Const(curveNoise))
}

// drawCurves samples a curve in each lane, at so many random inputs.
func drawCurves(t *laneTape, random *rand.Rand, count int) batch {
	white := load(t, func(int) (p points) {
		for range count {
			p.add(uniform(random, -2, 2), random.NormFloat64())
		}
		return p
	})
	return batch{white.x, t.MatMul(white.y, t.Cholesky(noisyCurveCovariance(t, white.x)).T())}
}

func (b batch) columns(first, count int) batch {
	return batch{b.x.ColSpan(first, count), b.y.ColSpan(first, count)}
}

// regressor gives the mean and the standard deviation of the values at x, in the light of a context.
type regressor func(t *laneTape, context batch, x tensor.Tensor) (mean, spread tensor.Tensor)

// exactGP is the best possible regressor, because it is the process that made the curves.
func exactGP(t *laneTape, context batch, x tensor.Tensor) (mean, spread tensor.Tensor) {
	prediction := gp.Condition(t, noisyCurveCovariance(t, context.x), context.y.T()).Predict(curveCovariance(t, context.x, x))
	return prediction.Mean, t.Sqrt(t.Shift(prediction.Variance(t.Const(1)), curveNoise))
}

// nll returns the mean negative log density of the targets in each lane.
func (r regressor) nll(t *laneTape, context, targets batch) tensor.Tensor {
	mean, spread := r(t, context, targets.x)
	each := t.Sub(t.Log(spread), gp.StandardLogDensity(t, t.Div(t.Sub(targets.y, mean), spread)))
	return t.Scale(t.Sum(each), 1/float32(each.Cols()))
}

// cnp is the conditional neural process of Garnelo et al., 2018.
type cnp struct {
	layout           tensor.Layout
	encoder, decoder []tensor.Layer
	// input is the part of the decoder's first layer that reads x, and not the context.
	input tensor.Layer
}

func newCNP() *cnp {
	const width = 128
	m := &cnp{}
	layers := func(name string, widths ...int) (stack []tensor.Layer) {
		for i, outputs := range widths[1:] {
			stack = append(stack, m.layout.Layer(fmt.Sprint(name, i), widths[i], outputs, 1))
		}
		return stack
	}
	m.encoder, m.decoder = layers("encoder", 2, width, width, width, width), layers("decoder", width, width, width, 2)
	m.input = m.layout.Layer("input", 1, width, 1)
	return m
}

func (m *cnp) predict(t *laneTape, context batch, x tensor.Tensor) (mean, spread tensor.Tensor) {
	h, last := t.Stack(context.x, context.y), len(m.encoder)-1
	for _, layer := range m.encoder[:last] {
		h = t.ReLU(layer, h)
	}
	// The encoder's last layer is linear, so it can follow the mean and run once.
	summary := t.Linear(m.encoder[last], t.Scale(t.SumAcross(h), 1/float32(h.Cols())))
	out := t.Linear(m.decoder[2], t.ReLU(m.decoder[1], t.ReLUPlus(m.input, x, t.Linear(m.decoder[0], summary))))
	return out.Row(0), t.Affine(softplus(t, out.Row(1)), 0.9, 0.1)
}

func (s *study) trainCNP(t *laneTape) (regressor, []float32, error) {
	m := newCNP()
	batches := choose(s, 1, 64/vector.Lanes)
	p := choose(s, plan{steps: 20_000, rate: 2e-3, anneal: true}, plan{steps: 200_000, rate: 1e-4})
	weights, err := train(s, "CNP", &m.layout, p, func(random *rand.Rand, weights, gradients []float32) (loss float32) {
		context, further := 3+random.IntN(7), 2+random.IntN(8)
		for range batches {
			t.Reset(weights, gradients)
			curves := drawCurves(t, random, context+further)
			loss += descend(t, t.Scale(regressor(m.predict).nll(t, curves.columns(0, context), curves), 1/float32(batches)))
		}
		return loss
	})
	return m.predict, weights, err
}

func (s *study) neuralProcess() error {
	t := tensor.NewTape[float32](vector.Lanes)
	learnt, weights, err := s.trainCNP(t)
	if err != nil {
		return err
	}
	const mostContext, targets = 9, 20
	heldOut := func(r regressor, context int) float64 {
		var losses []float64
		for random := s.random("test", "curves"); len(losses) < 4*manyTasks; {
			t.Reset(weights, nil)
			curves := drawCurves(t, random, mostContext+targets)
			losses = appendValues(losses, t, r.nll(t, curves.columns(0, context), curves.columns(mostContext, targets)))
		}
		return stat.Mean(losses, nil)
	}
	results := newTable("CNP on curves drawn from a GP: held-out NLL (none is published)", "context", "CNP", "exact GP")
	var losses []float64
	for context := 3; context <= mostContext; context += 2 {
		losses = append(losses, heldOut(learnt, context))
		results.add(context, losses[len(losses)-1], heldOut(exactGP, context))
	}

	t = tensor.NewTape[float32](1)
	t.Reset(weights, nil)
	curve := drawCurves(t, s.random("example", "curves"), 100)
	example := points{t.ToLanes(nil, curve.x), t.ToLanes(nil, curve.y)}.split(mostContext)
	illustrate := func(title string, r regressor) panel {
		mean, spread := r(t, curve.columns(0, mostContext), t.Column(example.grid()...).T())
		return example.panel(title, example.grid(), func(score float32) []float32 { return t.Values(t.MulAdd(spread, t.Const(score), mean)) })
	}
	err = errors.Join(s.print(results), s.figure("cnp", 2, illustrate("CNP", learnt), illustrate("exact GP", exactGP)))
	slices.Reverse(losses)
	s.claim(slices.IsSorted(losses), "CNP's NLL falls as its context grows")
	return err
}
