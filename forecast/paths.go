package forecast

import (
	"cmp"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"tidecast/forecast/detect"
	"tidecast/models"
)

const (
	pathCount = 512
	// pathReach is how many standard deviations the paths cover along their main direction.
	pathReach = 4.5
	noiseSize = 1 << 14
)

// paths are draws of the whole horizon from one prediction's joint posterior.
//
// Plain draws would say little of a 0.001 quantile. So along the one direction that decides most of
// the total, path i is placed on an even grid, at mainScore(i), and weighed by the normal density
// there; only the other directions are random.
type paths struct {
	prediction *models.Prediction
	stream     *Stream
	job        *job
	drawn      bool
	// scores[step·pathCount + i] is the normal score of path i at a step.
	scores                []float32
	direction, correction []float32
	limits                []float32
	firstCrossings        []float64
	totals                []weighted
}

type weighted struct{ value, weight float64 }

func mainScore(path int) float64 { return pathReach * (2*(float64(path)+0.5)/pathCount - 1) }

var pathWeights = sync.OnceValue(func() []float64 {
	weights := make([]float64, pathCount)
	for i := range weights {
		weights[i] = distuv.UnitNormal.Prob(mainScore(i))
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
})

// noise holds standard normal numbers. Copying a stretch of it is far cheaper than drawing one.
var noise = sync.OnceValue(func() []float32 {
	random, numbers := rand.New(rand.NewPCG(1, 2)), make([]float32, noiseSize+pathCount)
	for i := range numbers {
		numbers[i] = float32(random.NormFloat64())
	}
	return numbers
})

// begin turns to another prediction. Nothing is drawn until it is needed.
func (p *paths) begin(prediction *models.Prediction, stream *Stream, j *job) {
	p.prediction, p.stream, p.job, p.drawn = prediction, stream, j, false
}

func (p *paths) atStep(step int) []float32 { return p.scores[step*pathCount : (step+1)*pathCount] }

// draw fills scores with L·(ε + v·(u − vᵀε)), for the mixing matrix L, noise ε, the main direction
// v and each path's place u along it. The seed is the series' name and the reading's time.
func (p *paths) draw() {
	if p.drawn {
		return
	}
	p.drawn = true
	horizon := len(p.prediction.Curves)
	p.scores, p.direction, p.correction = resize(p.scores, horizon*pathCount), resize(p.direction, horizon), resize(p.correction, pathCount)
	random := rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(p.job.series.name))), uint64(p.job.time.UnixMicro()))
	start, stride := random.Uint64(), random.Uint64()|1 // An odd stride never repeats a stretch.
	for step := range horizon {
		copy(p.atStep(step), noise()[(start+uint64(step)*stride)%noiseSize:])
		curve := &p.prediction.Curves[step]
		p.direction[step] = curve.Points[models.CurvePoints*3/4] - curve.Points[models.CurvePoints/4]
	}
	mixing := blas32.Triangular{Uplo: blas.Lower, Diag: blas.NonUnit, N: horizon, Stride: horizon, Data: p.prediction.Mixing}
	scores := blas32.General{Rows: horizon, Cols: pathCount, Stride: pathCount, Data: p.scores}
	direction := blas32.Vector{N: horizon, Inc: 1, Data: p.direction}
	correction := blas32.Vector{N: pathCount, Inc: 1, Data: p.correction}

	blas32.Trmv(blas.Trans, mixing, direction)
	blas32.Scal(1/blas32.Nrm2(direction), direction)
	for i := range p.correction {
		p.correction[i] = float32(mainScore(i))
	}
	blas32.Gemv(blas.Trans, -1, scores, direction, 1, correction)
	blas32.Ger(1, direction, correction, scores)
	blas32.Trmm(blas.Left, blas.NoTrans, 1, mixing, scores)
	if len(p.prediction.Borders) > 0 {
		p.drawLevels(random)
	}
}

// appendTotal appends the quantiles, at rising levels, of the sum over the horizon.
func (p *paths) appendTotal(dst, levels []float64) []float64 {
	p.draw()
	p.totals = resize(p.totals, pathCount)
	for i, weight := range pathWeights() {
		p.totals[i] = weighted{0, weight}
	}
	for step := range p.prediction.Curves {
		p.addValues(step)
	}
	slices.SortFunc(p.totals, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })

	// Each total stands at the middle of its weight, and levels between two are interpolated.
	i, below := 0, p.totals[0].weight/2
	for _, level := range levels {
		for i < pathCount-2 && below+(p.totals[i].weight+p.totals[i+1].weight)/2 < level {
			below += (p.totals[i].weight + p.totals[i+1].weight) / 2
			i++
		}
		low, high := p.totals[i], p.totals[i+1]
		share := min(max(2*(level-below)/(low.weight+high.weight), 0), 1)
		dst = append(dst, min(low.value+share*(high.value-low.value), high.value))
	}
	return dst
}

// addValues adds each path's value at a step to its total. It reads the step's curve at evenly spaced
// scores first, since searching the curve for every path would take several times as long.
func (p *paths) addValues(step int) {
	const cells, perUnit = 128, 11
	var values [cells + 1]float64
	for i := range values {
		values[i] = p.stream.clamp(p.prediction.Curves[step].Value(float64(i-cells/2) / perUnit))
	}
	for i, score := range p.atStep(step) {
		place := float64(score)*perUnit + cells/2
		cell := min(max(int(place), 0), cells-1)
		p.totals[i].value += values[cell] + (place-float64(cell))*(values[cell+1]-values[cell])
	}
}

// crossing completes c with the probability that some step passes its threshold, and with the
// median time at which that first happens.
func (p *paths) crossing(c detect.Crossing) detect.Crossing {
	sign, nearest, furthest := 1.0, p.stream.floor, p.stream.ceiling
	if c.Kind == detect.WillFallBelow {
		sign, nearest, furthest = -1, furthest, nearest
	}
	c.At = p.job.start
	switch {
	case sign*c.Threshold >= sign*furthest:
		return c
	case sign*c.Threshold < sign*nearest:
		c.Probability = 1
		return c
	}
	// Most of the time a threshold is far off, which the steps' own chances show without any paths.
	const negligible = 1e-4
	var atMost float64
	p.limits = p.limits[:0]
	for step := range p.prediction.Curves {
		limit := sign * p.prediction.Curves[step].Latent(c.Threshold)
		p.limits = append(p.limits, float32(limit))
		atMost += distuv.UnitNormal.CDF(-limit)
	}
	if atMost < negligible {
		return c
	}

	p.draw()
	p.firstCrossings = resize(p.firstCrossings, len(p.limits))
	clear(p.firstCrossings)
	for i, weight := range pathWeights() {
		for step, limit := range p.limits {
			if float32(sign)*p.scores[step*pathCount+i] > limit {
				p.firstCrossings[step] += weight
				break
			}
		}
	}
	crossed := floats.CumSum(p.firstCrossings, p.firstCrossings)
	c.Probability = math.Min(crossed[len(crossed)-1], 1)
	median, _ := slices.BinarySearch(crossed, c.Probability/2)
	c.At = stepTime(p.job.start, p.job.step, p.job.times, median)
	return c
}
