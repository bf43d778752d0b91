package flow

import (
	"math"
	"testing"

	quadrature "gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat/distuv"

	"tidecast/models/gp"
	"tidecast/models/internal/golden"
	"tidecast/models/kernel"
	"tidecast/models/tensor"
)

// exact is a tolerance that makes the solver's error smaller than the reference's.
const exact = 1e-13

func eachSquashWeight(c Conditional[float64], blocks [][]map[string]golden.Matrix, do func(w *tensor.Weight, values []float64)) {
	for b, block := range c.Blocks {
		for i, l := range block {
			for name, w := range map[string]*tensor.Weight{"w": l.W, "b": l.B, "gate_w": l.GateW, "gate_b": l.GateB, "shift_w": l.ShiftW} {
				do(w, blocks[b][i][name].Values)
			}
		}
	}
}

func referenceFlow(reference golden.Reference) (Conditional[float64], []float64) {
	var layout tensor.Layout
	c := NewConditional[float64](&layout, 2, 4, 2)
	weights := make([]float64, layout.Size)
	eachSquashWeight(c, reference.CNF.Blocks, func(w *tensor.Weight, values []float64) { copy(tensor.Of(w, weights), values) })
	return c, weights
}

func TestConditionalMatchesReference(t *testing.T) {
	reference, tape := golden.Load(t), tensor.NewTape[float64](1)
	c, weights := referenceFlow(reference)
	match := golden.Matcher(t, tape)
	coarse, fine := Span[float64]{0, reference.CNF.End, reference.CNF.Steps}, Adaptive[float64]{0, reference.CNF.End, exact}
	if len(reference.CNF.Points) == 0 {
		t.Fatal("the reference holds no points")
	}
	for _, want := range reference.CNF.Points {
		tape.Reset(weights, nil)
		y, context := tape.Const(want.Y), want.Context.On(tape)
		match("field", tape.Stack(c.Field(tape, 0, context).Velocity(tape, y, 0, true)), want.G0, want.DG0)
		halfway, first := CarryDensity(tape, c.Field(tape, 0, context), coarse, y)
		z, second := CarryDensity(tape, c.Field(tape, 1, context), coarse, halfway)
		match("Runge–Kutta", tape.Stack(z, tape.Add(first, second)), want.ZRK4, want.LogSlopeRK4)
		match("exact", tape.Stack(c.Forward(tape, fine, y, context)), want.Z, want.LogSlope)
		match("inverse", c.Inverse(tape, fine, tape.Const(want.Z), context), want.Y)
	}
}

func TestNGGPMatchesReference(t *testing.T) {
	reference, tape := golden.Load(t), tensor.NewTape[float64](1)
	c, weights := referenceFlow(reference)
	want, match, gradients := reference.NGGP, golden.Matcher(t, tape), make([]float64, len(weights))
	tape.Reset(weights, gradients)
	data, params := golden.Variables(tape, reference.Data), golden.Variables(tape, want.Params)
	x, query, span := data["x2"].T(), data["x2_query"].T(), Adaptive[float64]{0, reference.CNF.End, exact}
	k := kernel.Stationary[float64]{Profile: kernel.RBF[float64], Variance: params["variance"], Lengthscales: params["lengthscale"]}

	z, logSlope := c.Forward(tape, span, data["y"].T(), x)
	posterior := gp.Condition(tape, tape.AddDiagonal(k.Covariance(tape, x, x), params["noise"]), tape.Sub(z.T(), params["mean"]))
	loss := tape.Scale(tape.Add(posterior.LogLikelihood(), tape.Sum(logSlope)), -1/float64(z.Cols()))
	match("z", z, want.Z.Values...)
	match("log slope", logSlope, want.LogSlope.Values...)
	match("loss", loss, want.Loss)

	tape.Backward(loss)
	for name, gradient := range want.Grad {
		match("gradient of "+name, params[name].Gradient(), gradient.Values...)
	}
	match("gradient of x", x.Gradient().T(), want.GradX.Values...)
	eachSquashWeight(c, want.GradBlocks, func(w *tensor.Weight, values []float64) {
		golden.Match(t, "gradient of "+w.Name, tensor.Of(w, gradients), values...)
	})

	prediction := posterior.Predict(k.Covariance(tape, x, query))
	mean, variance := tape.Add(prediction.Mean, params["mean"]), prediction.Variance(params["variance"])
	match("mean", mean, want.Mean.Values...)
	match("variance", variance, want.Variance.Values...)

	spread := tape.Sqrt(tape.Add(variance, params["noise"]))
	z, logSlope = c.Forward(tape, span, data["y_query"].T(), query)
	score := tape.Div(tape.Sub(z, mean), spread)
	match("log density", tape.Add(tape.Sub(gp.StandardLogDensity(tape, score), tape.Log(spread)), logSlope), want.LogDensity.Values...)
	match("CDF", tape.Map(score, distuv.UnitNormal.CDF, nil), want.CDF.Values...)
	var quantiles []tensor.Tensor
	for _, level := range want.Levels.Values {
		quantiles = append(quantiles, c.Inverse(tape, span, tape.MulAdd(spread, tape.Const(distuv.UnitNormal.Quantile(level)), mean), query))
	}
	match("quantiles", tape.Stack(quantiles...).T(), want.Quantiles.Values...)
}

func TestConditionalDensityIntegratesToOne(t *testing.T) {
	reference, tape := golden.Load(t), tensor.NewTape[float64](1)
	c, weights := referenceFlow(reference)
	tape.Reset(weights, nil)
	grid := make([]float64, 801)
	for i := range grid {
		grid[i] = float64(i)/40 - 10
	}
	z, logSlope := c.Forward(tape, Adaptive[float64]{0, reference.CNF.End, 1e-8}, tape.Column(grid...).T(), tape.Column(0.3, -1))
	density := tape.Exp(tape.Add(gp.StandardLogDensity(tape, z), logSlope))
	if mass := quadrature.Trapezoidal(grid, tape.Values(density)); math.Abs(mass-1) > 1e-6 {
		t.Errorf("the density integrates to %v", mass)
	}
}

func TestAdaptiveEndsOnAValueThatIsNotFinite(t *testing.T) {
	tape := tensor.NewTape[float64](1)
	c, weights := referenceFlow(golden.Load(t))
	tape.Reset(weights, nil)
	z, _ := c.Forward(tape, Adaptive[float64]{0, 0.5, exact}, tape.Const(math.NaN()), tape.Column(0, 0))
	if got := tape.Values(z)[0]; !math.IsNaN(got) {
		t.Errorf("NaN became %v", got)
	}
}
