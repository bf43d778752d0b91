package adapt

import (
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/floats"

	"tidecast/models/train"
)

// VariedShare is the share of a run's tasks that come from variations of the series.
const VariedShare = 2.0 / 3

// fastestVariation is the most that a series is sped up.
const fastestVariation = 4

// vary returns a stretch that one of the set's series might as well have given: sped up, added to
// another, or swelling and shrinking. A few days of one series would otherwise be learnt by heart.
func vary(set train.Set, random *rand.Rand) train.Series {
	chance := func(p float64) bool { return random.Float64() < p }
	series := set.Series[random.IntN(len(set.Series))]
	stride := 1
	if chance(0.3) {
		stride = min(2+random.IntN(fastestVariation-1), max(1, len(series.Values)/fewestWindows))
	}
	length := min(len(series.Values)/stride, stretchLength)
	at := random.IntN(len(series.Values) - length*stride + 1)
	values := thin(series.Values, at, length, stride)
	if chance(0.5) {
		other := set.Series[random.IntN(len(set.Series))]
		// A shift by whole days or weeks keeps the two in time with each other.
		cycle := wholeCycle(other, random)
		source := other.Values[:len(other.Values)/cycle*cycle]
		added := thin(source, at+cycle*random.IntN(len(source)/cycle), length, stride)
		if size := roughness(added); size > 0 {
			floats.AddScaled(values, random.Float64()*roughness(values)/size, added)
		}
	}
	if chance(0.5) {
		swell(values, random)
	}
	return train.Series{Values: values, Step: series.Step * float64(stride)}
}

// thin copies so many slots, a stride apart, and goes on from the start when it reaches the end.
func thin(values []float64, at, length, stride int) []float64 {
	thinned := make([]float64, length)
	for i := range thinned {
		thinned[i] = values[(at+i*stride)%len(values)]
	}
	return thinned
}

// wholeCycle is the length of a day or of a week in slots, or 1 if the series holds no such thing.
func wholeCycle(series train.Series, random *rand.Rand) int {
	for _, days := range []float64{7, 1}[random.IntN(2):] {
		if slots := math.Round(days * 24 * time.Hour.Seconds() / series.Step); slots >= 1 && slots <= float64(len(series.Values)) {
			return int(slots)
		}
	}
	return 1
}

// roughness is the mean size of a move over half a horizon.
func roughness(values []float64) float64 {
	const lag = train.Queries / 2
	var sum, count float64
	for i := lag; i < len(values); i++ {
		if move := math.Abs(values[i] - values[i-lag]); finite(move) {
			sum, count = sum+move, count+1
		}
	}
	return sum / max(count, 1)
}

// swell scales the values' height above their lowest by a factor that wanders smoothly.
func swell(values []float64, random *rand.Rand) {
	floor, memory, depth := floats.Min(values), 100*math.Pow(20, random.Float64()), 0.7*random.Float64()
	var rough, smooth float64
	for i, value := range values {
		rough += math.Sqrt(2/memory)*random.NormFloat64() - rough/memory
		smooth += 3 * (rough - smooth) / memory
		values[i] = floor + (value-floor)*math.Exp(depth*smooth)
	}
}
