// Command modes checks a model's far peaks against what real series then did.
//
//	go run ./bench/modes [-model nggp] FILE...
//
// It looks 24 steps ahead from every fifth origin at which a series' history has separate levels.
// The true chances are unknown, so it compares predicted weights with observed shares.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"tidecast/ingest/datafile"
	"tidecast/models"
	"tidecast/models/train"
	"tidecast/window"
)

const (
	ahead       = train.Queries - 1
	firstOrigin = 1000
	stride      = 5
	weightBins  = 10
)

// tally adds up the forecasts of one file.
type tally struct {
	forecasts, multimodal float64
	// Summed by bin of a far level's weight: the count, the weights, and how often the truth was there.
	count, predicted, observed [weightBins]float64
	// The same for landing in a gap between levels.
	predictedBetween, observedBetween float64
}

func main() {
	name := flag.String("model", "nggp", "embedded model or file")
	flag.Parse()
	model, err := models.Load(*name)
	if err != nil {
		log.Fatal(err)
	}
	rules, err := window.Options{}.Compile()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("| file | forecasts | with several peaks | error in a far level's weight | between levels: predicted | observed |\n| --- | --- | --- | --- | --- | --- |")
	for _, path := range flag.Args() {
		readings, err := datafile.Read(path, datafile.Options{})
		if err != nil {
			log.Fatal(err)
		}
		var t tally
		for _, series := range train.NewSet(path, readings, rules).Series {
			t.addSeries(model.NewPredictor(), series)
		}
		fmt.Printf("| %s | %.0f | %.0f%% | %.3f | %.1f%% | %.1f%% |\n", filepath.Base(path), t.forecasts, 100*t.multimodal/t.forecasts,
			floats.Distance(t.predicted[:], t.observed[:], 1)/floats.Sum(t.count[:]), 100*t.predictedBetween/t.forecasts, 100*t.observedBetween/t.forecasts)
	}
}

func (t *tally) addSeries(predictor *models.Predictor, series train.Series) {
	var examples []*train.Example
	var tasks []*window.Task
	cutter := train.NewCutter(series)
	for end := firstOrigin; end < len(series.Values); end += stride {
		if e := new(train.Example); cutter.Cut(e, end, 1) && e.Gaps[0] > 0 && !math.IsNaN(float64(e.Truth[ahead])) {
			examples, tasks = append(examples, e), append(tasks, &e.Task)
		}
	}
	request := &models.Request{Levels: floats.Span(make([]float64, 100), 0.005, 0.995), CurveSteps: []int{ahead}}
	predictions := make([]models.Prediction, models.Batch)
	for start := 0; start < len(tasks); start += models.Batch {
		batch := tasks[start:min(start+models.Batch, len(tasks))]
		predictor.Predict(batch, request, predictions)
		for i := range batch {
			t.add(examples[start+i], &predictions[i])
		}
	}
}

func (t *tally) add(e *train.Example, p *models.Prediction) {
	t.forecasts++
	if len(p.Curves[0].Modes(nil)) > 1 {
		t.multimodal++
	}
	var weights [window.Levels]float64
	share := train.Queries / float64(len(p.Quantiles))
	for path := range slices.Chunk(p.Quantiles, train.Queries) {
		level, between := place(e, (path[ahead]-e.Centre)/e.Scale)
		weights[level] += share
		t.predictedBetween += share * between
	}
	current, _ := place(e, 0)
	reached, between := place(e, float64(e.Truth[ahead]))
	t.observedBetween += between
	for level, weight := range weights {
		if level == current || level > 0 && e.Gaps[level-1] == 0 {
			continue
		}
		bin := min(int(weight*weightBins), weightBins-1)
		t.count[bin]++
		t.predicted[bin] += weight
		if level == reached {
			t.observed[bin]++
		}
	}
}

// place returns the level of a value in the task's units, and 1 if it lies in the middle three quarters of a gap.
func place(e *train.Example, value float64) (level int, between float64) {
	for i, gap := range e.Gaps {
		offset := value - float64(e.Borders[i])
		if gap > 0 && offset > 0 {
			level++
		}
		if math.Abs(offset) < 0.375*float64(gap) {
			between = 1
		}
	}
	return level, between
}
