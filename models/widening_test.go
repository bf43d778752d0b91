package models

import (
	"math"
	"testing"
	"time"

	"tidecast/window"
)

func TestWideningMovesQuantilesAndCurvesAlike(t *testing.T) {
	rules, err := window.Options{}.Compile()
	if err != nil {
		t.Fatal(err)
	}
	model, err := Load("nggp")
	if err != nil {
		t.Fatal(err)
	}
	series := window.NewSeries(rules)
	for i := range 100 {
		for _, p := range series.Offer(nil, &window.Reading{Time: time.Unix(int64(60*i), 0), Value: math.Sin(float64(i * i))}) {
			series.Place(&p)
			series.Take(&p)
		}
	}
	var plain, wide window.Task
	series.Cut(&plain, 1, 2)
	series.Cut(&wide, 1, 2)
	wide.Widening = []float64{0, 10}
	out := make([]Prediction, 2)
	model.NewPredictor().Predict([]*window.Task{&plain, &wide}, &Request{Levels: []float64{0.5, 0.9}, CurveSteps: []int{1}}, out)
	for i, want := range []float64{0, 0, 0, 12.8155} {
		if moved := out[1].Quantiles[i] - out[0].Quantiles[i]; math.Abs(moved-want) > 1e-3 {
			t.Errorf("quantile %d moved by %v, want %v", i, moved, want)
		}
	}
	if moved := out[1].Curves[0].Quantile(0.9) - out[0].Curves[0].Quantile(0.9); math.Abs(moved-12.8155) > 1e-3 {
		t.Errorf("the curve's 0.9 quantile moved by %v", moved)
	}
}
