package train

import (
	"fmt"
	"math"

	"tidecast/models"
	"tidecast/window"
)

// heldBack is the newest share of each series that validates a model when no other data is given.
const heldBack = 0.05

// histories are the lengths of history, in slots, at which a model is validated.
var histories = [...]int{window.Capacity, 64, 16}

// Score is a model's accuracy with so much history.
type Score struct {
	History int `json:"history"`
	// Loss is the pinball loss at the deciles over that of repeating the last reading, as a
	// geometric mean over the sets.
	Loss float64 `json:"loss"`
	// Coverage is the share of the truths within the 80% band.
	Coverage float64 `json:"coverage"`
}

func (s Score) String() string {
	return fmt.Sprintf("%d-shot %.4f (band %.1f%%)", s.History, s.Loss, 100*s.Coverage)
}

// validation holds fixed examples: for each length of history, those of each set.
type validation [len(histories)][][]Example

// split returns the sets without their newest slots.
func split(sets []Set) []Set {
	var older []Set
	for _, set := range sets {
		kept := Set{Name: set.Name}
		for _, series := range set.Series {
			kept.Series = append(kept.Series, Series{series.Values[:max(shortestSeries, trainingEnd(series))], series.Step})
		}
		older = append(older, kept)
	}
	return older
}

func trainingEnd(series Series) int {
	return len(series.Values) - max(2*Queries, int(heldBack*float64(len(series.Values))))
}

// newValidation spreads examples evenly over each set's series, from the slot that from gives on.
func newValidation(sets []Set, from func(Series) int) *validation {
	const inAll, leastForASet = 4096, 64
	var v validation
	for track, history := range histories {
		for _, set := range sets {
			v[track] = append(v[track], set.Spread(max(leastForASet, inAll/len(sets)), history, from, NextStep))
		}
	}
	return &v
}

// NextStep begins an example's steps right after its history.
func NextStep() int { return 1 }

// Spread cuts about so many examples with so much history, evenly over the set's series from the slot
// that from gives on. Each one's steps begin where first says.
func (s Set) Spread(wanted, history int, from func(Series) int, first func() int) []Example {
	examples := make([]Example, 0, wanted)
	for n := 0; n < len(s.Series); n += 1 + len(s.Series)/wanted {
		series, count := s.Series[n], max(1, wanted/len(s.Series))
		cutter, start := NewCutter(series), from(series)
		for i := range count {
			_, place := math.Modf(float64(n+i) * math.Phi)
			end := start + int((float64(i)+place)/float64(count)*float64(len(series.Values)-Queries-start))
			if history < window.Capacity {
				cutter.Restart(max(0, end-history))
			}
			var example Example
			if cutter.Cut(&example, end, first()) {
				examples = append(examples, example)
			}
		}
	}
	return examples
}

func (v *validation) score(model *models.Model) []Score {
	predictor := model.NewPredictor()
	var scores []Score
	for track, sets := range v {
		var logLoss, coverage, count float64
		for _, examples := range sets {
			if loss, covered := Evaluate(predictor, examples); loss > 0 && !math.IsInf(loss, 0) {
				logLoss, coverage, count = logLoss+math.Log(loss), coverage+covered, count+1
			}
		}
		if count > 0 {
			scores = append(scores, Score{histories[track], math.Exp(logLoss / count), coverage / count})
		}
	}
	return scores
}

// Evaluate returns the pinball loss at the deciles over that of repeating the last reading, and the
// share of the truths within the 80% band.
func Evaluate(predictor *models.Predictor, examples []Example) (loss, coverage float64) {
	tally := Measure(predictor, examples)
	return tally.Loss / tally.Naive, tally.Covered / tally.Truths
}

// Tally holds the sums that Evaluate divides.
type Tally struct{ Loss, Naive, Covered, Truths float64 }

// Measure adds up the examples' weighted losses, and counts their truths.
func Measure(predictor *models.Predictor, examples []Example) (tally Tally) {
	request := models.Request{Levels: []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}}
	tasks, predictions := make([]*window.Task, len(examples)), make([]models.Prediction, len(examples))
	for i := range examples {
		tasks[i] = &examples[i].Task
	}
	predictor.Predict(tasks, &request, predictions)

	for i := range examples {
		example := &examples[i]
		weight := float64(example.Weight)
		for step, truth := range example.Truth {
			if math.IsNaN(float64(truth)) {
				continue
			}
			missBy := func(level int) float64 {
				return float64(truth) - (predictions[i].Quantiles[level*Queries+step]-example.Centre)/example.Scale
			}
			for k, level := range request.Levels {
				tally.Loss += weight * max(level*missBy(k), (level-1)*missBy(k)) / float64(len(request.Levels))
			}
			// A band that ends on a repeated value covers it.
			if slack := 0.01 / weight; missBy(0) >= -slack && missBy(len(request.Levels)-1) <= slack {
				tally.Covered++
			}
			tally.Naive += weight * math.Abs(float64(truth)) / 2
			tally.Truths++
		}
	}
	return tally
}
