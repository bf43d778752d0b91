package models_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tidecast/models"
	"tidecast/models/network"
	"tidecast/models/tensor"
	"tidecast/window"
)

// clock is a calendar without zones; a step of 0 has no days.
type clock struct {
	step   float64
	newest int
}

func (c *clock) Step() float64   { return c.step }
func (c *clock) Period() float64 { return 0 }

func (c *clock) Back(_, days int) (lag, run int) {
	if c.step == 0 {
		return 0, math.MaxInt32
	}
	return int(float64(days) * 86400 / c.step), math.MaxInt32
}

func (c *clock) WeekPhase(slot int) float64 {
	_, phase := math.Modf(float64(c.newest+slot) * c.step / (7 * 86400))
	return phase
}

// cut makes the task that follows the values, of which NaNs are gaps.
func cut(values []float64, step float64, horizon int) *window.Task {
	var history window.History
	calendar := &clock{step: step}
	for slot, value := range values {
		if !math.IsNaN(value) {
			gap := slot - calendar.newest
			calendar.newest = slot
			history.Append(value, gap, calendar)
		}
	}
	task := new(window.Task)
	history.Cut(task, 1, horizon, calendar)
	return task
}

func series(length int, value func(t int) float64) []float64 {
	values := make([]float64, length)
	for t := range values {
		values[t] = value(t)
	}
	return values
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

func load(t *testing.T, name string) *models.Model {
	t.Helper()
	model, err := models.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func predict(model *models.Model, request *models.Request, tasks ...*window.Task) []models.Prediction {
	out := make([]models.Prediction, len(tasks))
	model.NewPredictor().Predict(tasks, request, out)
	return out
}

func eachModel(t *testing.T, test func(t *testing.T, model *models.Model)) {
	t.Helper()
	for _, name := range []string{"nggp", "dkt", "cnp"} {
		t.Run(name, func(t *testing.T) { test(t, load(t, name)) })
	}
}

// awkwardTasks covers short and long histories of series that have broken forecasters.
func awkwardTasks(horizon int) (tasks []*window.Task) {
	random := seeded(1)
	for _, value := range []func(t int) float64{
		func(int) float64 { return 0 },
		func(int) float64 { return 42 },
		func(t int) float64 { return float64(t) },
		func(t int) float64 { return math.Sin(float64(t) / 5) },
		func(int) float64 { return random.NormFloat64() },
		func(t int) float64 { return float64(t / 40 % 2) },
		func(t int) float64 { return math.Pow(1.1, float64(t%600)) },
		func(int) float64 { return random.NormFloat64() / random.NormFloat64() * 1e250 },
		func(t int) float64 { return []float64{1, 2, 3.4e38}[min(2, t%50/24)] },
		func(t int) float64 { return []float64{random.Float64(), math.NaN()}[min(1, t%19)] },
	} {
		for _, length := range []int{1, 2, 8, 99, 5000} {
			tasks = append(tasks, cut(series(length, value), 60, horizon))
		}
	}
	return tasks
}

func TestQuantilesAreFiniteAndOrdered(t *testing.T) {
	const horizon = window.MaxHorizon
	request := &models.Request{Levels: []float64{0.001, 0.1, 0.4999, 0.5, 0.9, 0.999}, CurveSteps: []int{0, horizon - 1}}
	tasks := awkwardTasks(horizon)
	eachModel(t, func(t *testing.T, model *models.Model) {
		for i, p := range predict(model, request, tasks...) {
			for k, value := range p.Quantiles {
				if math.IsNaN(value-value) || k >= horizon && value < p.Quantiles[k-horizon] {
					t.Fatalf("task %d: level %d at step %d is %v", i, k/horizon, k%horizon+1, value)
				}
			}
			for _, curve := range p.Curves {
				var total float64
				for _, mode := range curve.Modes(nil) {
					total += mode.Weight + 0*mode.Value
				}
				if z := curve.Latent(1e300); math.IsNaN(z-z) || !(math.Abs(total-1) < 1e-6) {
					t.Fatalf("task %d: modes weigh %v, and a wild value scores %v", i, total, z)
				}
			}
		}
	})
}

func TestResultsDependOnNeitherBatchNorHorizon(t *testing.T) {
	request := &models.Request{Levels: []float64{0.1, 0.9}, CurveSteps: []int{0}}
	tasks, single := awkwardTasks(30), awkwardTasks(1)
	eachModel(t, func(t *testing.T, model *models.Model) {
		together, scoresOnly := predict(model, request, tasks...), predict(model, request, single...)
		for i := 0; i < len(tasks); i += 3 {
			if alone := predict(model, request, tasks[i])[0]; !slices.Equal(alone.Quantiles, together[i].Quantiles) {
				t.Errorf("task %d differs when run alone", i)
			}
			if scoresOnly[i].Curves[0] != together[i].Curves[0] {
				t.Errorf("task %d: the first step depends on the horizon", i)
			}
		}
	})
}

// A predictor plays scripts, and training runs the network itself.
func TestAPredictorAgreesWithTheNetwork(t *testing.T) {
	eachModel(t, func(t *testing.T, model *models.Model) {
		predictor, tape := model.NewPredictor(), tensor.NewTape[float32](models.Batch)
		for _, horizon := range []int{24, 1, 24, 2, 3, 4, 50, 24} {
			tasks, out := awkwardTasks(horizon)[horizon%30:][:models.Batch], make([]models.Prediction, models.Batch)
			predictor.Predict(tasks, &models.Request{Levels: []float64{0.5}}, out)
			tape.Reset(model.Weights, nil)
			distribution := network.NewPass(model.Network, tape).Predict(tasks)
			for i, median := range tape.ToLanes(nil, distribution.Values(tape.Const(0))) {
				task := tasks[i/horizon]
				if got, want := out[i/horizon].Quantiles[i%horizon], task.Centre+task.Scale*float64(median); got != want {
					t.Fatalf("horizon %d, task %d: median %v, want %v", horizon, i/horizon, got, want)
				}
			}
		}
	})
}

func TestPredictingAllocatesNothing(t *testing.T) {
	request, tasks := &models.Request{Levels: []float64{0.1, 0.9}, CurveSteps: []int{0}, Joint: true}, awkwardTasks(24)[:20]
	eachModel(t, func(t *testing.T, model *models.Model) {
		predictor, out := model.NewPredictor(), make([]models.Prediction, len(tasks))
		if allocations := testing.AllocsPerRun(3, func() { predictor.Predict(tasks, request, out) }); allocations > 0 {
			t.Errorf("%v allocations", allocations)
		}
	})
}

func TestARestoredHistoryGivesTheSameResult(t *testing.T) {
	var history, restored window.History
	random, calendar, tasks := seeded(2), &clock{step: 60}, []*window.Task{{}, {}}
	for ; calendar.newest < 9000; calendar.newest++ {
		history.Append(float64(calendar.newest/70%2)+random.Float64()/9, 1, calendar)
		history.Cut(tasks[0], 1, 24, calendar)
	}
	stored, err := history.AppendBinary(nil)
	if err != nil || restored.UnmarshalBinary(stored) != nil {
		t.Fatal("the history does not round-trip", err)
	}
	calendar.newest--
	restored.Cut(tasks[1], 1, 24, calendar)
	eachModel(t, func(t *testing.T, model *models.Model) {
		if out := predict(model, &models.Request{Levels: []float64{0.1, 0.9}}, tasks...); !slices.Equal(out[0].Quantiles, out[1].Quantiles) {
			t.Error("the forecast changed")
		}
	})
}

func TestMixingIsTheFactorOfACorrelation(t *testing.T) {
	const horizon = 48
	eachModel(t, func(t *testing.T, model *models.Model) {
		for i, p := range predict(model, &models.Request{Joint: true}, awkwardTasks(horizon)...) {
			for row := range slices.Chunk(p.Mixing, horizon) {
				var variance float64
				for _, x := range row {
					variance += float64(x * x)
				}
				if !(math.Abs(variance-1) < 0.01) {
					t.Fatalf("task %d: a step's score has variance %v", i, variance)
				}
			}
		}
	})
}
