package main

import (
	"fmt"
	"math/rand/v2"

	"tidecast/models/flow"
	"tidecast/models/gp"
	"tidecast/models/kernel"
	"tidecast/models/tensor"
	"tidecast/models/vector"
)

// The two methods, and the kernels that the NGGP paper tries them with.
const (
	dkt, nggp               = "DKT", "NGGP"
	rbf, spectral, nnLinear = "RBF", "spectral", "NN-linear"
)

var methods = []string{dkt, nggp}

const features = 40

// The authors solve the flow to 1e-5. So do all our tests, but short training makes do with less.
var (
	roughSpan = flow.Adaptive[float32]{To: 0.5, Tolerance: 1e-2}
	fineSpan  = flow.Adaptive[float32]{To: 0.5, Tolerance: 1e-5}
)

// deepGP is a GP on learnt features of x. With a flow on its targets it is NGGP, and without, DKT.
type deepGP struct {
	name        string
	layout      tensor.Layout
	extractor   [2]tensor.Layer
	mean, noise *tensor.Weight
	kernel      func(*laneTape) kernel.Kernel[float32]
	flow        flow.Conditional[float32]
	weights     []float32
}

func newDeepGP(method, kernelName string) *deepGP {
	m := &deepGP{name: method + " " + kernelName}
	l := &m.layout
	m.extractor = [...]tensor.Layer{l.Layer("first", 1, features, 1), l.Layer("second", features, features, 1)}
	m.mean, m.noise = l.Add("mean", 1, 1, constant(0)), l.Add("noise", 1, 1, constant(0))
	m.kernel = addKernel(l, kernelName)
	if method == nggp {
		m.flow = flow.NewConditional[float32](l, 2, 32, features)
	}
	return m
}

func addKernel(l *tensor.Layout, name string) func(*laneTape) kernel.Kernel[float32] {
	positive := func(cols int) func(*laneTape) tensor.Tensor {
		w := l.Add(fmt.Sprint("kernel.", len(l.Weights)), 1, cols, constant(0))
		return func(t *laneTape) tensor.Tensor { return softplus(t, t.Weight(w)) }
	}
	switch name {
	case rbf:
		variance, lengthscale := positive(1), positive(1)
		return func(t *laneTape) kernel.Kernel[float32] {
			return kernel.Stationary[float32]{Profile: kernel.RBF[float32], Variance: variance(t), Lengthscales: lengthscale(t)}
		}
	case spectral:
		// The authors' four components start equal and so stay equal: one, counted four times, is the same.
		weights, means, scales := positive(1), positive(features), positive(features)
		return func(t *laneTape) kernel.Kernel[float32] {
			return kernel.SpectralMixture[float32]{Weights: t.Scale(weights(t), 4), Means: means(t), Scales: scales(t)}
		}
	}
	k := kernel.NNLinear[float32]{Hidden: l.Layer("kernel.hidden", features, 16, 1), Output: l.Layer("kernel.output", 16, 16, 1)}
	return func(*laneTape) kernel.Kernel[float32] { return k }
}

func (m *deepGP) features(t *laneTape, x tensor.Tensor) tensor.Tensor {
	return t.ReLU(m.extractor[1], t.ReLU(m.extractor[0], x))
}

// covariance is that of noisy observations at the features h.
func (m *deepGP) covariance(t *laneTape, h tensor.Tensor) tensor.Tensor {
	return t.AddDiagonal(m.kernel(t).Covariance(t, h, h), t.Shift(softplus(t, t.Weight(m.noise)), 1e-4))
}

// fit conditions the GP on the flowed targets, and returns the targets' log density too.
func (m *deepGP) fit(t *laneTape, span flow.Adaptive[float32], h, y tensor.Tensor) (gp.Posterior[float32], tensor.Tensor) {
	z, logSlope := m.flow.Forward(t, span, y, h)
	posterior := gp.Condition(t, m.covariance(t, h), t.Sub(z, t.Weight(m.mean)).T())
	return posterior, t.Add(posterior.LogLikelihood(), t.Sum(logSlope))
}

// loss is the negative log density of all of a task's points, for each point.
func (m *deepGP) loss(t *laneTape, span flow.Adaptive[float32], b batch) tensor.Tensor {
	_, logDensity := m.fit(t, span, m.features(t, b.x), b.y)
	return t.Scale(logDensity, -1/float32(b.x.Cols()))
}

// trainDeepGP meta-trains a model. The authors take one task a step; a short run takes a batch, for
// nggpSteps if the model has a flow. DKT's steps are so cheap that it always gets plenty.
func (s *study) trainDeepGP(data, method, kernelName string, nggpSteps int, draw func(*rand.Rand) points) (*deepGP, error) {
	m := newDeepGP(method, kernelName)
	short := plan{steps: map[string]int{dkt: 12_000, nggp: nggpSteps}[method], rate: 1e-2, anneal: true}
	authors := plan{steps: map[string]int{dkt: 50_000, nggp: 250_000}[method], rate: 1e-3}
	t := tensor.NewTape[float32](choose(s, vector.Lanes, 1))
	var err error
	m.weights, err = train(s, data+" "+m.name, &m.layout, choose(s, short, authors), func(random *rand.Rand, weights, gradients []float32) float32 {
		t.Reset(weights, gradients)
		return descend(t, m.loss(t, choose(s, roughSpan, fineSpan), load(t, func(int) points { return draw(random) })))
	})
	return m, err
}

// forecast is a Gaussian over the flowed values at some query points.
type forecast struct {
	model                              *deepGP
	tape                               *laneTape
	context, mean, covariance, spreads tensor.Tensor
}

func (m *deepGP) forecast(t *laneTape, support batch, x tensor.Tensor) forecast {
	seen, h := m.features(t, support.x), m.features(t, x)
	posterior, _ := m.fit(t, fineSpan, seen, support.y)
	prediction := posterior.Predict(m.kernel(t).Covariance(t, seen, h))
	covariance := prediction.Covariance(m.covariance(t, h))
	return forecast{m, t, h, t.Add(prediction.Mean, t.Weight(m.mean)), covariance, t.Sqrt(covariance.Diagonal().T())}
}

// quantiles returns the values that have these normal scores.
func (f forecast) quantiles(scores tensor.Tensor) tensor.Tensor {
	return f.model.flow.Inverse(f.tape, fineSpan, f.tape.MulAdd(f.spreads, scores, f.mean), f.context)
}

// logDensities returns the log density of each value by itself, and of them all together.
func (f forecast) logDensities(y tensor.Tensor) (each, joint tensor.Tensor) {
	t := f.tape
	z, logSlope := f.model.flow.Forward(t, fineSpan, y, f.context)
	miss := t.Sub(z, f.mean)
	each = t.Add(t.Sub(gp.StandardLogDensity(t, t.Div(miss, f.spreads)), t.Log(f.spreads)), logSlope)
	return each, t.Add(gp.Condition(t, f.covariance, miss.T()).LogLikelihood(), t.Sum(logSlope))
}
