package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"tidecast/models/synthetic"
)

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
		if other := resample(set.Series[random.IntN(len(set.Series))], len(series.Values), stride, average, random); other.Step == series.Step {
			mix(series, other, random.Float64())
		}
	}
	if chance(0.3) {
		mix(series, e.stranger(len(series.Values), random), math.Pow(16, -random.Float64()))
	}
	if chance(0.25) {
		series = refine(series, random)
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

// stranger returns up to length slots of any series, real or made up.
func (e *episodes) stranger(length int, random *rand.Rand) Series {
	if random.IntN(2) == 0 {
		values, step := synthetic.Series(random, length)
		return Series{values[:length], step}
	}
	set := e.sets[random.IntN(len(e.sets))]
	return resample(set.Series[random.IntN(len(set.Series))], length, 1, false, random)
}

// mix adds another series of the same length, scaled to the given share of the first's typical error.
func mix(series, other Series, share float64) {
	if typical := typicalError(other); len(other.Values) == len(series.Values) && typical > 0 {
		floats.AddScaled(series.Values, share*typicalError(series)/typical, other.Values)
	}
}

// refine interpolates a series to a finer step, under fresh noise. Most real daily cycles come by
// the hour, and most streams by the minute.
func refine(series Series, random *rand.Rand) Series {
	step := []float64{300, 600, 900, 1800, 3600}[random.IntN(5)]
	if series.Step <= step || series.Step > min(6*step, 7200) {
		return series
	}
	size, memory := 0.3*typicalError(series)*math.Pow(30, -random.Float64()), math.Pow(random.Float64(), 0.3)
	values, noise, fresh := make([]float64, len(series.Values)), 0.0, math.Sqrt(1-memory*memory)
	for i := range values {
		slot, share := math.Modf(float64(i) * step / series.Step)
		noise = memory*noise + fresh*random.NormFloat64()
		values[i] = (1-share)*series.Values[int(slot)] + share*series.Values[int(slot)+1] + size*noise
	}
	return Series{values, step}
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
