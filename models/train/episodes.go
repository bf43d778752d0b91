package train

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"tidecast/models/synthetic"
	"tidecast/window"
)

// episodeLength is the most slots of one series that an episode uses: a full history and room to move.
const episodeLength = window.Capacity + 500

// episodes draws stretches of real and made-up series, and cuts examples from each.
type episodes struct {
	sets []Set
	// reach is the running total of the sets' shares.
	reach          []float64
	syntheticShare float64
}

func newEpisodes(sets []Set, syntheticShare float64) *episodes {
	e := &episodes{sets: sets, syntheticShare: syntheticShare}
	for _, set := range sets {
		// A small set drawn as often as a large one would be learnt by heart.
		e.reach = append(e.reach, math.Sqrt(float64(set.Slots())))
	}
	floats.CumSum(e.reach, e.reach)
	return e
}

// fill overwrites all the examples.
func (e *episodes) fill(examples []Example, random *rand.Rand) {
	for len(examples) > 0 {
		var series Series
		if random.Float64() < e.syntheticShare {
			series.Values, series.Step = synthetic.Series(random, episodeSpan(random))
		} else {
			series = e.real(random)
		}
		blemish(series.Values, random)
		examples = examples[cutEpisode(examples, series, random):]
	}
}

// Synthetic returns so many examples of made-up series.
func Synthetic(count int, random *rand.Rand) []Example {
	examples := make([]Example, count)
	newEpisodes(nil, 1).fill(examples, random)
	return examples
}

// FirstStep draws where an example's steps begin: mostly at the next, now and then far ahead.
func FirstStep(random *rand.Rand) int {
	if random.IntN(8) == 0 {
		return int(math.Pow(window.MaxHorizon-Queries+1, 0.5+random.Float64()/2))
	}
	return 1
}

func episodeSpan(random *rand.Rand) int {
	if random.IntN(2) == 0 {
		return episodeLength
	}
	return 700 + random.IntN(episodeLength-700)
}

// cutEpisode cuts some examples with all the history there is, and some with a little.
func cutEpisode(examples []Example, series Series, random *rand.Rand) (made int) {
	const long, shortStarts, perStart = 20, 4, 3
	cutter, length := NewCutter(series), len(series.Values)
	cut := func(end int) {
		first := FirstStep(random)
		if made < len(examples) && cutter.Cut(&examples[made], end, first) {
			made++
		}
	}
	stretch := min(360, length/3)
	for i := range long {
		cut(length - Queries - stretch + (i*stretch+random.IntN(stretch))/long - min(100, length/8))
	}
	for range shortStarts {
		start, known := random.IntN(length-Queries), 6*math.Pow(12, random.Float64())
		if random.IntN(6) == 0 {
			known *= 8
		}
		cutter.Restart(start)
		for range perStart {
			cut(start + int(known))
			known *= 1.2 + 0.8*random.Float64()
		}
	}
	return made
}

// blemish now and then adds the faults of real collection: lost readings, outages, glitches, and
// changes of level that are there to stay.
func blemish(values []float64, random *rand.Rand) {
	switch kind := random.Float64(); {
	case kind < 0.05:
		lost := 0.95 * math.Pow(random.Float64(), 2)
		for i := range values {
			if random.Float64() < lost {
				values[i] = math.NaN()
			}
		}
	case kind < 0.08:
		for range 1 + len(values)/300 {
			outage := values[random.IntN(len(values)):]
			for i := range min(len(outage), int(math.Pow(300, random.Float64()))) {
				outage[i] = math.NaN()
			}
		}
	case kind < 0.13:
		size := typicalError(Series{Values: values}) * 5 * math.Pow(1000, random.Float64())
		for range 1 + random.IntN(1+len(values)/200) {
			values[random.IntN(len(values))] += size * random.NormFloat64()
		}
	case kind < 0.19:
		size := typicalError(Series{Values: values}) * 3 * math.Pow(50, random.Float64())
		for range 1 + random.IntN(2) {
			back := int(float64(len(values)) * math.Pow(random.Float64(), 2))
			floats.AddConst(size*random.NormFloat64(), values[len(values)-back:])
		}
	}
}
