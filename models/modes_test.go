package models_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"tidecast/models"
	"tidecast/window"
)

// TestModesOfSwitchingLoads compares the modes 24 steps ahead with those of the Markov chain that made the series.
func TestModesOfSwitchingLoads(t *testing.T) {
	const count, length, horizon, noise = 200, 3000, 24, 0.2
	for name, load := range map[string]struct{ levels, moves []float64 }{
		"on and off":   {[]float64{0, 17}, []float64{0.98, 0.02, 0.02, 0.98}},
		"three levels": {[]float64{0, 8, 17}, []float64{0.98, 0.01, 0.01, 0.01, 0.98, 0.01, 0.01, 0.01, 0.98}},
		"rare level":   {[]float64{0, 17}, []float64{0.995, 0.005, 0.05, 0.95}},
	} {
		t.Run(name, func(t *testing.T) {
			n := len(load.levels)
			moves, ahead := mat.NewDense(n, n, load.moves), new(mat.Dense)
			ahead.Pow(moves, horizon)
			var tasks []*window.Task
			var current []int
			for seed := range count {
				random, level := seeded(seed), 0
				tasks = append(tasks, cut(series(length, func(int) float64 {
					next := 0
					for u := random.Float64() - moves.At(level, 0); u > 0 && next < n-1; u -= moves.At(level, next) {
						next++
					}
					level = next
					return load.levels[level] + noise*random.NormFloat64()
				}), 60, horizon))
				current = append(current, level)
			}

			var rightCount, weightError, between float64
			for i, p := range predictNGGP(t, horizon, tasks) {
				curve := &p.Curves[0]
				modes := curve.Modes(nil)
				if len(modes) == n {
					rightCount += 1.0 / count
				}
				for level, value := range load.levels {
					weight := 0.0
					for _, mode := range modes {
						if math.Abs(mode.Value-value) < 1 {
							weight += mode.Weight
						}
					}
					if level != current[i] {
						weightError += math.Abs(weight-ahead.At(current[i], level)) / float64(count*(n-1))
					}
					if level > 0 {
						between += massBetween(p.Quantiles, horizon, load.levels[level-1]+2, value-2) / count
					}
				}
			}
			t.Logf("right number of peaks %.1f%%, error in a far peak's weight %.3f, mass between levels %.1f%%", 100*rightCount, weightError, 100*between)
			if rightCount < 0.95 || weightError > 0.07 || between > 0.04 {
				t.Error("want at least 95%, at most 0.07 and at most 4%")
			}
		})
	}
}

const fineLevels = 199

func predictNGGP(t *testing.T, horizon int, tasks []*window.Task) []models.Prediction {
	t.Helper()
	levels := series(fineLevels, func(i int) float64 { return float64(i+1) / (fineLevels + 1) })
	return predict(load(t, "nggp"), &models.Request{Levels: levels, CurveSteps: []int{horizon - 1}}, tasks...)
}

func massBetween(quantiles []float64, horizon int, low, high float64) (mass float64) {
	for i := horizon - 1; i < len(quantiles); i += horizon {
		if quantiles[i] > low && quantiles[i] < high {
			mass += 1.0 / fineLevels
		}
	}
	return mass
}

func TestARandomWalkHasOneMode(t *testing.T) {
	const count = 200
	var tasks []*window.Task
	for seed := range count {
		random, position := seeded(seed), 0.0
		tasks = append(tasks, cut(series(3000, func(int) float64 { position += random.NormFloat64(); return position }), 60, 24))
	}
	single := 0
	for _, p := range predictNGGP(t, 24, tasks) {
		if len(p.Curves[0].Modes(nil)) == 1 {
			single++
		}
	}
	if t.Logf("one mode in %d of %d", single, count); single < count*99/100 {
		t.Error("want 99%")
	}
}
