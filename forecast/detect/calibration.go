package detect

import "math"

// maxLatent bounds a normal score where its tail probability is still above 0.
const maxLatent = 37

// calibrationEdges cut the tail of |z| into bins. The first is where p is 0.1.
var calibrationEdges = [...]float64{1.6448536269514726, 2, 2.3, 2.6, 2.9, 3.2, 3.5, 4, 4.6, 5.5, 7, 10, 16, maxLatent}

const (
	// calibrationPrior is how many of the series' tail readings the model's own word is worth.
	calibrationPrior = 10
	// calibrationMemory is the number of tail readings at which the counts are halved.
	calibrationMemory = 4000
)

// calibration corrects the far tail of a model's probabilities by how often the series has been
// there. Beyond counts the readings whose |z| passed each edge.
type calibration struct {
	Beyond [len(calibrationEdges)]uint16
}

func twoSided(z float64) float64 { return math.Erfc(math.Abs(z) / math.Sqrt2) }

// p is the tail probability of a normal score, which it then learns. Above 0.1 it is the model's.
func (c *calibration) p(z float64) float64 {
	if z = math.Abs(z); z <= calibrationEdges[0] {
		return twoSided(z)
	}
	bin := 0
	for z > calibrationEdges[bin+1] {
		bin++
	}
	// The series' own counts are interpolated in a straight line; the model's share is exact.
	along := (z - calibrationEdges[bin]) / (calibrationEdges[bin+1] - calibrationEdges[bin])
	count := (1-along)*float64(c.Beyond[bin]) + along*float64(c.Beyond[bin+1])
	// The reading counts as half of one itself, so that a new record is no miracle, unless it is far out.
	furthest := bin
	for furthest > 0 && c.Beyond[furthest] == 0 {
		furthest--
	}
	count += 0.5 * math.Exp(-2*max(0, z-calibrationEdges[furthest+1]-0.5))
	p := (0.1*count + calibrationPrior*twoSided(z)) / (float64(c.Beyond[0]) + calibrationPrior + 0.5)

	for i := range bin + 1 {
		c.Beyond[i]++
	}
	if c.Beyond[0] >= calibrationMemory {
		for i := range c.Beyond {
			c.Beyond[i] /= 2
		}
	}
	return p
}
