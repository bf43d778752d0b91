package flow

import (
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"tidecast/models/tensor"
)

func TestWarpInvertsAndHasExactGradients(t *testing.T) {
	var layout tensor.Layout
	logSlopes, tape := layout.Add("slopes", 5, 1, nil), tensor.NewTape[float64](2)
	points := []float64{-9, -2, -1.5, 0, 0.2, 1, 2.5, 7}
	run := func(weights, gradients []float64) (back, loss tensor.Tensor) {
		tape.Reset(weights, gradients)
		warp, x := NewWarp(tape, tape.Column(-2, -0.5, 1, 3), tape.Weight(logSlopes)), tape.Column(points...).T()
		z := warp.Forward(x)
		return warp.Inverse(z), tape.Add(tape.Mul(z, warp.LogSlope(tape.Shift(x, 0.1))), warp.Inverse(tape.Shift(z, 0.3)))
	}
	weights, got := append([]float64{0.3, -1, 2, -3, 0.5}, make([]float64, layout.Size-5)...), make([]float64, layout.Size)
	back, loss := run(weights, got)
	if values := tape.ToLanes(nil, back)[:len(points)]; !floats.EqualApprox(values, points, 1e-12) {
		t.Errorf("came back as %v", values)
	}
	tape.Backward(loss)
	want := fd.Gradient(nil, func(weights []float64) float64 {
		_, loss := run(weights, nil)
		return floats.Sum(tape.Values(loss))
	}, weights, &fd.Settings{Formula: fd.Central})
	if !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("gradient %v, want %v", got, want)
	}
}
