package forecast

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"tidecast/forecast/detect"
	"tidecast/models"
)

// walk is the exact prediction of a standard Gaussian random walk from 0, seen through a rising warp.
func walk(horizon int, warp func(float64) float64) *models.Prediction {
	var ruler models.Curve // Its latent of point i is the normal score that the point stands for.
	ruler.Scale = 1
	for i := range ruler.Points {
		ruler.Points[i] = float32(i)
	}
	p := &models.Prediction{Mixing: make([]float32, horizon*horizon)}
	for step := range horizon {
		deviation, curve := math.Sqrt(float64(step+1)), models.Curve{Scale: 1}
		for i := range curve.Points {
			curve.Points[i] = float32(warp(deviation * ruler.Latent(float64(i))))
		}
		p.Curves = append(p.Curves, curve)
		for earlier := range step + 1 {
			p.Mixing[step*horizon+earlier] = float32(1 / deviation)
		}
	}
	return p
}

func identity(x float64) float64 { return x }

func beginPaths(prediction *models.Prediction, minute int64) *paths {
	p, now := new(paths), time.Unix(60*minute, 0)
	p.begin(prediction, &Stream{floor: math.Inf(-1), ceiling: math.Inf(1)}, &job{queued: queued{series: &series{name: "a"}}, time: now, start: now, step: 1})
	return p
}

func TestTotalOfAWalkIsNormalFarIntoTheTails(t *testing.T) {
	const n = 24
	levels := []float64{0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999}
	exact := distuv.Normal{Sigma: math.Sqrt(n * (n + 1) * (2*n + 1) / 6)}
	for i, got := range beginPaths(walk(n, identity), 0).appendTotal(nil, levels) {
		if want := exact.Quantile(levels[i]); math.Abs(got-want) > 0.01*exact.Sigma {
			t.Errorf("quantile %v is %v, want %v", levels[i], got, want)
		}
	}
}

func TestTotalsAndCrossingsMatchPlainSimulation(t *testing.T) {
	const horizon, runs, threshold = 24, 100_000, 3.0
	warp := func(x float64) float64 { return math.Exp(x / 4) }
	var (
		random           = rand.New(rand.NewPCG(3, 4))
		totals, firstUps []float64
		downs            float64
	)
	for range runs {
		var x, total, lowest float64
		crossed := false
		for step := range horizon {
			x += random.NormFloat64()
			total, lowest = total+warp(x), min(lowest, x)
			if warp(x) > threshold && !crossed {
				crossed, firstUps = true, append(firstUps, float64(step))
			}
		}
		if totals = append(totals, total); warp(lowest) < 0.1 {
			downs++
		}
	}
	slices.Sort(totals)
	slices.Sort(firstUps)
	for minute := range int64(20) {
		p, levels := beginPaths(walk(horizon, warp), minute), []float64{0.01, 0.1, 0.5, 0.9, 0.99}
		for i, quantile := range p.appendTotal(nil, levels) {
			if share := stat.CDF(quantile, stat.Empirical, totals, nil); math.Abs(share-levels[i]) > 0.15*math.Sqrt(levels[i]*(1-levels[i])) {
				t.Errorf("quantile %v has %v of the totals below it", levels[i], share)
			}
		}
		up := p.crossing(detect.Crossing{Kind: detect.WillExceed, Threshold: threshold})
		down := p.crossing(detect.Crossing{Kind: detect.WillFallBelow, Threshold: 0.1})
		if want := float64(len(firstUps)) / runs; math.Abs(up.Probability-want) > 0.05 || math.Abs(down.Probability-downs/runs) > 0.025 {
			t.Errorf("crossings have probability %v and %v, want %v and %v", up.Probability, down.Probability, want, downs/runs)
		}
		if got, want := up.At.Sub(p.job.start).Seconds(), firstUps[len(firstUps)/2]; math.Abs(got-want) > 3 {
			t.Errorf("the crossing is expected at step %v, want %v", got, want)
		}
	}
}

func TestBoundsDecideCrossingsBeyondThem(t *testing.T) {
	p := beginPaths(walk(4, identity), 0)
	p.stream.floor, p.stream.ceiling = 0, 1
	for _, want := range []detect.Crossing{
		{Kind: detect.WillExceed, Threshold: 1}, {Kind: detect.WillExceed, Threshold: -0.1, Probability: 1},
		{Kind: detect.WillFallBelow, Threshold: 0}, {Kind: detect.WillFallBelow, Threshold: 1.1, Probability: 1},
	} {
		if got := p.crossing(detect.Crossing{Kind: want.Kind, Threshold: want.Threshold}); got.Probability != want.Probability {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
