package train

import (
	"math/rand/v2"
	"testing"

	"tidecast/models"
	"tidecast/models/network"
	"tidecast/models/tensor"
	"tidecast/window"
)

func madeUp(count int) []Example {
	examples := make([]Example, count)
	newEpisodes(nil, 1).fill(examples, rand.New(rand.NewPCG(1, 1)))
	return examples
}

func pointersTo(examples []Example) (pointers []*Example, tasks []*window.Task) {
	for i := range examples {
		pointers, tasks = append(pointers, &examples[i]), append(tasks, &examples[i].Task)
	}
	return pointers, tasks
}

func perTask(b *testing.B, tasks int) {
	b.Helper()
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/1e3/float64(b.N*tasks), "µs/task")
}

func BenchmarkEpisodes(b *testing.B) {
	examples, random := make([]Example, 256), rand.New(rand.NewPCG(1, 1))
	for b.Loop() {
		newEpisodes(nil, 1).fill(examples, random)
	}
	perTask(b, len(examples))
}

func BenchmarkLearn(b *testing.B) {
	n, random := network.New(network.Architectures["nggp"]), rand.New(rand.NewPCG(1, 1))
	examples, _ := pointersTo(madeUp(models.Batch))
	w, weights := newWorker(n), tensor.Initial[float32](&n.Layout, random)
	for b.Loop() {
		w.learn(weights, examples, false, random)
	}
	perTask(b, len(examples))
}

func BenchmarkPredict(b *testing.B) {
	for _, kind := range []string{"nggp", "dkt", "cnp"} {
		b.Run(kind, func(b *testing.B) {
			n := network.New(network.Architectures[kind])
			predictor := models.New(n, tensor.Initial[float32](&n.Layout, rand.New(rand.NewPCG(1, 1))), nil).NewPredictor()
			_, tasks := pointersTo(madeUp(models.Batch))
			request := models.Request{Levels: []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}, CurveSteps: []int{0, Queries - 1}}
			out := make([]models.Prediction, len(tasks))
			b.ReportAllocs()
			for b.Loop() {
				predictor.Predict(tasks, &request, out)
			}
			perTask(b, len(tasks))
		})
	}
}
