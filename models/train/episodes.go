package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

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

// real returns a stretch of a real series, often changed into one that might as well have been measured.
func (e *episodes) real(random *rand.Rand) Series {
	chance := func(p float64) bool { return random.Float64() < p }
	set := e.sets[sort.SearchFloat64s(e.reach, random.Float64()*e.reach[len(e.reach)-1])]
	stride, average := 1, chance(0.7)
	if chance(0.4) {
		stride = []int{2, 2, 3, 4, 5, 6, 12, 24}[random.IntN(8)]
	}
	series := resample(set.Series[random.IntN(len(set.Series))], episodeSpan(random), stride, average, random)
	if chance(0.2) {
		other := resample(set.Series[random.IntN(len(set.Series))], len(series.Values), stride, average, random)
		if typical := typicalError(other); other.Step == series.Step && len(other.Values) == len(series.Values) && typical > 0 {
			floats.AddScaled(series.Values, random.Float64()*typicalError(series)/typical, other.Values)
		}
	}
	if chance(0.08) {
		slices.Reverse(series.Values)
	}
	if chance(0.1) {
		floats.Scale(-1, series.Values)
	}
	if chance(0.15) {
		floats.AddConst(typicalError(series)*random.NormFloat64()*math.Pow(1000, random.Float64()), series.Values)
	}
	if chance(0.05) {
		series.Step = 0
	}
	return series
}

// resample copies up to length slots from a random place, each the mean or the last of stride slots.
// A series too short for that stride keeps its own step.
func resample(series Series, length, stride int, average bool, random *rand.Rand) Series {
	if len(series.Values)/stride < 400 || series.Step*float64(stride) > secondsPerDay {
		stride = 1
	}
	// Up to a third is left off, so that even a short series ends at many places.
	available := len(series.Values) / stride
	length = min(length, max(available-random.IntN(available/3), min(available, shortestSeries)))
	source := series.Values[random.IntN(len(series.Values)-length*stride+1):]
	values := make([]float64, length)
	for i := range values {
		values[i] = source[i*stride]
		if average {
			values[i] = floats.Sum(source[i*stride:][:stride]) / float64(stride)
		}
	}
	return Series{values, series.Step * float64(stride)}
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
