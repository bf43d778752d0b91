package adapt

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"tidecast/models"
	"tidecast/models/network"
	"tidecast/models/tensor"
	"tidecast/models/train"
	"tidecast/window"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// iterated is a set of one series in which each value follows from the last.
func iterated(length int, next func(last float64, random *rand.Rand) float64) []train.Set {
	values, random := []float64{0.3}, seeded()
	for len(values) < length {
		values = append(values, next(values[len(values)-1], random))
	}
	return []train.Set{{Name: "made up", Series: []train.Series{{Values: values, Step: 60}}}}
}

// tank fills steadily and is drained by a random amount when full: a rule, but no cycle.
func tank(last float64, random *rand.Rand) float64 {
	if last > 1 {
		return 0.7 * random.Float64()
	}
	return last + 0.03 + 0.002*random.NormFloat64()
}

func walk(last float64, random *rand.Rand) float64 { return last + random.NormFloat64() }

var shipped = sync.OnceValue(func() *models.Model { return must(models.Load("nggp")) })

// adapted is the file of the shipped model after a run on a tank.
var adapted = sync.OnceValue(func() []byte {
	var reservoir Reservoir
	outcome := must(Run(context.Background(), shipped(), &reservoir, iterated(2000, tank), Options{Tasks: 8000, Attention: true}))
	return must(outcome.Model.Encode(reservoir.Extras()))
})

func openAdapted(t *testing.T) (*models.Model, *Reservoir) {
	model, extras, err := models.Decode(adapted())
	if err != nil {
		t.Fatal(err)
	}
	return model, must(ReservoirOf(extras))
}

func laterWindows(sets []train.Set, count int) []train.Example {
	return sets[0].Spread(count, window.Capacity, func(train.Series) int { return 2000 }, train.NextStep)
}

func predict(model *models.Model, examples []train.Example) []models.Prediction {
	tasks, out := make([]*window.Task, len(examples)), make([]models.Prediction, len(examples))
	for i := range examples {
		tasks[i] = &examples[i].Task
	}
	model.NewPredictor().Predict(tasks, &models.Request{Levels: []float64{0.1, 0.5, 0.9}}, out)
	return out
}

func loss(model *models.Model, examples []train.Example) float64 {
	loss, _ := train.Evaluate(model.NewPredictor(), examples)
	return loss
}

func TestItImprovesLaterForecastsByPromptsAlone(t *testing.T) {
	model, _ := openAdapted(t)
	later := laterWindows(iterated(3000, tank), 512)
	if before, after := loss(shipped(), later), loss(model, later); after > 0.97*before {
		t.Errorf("the loss went from %g to %g", before, after)
	}
	if !slices.Equal(model.Weights[:len(shipped().Weights)], shipped().Weights) {
		t.Error("the network's own weights changed")
	}
}

func TestAWindowNearNoKeyGetsTheUnadaptedModel(t *testing.T) {
	model, _ := openAdapted(t)
	others := laterWindows(iterated(3000, walk), 64)
	if !reflect.DeepEqual(predict(model, others), predict(shipped(), others)) {
		t.Error("a random walk's forecasts changed")
	}
}

func TestASeriesAtAFarStepGetsTheUnadaptedModel(t *testing.T) {
	model, _ := openAdapted(t)
	for step, steered := range map[float64]bool{5: false, 30: true, 120: true, 600: false} {
		sets := iterated(3000, tank)
		sets[0].Series[0].Step = step
		later := laterWindows(sets, 64)
		if reflect.DeepEqual(predict(model, later), predict(shipped(), later)) == steered {
			t.Errorf("at a step of %g s, want steered to be %v", step, steered)
		}
	}
}

func TestPromptsDoNotDependOnTheBatch(t *testing.T) {
	model, _ := openAdapted(t)
	mixed := slices.Concat(laterWindows(iterated(3000, tank), 11), laterWindows(iterated(3000, walk), 9))
	for i, together := range predict(model, mixed) {
		if alone := predict(model, mixed[i:i+1])[0]; !slices.Equal(alone.Quantiles, together.Quantiles) {
			t.Errorf("window %d has another forecast alone", i)
		}
	}
}

func TestASecondRunKeepsWhatTheFirstLearnt(t *testing.T) {
	first, reservoir := openAdapted(t)
	tent := func(last float64, _ *rand.Rand) float64 { return 1.9 * min(last, 1-last) }
	outcome, err := Run(t.Context(), first, reservoir, iterated(2000, tent), Options{Tasks: 4000})
	if err != nil {
		t.Fatal(err)
	}
	later := laterWindows(iterated(3000, tank), 512)
	if before, after := loss(first, later), loss(outcome.Model, later); after > 1.01*before {
		t.Errorf("the first series' loss went from %g to %g", before, after)
	}
	terms := func(m *models.Model) []float32 {
		return pick(m.Weights, TermPlaces(m.Network, 0, first.Network.Prompts))
	}
	if !slices.Equal(terms(first), terms(outcome.Model)) {
		t.Error("the first run's prompts changed")
	}
	if outcome.Before.Earlier == 0 || len(reservoir.Stretches) != 2 || outcome.Model.Network.Prompts <= first.Network.Prompts {
		t.Errorf("%d stretches and %d prompts after %+v", len(reservoir.Stretches), outcome.Model.Network.Prompts, outcome.Before)
	}
}

// stay is a learner that has a model from the start.
type stay struct{ model *models.Model }

func (stay) Step(float64) int              { return 1 }
func (s stay) Model(float32) *models.Model { return s.model }

func TestAWorseOrForgetfulModelIsRefused(t *testing.T) {
	better, _ := openAdapted(t)
	later := laterWindows(iterated(3000, tank), 256)
	// These windows' answers are the shipped model's own medians, so any change is for the worse.
	earlier := slices.Clone(later)
	for i, prediction := range predict(shipped(), earlier) {
		for step, median := range prediction.Quantiles[train.Queries:][:train.Queries] {
			earlier[i].Truth[step] = float32((median - earlier[i].Centre) / earlier[i].Scale)
		}
	}
	for name, c := range map[string]struct {
		from, to *models.Model
		windows  Windows
		want     error
	}{
		"better":      {shipped(), better, Windows{HeldBack: later}, nil},
		"same":        {better, better, Windows{HeldBack: later}, ErrNoBetter},
		"worse":       {better, shipped(), Windows{HeldBack: later}, ErrNoBetter},
		"in one part": {shipped(), better, Windows{HeldBack: slices.Concat(later[:32], laterWindows(iterated(3000, walk), 224))}, ErrNoBetter},
		"forgetful":   {shipped(), better, Windows{HeldBack: later, Earlier: earlier}, ErrNoBetter},
	} {
		if outcome, err := Descend(t.Context(), c.from, stay{c.to}, &c.windows, Options{Tasks: 1}); !errors.Is(err, c.want) {
			t.Errorf("%s: %v after %+v", name, err, outcome)
		}
	}
}

func TestNothingIsLearntFromTheHeldBackPart(t *testing.T) {
	ramp := iterated(1000, func(last float64, _ *rand.Rand) float64 { return last + 1 })
	windows := must(Cut(ramp, 2000, seeded()))
	answer := func(e train.Example, step int) float64 { return e.Centre + e.Scale*float64(e.Truth[step]) }
	for _, e := range windows.Learn {
		if got := answer(e, train.Queries-1); got > 800 {
			t.Fatalf("it learns from reading %g", got)
		}
	}
	for _, e := range windows.HeldBack {
		if got := answer(e, 0); got < 800 {
			t.Fatalf("it is judged on reading %g", got)
		}
	}
}

func TestVariationsDoNotDependOnTheHeldBackPart(t *testing.T) {
	sets := iterated(1000, walk)
	answers := func() (all [][train.Queries]float32) {
		for _, e := range must(Cut(sets, 6000, seeded())).Varied {
			all = append(all, e.Truth)
		}
		return all
	}
	before := answers()
	floats.Scale(-3, sets[0].Series[0].Values[800:])
	if len(before) < 1000 || !slices.Equal(before, answers()) {
		t.Errorf("%d varied windows, which must stay the same", len(before))
	}
}

func TestAVariationKeepsTheTimeOfDayAndSurvivesGaps(t *testing.T) {
	// The series is 0 for half of each day. So is a sum, only if its terms are in step.
	daily := train.Series{Step: 3600}
	for hour := range 1000 {
		daily.Values = append(daily.Values, float64(max(0, hour%24-11)))
	}
	daily.Values[500] = math.NaN()
	random := seeded()
	for range 100 {
		varied := vary(train.Set{Series: []train.Series{daily}}, random)
		quiet := len(slices.DeleteFunc(slices.Clone(varied.Values), func(x float64) bool { return x != 0 }))
		if share := float64(quiet) / float64(len(varied.Values)); math.Abs(share-0.5) > 0.03 {
			t.Fatalf("the nights are %g of a variation with the step %g", share, varied.Step)
		}
	}
}

func TestADoubtfulGainIsTakenWeakly(t *testing.T) {
	withLosses := func(parts ...float64) trial {
		return trial{Losses: Losses{HeldBack: floats.Sum(parts)}, parts: slices.Repeat(parts, heldBackParts/len(parts))}
	}
	steady, erratic := withLosses(97, 97), withLosses(91, 101)
	if outcome, err := choose([]trial{erratic, steady}, withLosses(100, 100)); err != nil || outcome.After != steady.Losses {
		t.Errorf("chose %+v with the error %v", outcome.After, err)
	}
}

func TestAgreementsAreInnerProductsOfGradients(t *testing.T) {
	windows := must(Cut(iterated(1000, tank), 600, seeded()))
	l := must(newPromptLearner(shipped(), windows, train.Synthetic(256, seeded()), 1, false, seeded()))
	batch, shares := examplesOf(l.tasks[0].own[:models.Batch]), slices.Repeat([]float32{1}, models.Batch)
	gradient := func() []float32 {
		clear(l.gradients)
		l.Gather(batch, shares, false, rand.New(rand.NewPCG(7, 0)))
		return pick(l.gradients, l.places)
	}
	all, agreements := gradient(), l.agreements(batch, 7)
	var got, want []float64
	for i, agreement := range agreements {
		clear(shares)
		shares[i] = 1
		got, want = append(got, float64(agreement)), append(want, float64(blas32.Dot(vectorOf(all), vectorOf(gradient()))))
	}
	if !(floats.Distance(got, want, 2) < 0.1*floats.Norm(want, 2)) {
		t.Errorf("the slopes are %g, and by the gradients %g", got, want)
	}
}

func TestAttentionGoesToTheWindowsThatHelp(t *testing.T) {
	a, support := newAttention(2, seeded()), make([]member, supportSize)
	agreements := make([]float32, supportSize)
	for i := range support {
		support[i].query, agreements[i] = []float64{float64(i % 2), float64(1 - i%2)}, float32(i%2)
	}
	for range 100 {
		a.learn(a.weigh(support), agreements)
	}
	if shares := a.weigh(support); shares[1] < 2*shares[0] {
		t.Errorf("a helpful window has %g and another %g", shares[1], shares[0])
	}
}

// fan is 2,000 unit vectors, of which one in 20 lies about the angle 0 and the rest about another.
func fan(apart float64) (queries [][]float64) {
	random := seeded()
	for i := range 2000 {
		angle := 0.1*random.NormFloat64() + apart*float64(min(1, i%20))
		queries = append(queries, []float64{math.Cos(angle), math.Sin(angle)})
	}
	return queries
}

func smallerGroup(centres, queries [][]float64) int {
	groups := partition(centres, queries)
	return min(len(groups[0]), len(groups[1]))
}

func TestClustersKeepTheirUnequalSizes(t *testing.T) {
	if got := smallerGroup(cluster(fan(1), 2, seeded()), fan(1)); got != 100 {
		t.Errorf("the rare cluster has %d members, not 100", got)
	}
}

func TestTheFrequencyPenaltySharesOutTheWindows(t *testing.T) {
	queries, centres := fan(0.5), [][]float64{{1, 0}, {math.Cos(0.5), math.Sin(0.5)}}
	if before, after := smallerGroup(centres, queries), smallerGroup(learnKeys(centres, queries, seeded()), queries); after < 2*before {
		t.Errorf("the rarer key went from %d windows to %d", before, after)
	}
}

func TestAFullPoolGivesUpItsLeastUsedPrompts(t *testing.T) {
	n, weights := Grow(shipped(), nil, network.MaxPrompts, seeded())
	use := make([]float64, network.MaxPrompts)
	for j := range use {
		use[j] = float64(j % 16)
		for _, place := range slices.Concat(gatePlaces(n, j), TermPlaces(n, j, 1)) {
			weights[place] = float32(j)
		}
	}
	n, weights = Grow(models.New(n, weights, nil), survivors(network.MaxPrompts, 2, [][]float64{use}), 2, seeded())
	keys, terms := tensor.Of(n.PromptPool.Keys.Bias, weights), slices.Compact(pick(weights, TermPlaces(n, 15, 1)))
	if !slices.Equal(terms, []float32{17}) || !slices.Equal(keys[14:16], []float32{15, 17}) || !slices.Equal(keys[len(keys)-3:], []float32{network.MaxPrompts - 1, 0, 0}) {
		t.Errorf("the keys are %v, and prompt 15 has %v", keys, terms)
	}
}

func TestTheReservoirFavoursNoAge(t *testing.T) {
	const offered, trials = 1000, 200
	var kept [4]float64
	random := seeded()
	for range trials {
		var r Reservoir
		for i := range offered {
			r.add(train.Series{Step: float64(i)}, random)
		}
		for _, stretch := range r.Stretches {
			kept[int(stretch.Step)*len(kept)/offered] += 1.0 / (trials * reservoirSize)
		}
	}
	if !floats.EqualApprox(kept[:], []float64{0.25, 0.25, 0.25, 0.25}, 0.015) {
		t.Errorf("the quarters have the shares %v", kept)
	}
}

func TestAStoredStretchKeepsItsShapeAndGaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		level := rapid.SampledFrom([]float64{0, 1e9, -1e200}).Draw(t, "level")
		values := rapid.SliceOfN(rapid.SampledFrom([]float64{math.NaN(), 0, 1, 2, 7}), 0, 20).Draw(t, "values")
		shape := append([]float64{0, 1}, values...)
		stretch := train.Series{Values: slices.Clone(shape), Step: 60}
		floats.Scale(max(1, math.Abs(level)*1e-9), stretch.Values)
		floats.AddConst(level, stretch.Values)
		got := must(ReservoirOf((&Reservoir{[]train.Series{stretch}, 1}).Extras())).Stretches[0]
		for i, want := range shape {
			value := (got.Values[i] - got.Values[0]) / (got.Values[1] - got.Values[0])
			if math.IsNaN(value) != math.IsNaN(want) || math.Abs(value-want) > 1e-4 || got.Step != 60 {
				t.Fatalf("%v came back as %v", stretch, got)
			}
		}
	})
}
