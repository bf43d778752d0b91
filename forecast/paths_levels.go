package forecast

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"tidecast/window"
)

// keptChurn is the share of a series' churn that paths need. The rest is already in the steps' own
// distributions, which drift away from the present level.
const keptChurn = 0.7

// drawLevels gives each path a level at each step, and turns its score into one within that level.
// A path's level follows a uniform number that is seldom redrawn, so that levels last while each
// step keeps its distribution.
func (p *paths) drawLevels(source rand.Source) {
	random := rand.New(source)
	var places [pathCount]float64
	for i, start := 0, random.Float64(); i < pathCount; i++ {
		_, places[i] = math.Modf(start + float64(i)*math.Phi)
	}
	borders := p.prediction.Borders
	for step := range p.prediction.Curves {
		var below [window.Levels + 1]float64
		var within [window.Levels]scoreMap
		for level := range len(borders) + 1 {
			if below[level+1] = 1; level < len(borders) {
				below[level+1] = p.prediction.Curves[step].CDF(borders[level])
			}
			within[level].squeezeInto(below[level], below[level+1])
		}
		scores := p.atStep(step)
		for i, place := range places {
			level := 0
			for place >= below[level+1] {
				level++
			}
			scores[i] = within[level].at(scores[i])
			if random.Float64() < keptChurn*p.prediction.Churn {
				places[i] = random.Float64()
			}
		}
	}
}

const scoreCells, cellsPerScore = 16, 2

// scoreMap takes a standard normal score to one that is confined between two levels of probability.
type scoreMap [scoreCells + 1]float32

func (m *scoreMap) squeezeInto(low, high float64) {
	const never = 1e-12
	for i := range m {
		level := low + (high-low)*distuv.UnitNormal.CDF(float64(i-scoreCells/2)/cellsPerScore)
		m[i] = float32(distuv.UnitNormal.Quantile(min(max(level, never), 1-never)))
	}
}

func (m *scoreMap) at(score float32) float32 {
	place := score*cellsPerScore + scoreCells/2
	cell := min(max(int(place), 0), scoreCells-1)
	return m[cell] + (place-float32(cell))*(m[cell+1]-m[cell])
}
