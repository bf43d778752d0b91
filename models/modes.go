package models

const (
	// Two peaks are distinct if the density between them falls below this share of the lower one.
	valleyDepth = 0.3
	// A peak with less probability than this around it counts as part of its neighbour.
	lightestMode = 0.01
)

// Mode is a peak of the density, and the probability between the valleys on either side of it.
type Mode struct {
	Value, Weight float64
}

// Modes appends the density's peaks to dst, from the lowest value up. Their weights add up to 1.
func (c *Curve) Modes(dst []Mode) []Mode {
	var density [CurvePoints - 1]float32
	for i, mass := range curveMass {
		density[i] = mass / (c.Points[i+1] - c.Points[i])
	}
	start, peak, valley := 0, 0, 0
	var before float32 // probability of the modes already found
	for i, d := range density {
		if floor := density[valley] / valleyDepth; floor < d && floor < density[peak] {
			// The cell in the valley is shared between the two sides.
			upTo := massBelow[valley] + curveMass[valley]/2
			if upTo-before >= lightestMode && 1-upTo >= lightestMode {
				dst = append(dst, Mode{c.summit(density[:], start, valley, peak), float64(upTo - before)})
				start, peak, before = valley+1, i, upTo
			}
			valley = i
		}
		if d > density[peak] {
			peak, valley = i, i
		} else if d < density[valley] {
			valley = i
		}
	}
	return append(dst, Mode{c.summit(density[:], start, len(density), peak), float64(1 - before)})
}

// massBelow is the probability below each of a Curve's points.
var massBelow = func() (below [CurvePoints]float32) {
	for i, z := range curveScores {
		below[i] = float32(normalCDF(z))
	}
	return below
}()

// summit averages the cells near the top of a peak, which is steadier than taking the highest.
func (c *Curve) summit(density []float32, from, to, peak int) float64 {
	var sum, total float32
	for i := from; i < to; i++ {
		if weight := (density[i] - 0.7*density[peak]) * curveMass[i]; weight > 0 {
			sum += weight * (c.Points[i] + c.Points[i+1]) / 2
			total += weight
		}
	}
	return c.Centre + c.Scale*float64(sum/total)
}
