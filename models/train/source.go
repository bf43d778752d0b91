package train

import (
	"math"

	"tidecast/window"
)

const (
	secondsPerDay = 86400
	// shortestSeries is the fewest slots that give a task worth learning from.
	shortestSeries = 64
)

// Series is a series on its grid, with NaN in the slots that have no reading.
type Series struct {
	Values []float64
	// Step is in seconds, and 0 for a series whose slots do not follow the clock.
	Step float64
}

// Set is a group of related series, such as one file's. Sets are drawn more evenly than their sizes.
type Set struct {
	Name   string
	Series []Series
}

// NewSet lays each series' readings, which are in time order, on the grid that the daemon would use.
// It leaves out series too short to learn from.
func NewSet(name string, readings []window.Reading, rules *window.Rules) Set {
	type growing struct {
		series *window.Series
		values []float64
	}
	byName := map[string]*growing{}
	var inOrder []*growing
	var points []window.Point
	for i := range readings {
		g := byName[readings[i].Series]
		if g == nil {
			g = &growing{series: window.NewSeries(rules)}
			byName[readings[i].Series], inOrder = g, append(inOrder, g)
		}
		points = g.series.Offer(points[:0], &readings[i])
		for _, point := range points {
			if point.Drop != window.Kept {
				continue
			}
			g.series.Place(&point)
			g.series.Take(&point)
			// The masked slots before the new reading are the gap that the series gave it.
			for back := 1; back < g.series.Len() && math.IsNaN(g.series.At(back)); back++ {
				g.values = append(g.values, math.NaN())
			}
			g.values = append(g.values, point.Value)
		}
	}
	set := Set{Name: name}
	for _, g := range inOrder {
		series := Series{Values: g.values}
		if g.series.Regular() {
			series.Step = g.series.Step()
		}
		if g.series.Count() >= shortestSeries {
			set.Series = append(set.Series, series)
		}
	}
	return set
}

// Slots is the total length of the set's series.
func (s Set) Slots() (slots int) {
	for _, series := range s.Series {
		slots += len(series.Values)
	}
	return slots
}

// plainCalendar is a clock without zones or holidays, whose week starts at slot 0.
type plainCalendar struct {
	step   float64
	newest int
}

func (c *plainCalendar) Step() float64   { return c.step }
func (c *plainCalendar) Period() float64 { return 0 }
func (c *plainCalendar) hasDays() bool   { return c.step >= 1 && c.step <= secondsPerDay }

func (c *plainCalendar) Back(_, days int) (lag, run int) {
	if !c.hasDays() {
		return 0, math.MaxInt32
	}
	return int(float64(days)*secondsPerDay/c.step + 0.5), math.MaxInt32
}

func (c *plainCalendar) WeekPhase(slot int) float64 {
	if !c.hasDays() {
		return math.NaN()
	}
	weeks := float64(c.newest+slot) * c.step / (7 * secondsPerDay)
	return weeks - math.Floor(weeks)
}
