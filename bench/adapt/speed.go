package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"tidecast/models"
	"tidecast/models/adapt"
	"tidecast/models/network"
	"tidecast/models/train"
	"tidecast/window"
)

// printSlowdown times one batch of forecasts with pools of two sizes. Prompts cost the same whether
// or not they are chosen. The models take turns, and medians keep other programs out of the ratios.
func printSlowdown(base *models.Model, examples []train.Example) {
	const turns, batchesInATurn = 100, 10
	sizes := []int{0, adapt.PromptsForASet, network.MaxPrompts}
	predictors := []*models.Predictor{base.NewPredictor()}
	for _, size := range sizes[1:] {
		n, weights := adapt.Grow(base, nil, size, rand.New(rand.NewPCG(1, 0)))
		predictors = append(predictors, models.New(n, weights, nil).NewPredictor())
	}
	var tasks []*window.Task
	for i := range min(models.Batch, len(examples)) {
		tasks = append(tasks, &examples[i].Task)
	}
	request := models.Request{Levels: []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}, CurveSteps: []int{0, train.Queries - 1}}
	out, times := make([]models.Prediction, len(tasks)), make([][]time.Duration, len(sizes))
	for range turns {
		for i, predictor := range predictors {
			for range batchesInATurn {
				began := time.Now()
				predictor.Predict(tasks, &request, out)
				times[i] = append(times[i], time.Since(began))
			}
		}
	}
	median := func(i int) float64 { return float64(slices.Sorted(slices.Values(times[i]))[len(times[i])/2]) }
	for i := 1; i < len(sizes); i++ {
		fmt.Printf("Time to predict with %d prompts: %+.1f%%\n", sizes[i], 100*(median(i)/median(0)-1))
	}
}
