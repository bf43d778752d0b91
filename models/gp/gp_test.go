package gp_test

import (
	"strings"
	"testing"

	"tidecast/models/gp"
	"tidecast/models/internal/golden"
	"tidecast/models/kernel"
	"tidecast/models/tensor"
)

func kernelNamed(name string, p map[string]tensor.Tensor) kernel.Kernel[float64] {
	family, _, _ := strings.Cut(name, "_")
	return map[string]kernel.Kernel[float64]{
		"rbf":      kernel.Stationary[float64]{Profile: kernel.RBF[float64], Variance: p["variance"], Lengthscales: p["lengthscale"]},
		"matern52": kernel.Stationary[float64]{Profile: kernel.Matern52[float64], Variance: p["variance"], Lengthscales: p["lengthscale"]},
		"periodic": kernel.Seasonal[float64]{Variance: p["variance"], Lengthscale: p["lengthscale"], Period: p["period"]},
		"rational": kernel.Rational[float64]{Variance: p["variance"], Lengthscales: p["lengthscale"], Alpha: p["alpha"]},
		"linear":   kernel.Linear[float64]{Variances: p["variance"]},
		"spectral": kernel.SpectralMixture[float64]{Weights: p["weights"], Means: p["means"], Scales: p["scales"]},
	}[family]
}

func TestRegressionMatchesReference(t *testing.T) {
	reference := golden.Load(t)
	if len(reference.GP) == 0 {
		t.Fatal("the reference holds no regressions")
	}
	for _, want := range reference.GP {
		t.Run(want.Name, func(t *testing.T) {
			tape := tensor.NewTape[float64](1)
			tape.Reset(nil, []float64{})
			match := golden.Matcher(t, tape)
			data, params := golden.Variables(tape, reference.Data), golden.Variables(tape, want.Params)
			k, x, query := kernelNamed(want.Name, params), data[want.Inputs].T(), data[want.Inputs+"_query"].T()

			prior := k.Covariance(tape, x, x)
			posterior := gp.Condition(tape, tape.AddDiagonal(prior, params["noise"]), tape.Sub(data["y"], params["mean"]))
			likelihood := posterior.LogLikelihood()
			match("first row", prior.Row(0), want.FirstRow.Values...)
			match("log likelihood", likelihood, want.LML)
			match("trace of the sensitivity", tape.Sum(posterior.Sensitivity().Diagonal()), want.Grad["noise"].Values...)

			prediction, queryPrior := posterior.Predict(k.Covariance(tape, x, query)), k.Covariance(tape, query, query)
			mean, variance := tape.Add(prediction.Mean, params["mean"]), prediction.Variance(queryPrior.Diagonal().T())
			match("mean", mean, want.Mean.Values...)
			match("variance", variance, want.Variance.Values...)

			miss, spread := tape.Sub(data["y_query"].T(), mean), tape.Sqrt(tape.Add(variance, params["noise"]))
			joint := gp.Condition(tape, tape.AddDiagonal(prediction.Covariance(queryPrior), params["noise"]), miss.T())
			match("log density", tape.Sub(gp.StandardLogDensity(tape, tape.Div(miss, spread)), tape.Log(spread)), want.LogDensity.Values...)
			match("joint log density", joint.LogLikelihood(), want.JointLogDensity)

			tape.Backward(likelihood)
			for name, gradient := range want.Grad {
				match("gradient of "+name, params[name].Gradient(), gradient.Values...)
			}
			match("gradient of x", x.Gradient().T(), want.GradX.Values...)
			match("gradient of y", data["y"].Gradient(), want.GradY.Values...)
		})
	}
}

func TestSensitivityIsTheGradientOfTheCovariance(t *testing.T) {
	tape := tensor.NewTape[float64](1)
	tape.Reset(nil, []float64{})
	data := golden.Variables(tape, golden.Load(t).Data)
	covariance := tape.AddDiagonal(tape.MatMul(data["x2"], data["x2"].T()), tape.Const(0.3))
	posterior := gp.Condition(tape, covariance, data["y"])
	sensitivity := posterior.Sensitivity()
	tape.Backward(posterior.LogLikelihood())
	// The factorisation reads one triangle, so it credits that with both halves.
	lower := covariance.Gradient()
	golden.Matcher(t, tape)("sensitivity", sensitivity, tape.ToLanes(nil, tape.Scale(tape.Add(lower, lower.T()), 0.5))...)
}
