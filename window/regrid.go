package window

import (
	"math"
	"slices"
)

// spaced is a value and the active seconds since the one before.
type spaced struct{ gap, value float64 }

// adopt moves the series to a grid, and reports whether slots changed their meaning.
func (s *Series) adopt(next grid) (regridded bool) {
	c := &s.cadence
	previous := c.grid
	if next == previous {
		return false
	}
	c.grid = next
	regridded = !similar(next.step, previous.step) && (next.regular || previous.regular)
	switch {
	case s.early != nil && (next.regular || previous.regular):
		s.replayEarly()
		regridded = true
	case regridded && next.regular && previous.regular && s.points > 0:
		s.resample(previous.step)
	case next.regular != previous.regular:
		// An irregular series' slots have no fixed length, so they stay as they are.
		c.phase, regridded = phase{}, true
	}
	if regridded {
		c.single, c.trust = tally{}, 0
	}
	s.setCalendar()
	return regridded && previous.step > 0
}

// replayEarly lays the first points out again, as if the present grid had been known all along.
func (s *Series) replayEarly() {
	s.clearSlots()
	for _, one := range s.early[1:] {
		s.seasons.position -= one.gap
	}
	s.history.Append(storable(s.early[0].value), 1, &s.seasons)
	for _, one := range s.early[1:] {
		s.seasons.position += one.gap
		s.history.Append(storable(one.value), s.cadence.phase.slots(s.cadence.grid, one.gap), &s.seasons)
	}
}

// resample moves each value from a grid of another step to the nearest slot of the present one.
// Of several in one slot the newest stays.
func (s *Series) resample(from float64) {
	values := readBack(&s.history, s.At)
	s.clearSlots()
	newest, previous := s.seasons.position, Capacity
	for back, value := range slices.Backward(values) {
		slots := math.Round(float64(back) * from / s.cadence.step)
		if slots >= Capacity || !finite(value) && back > 0 {
			continue
		}
		s.seasons.position = newest - slots*s.cadence.step
		s.history.Append(storable(value), previous-int(slots), &s.seasons)
		previous = int(slots)
	}
}

func (s *Series) clearSlots() {
	s.history.Reset()
	s.covariates = nil // Their lags and forecasts were counted in the old steps.
	s.cadence.phase = phase{}
	s.setCalendar()
}
