package window

import "math"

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
		s.relay(s.early)
		regridded = true
	case regridded && next.regular && previous.regular && s.points > 0:
		s.relay(s.samples(previous.step))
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

// samples reads the history back, oldest first.
func (s *Series) samples(step float64) []spaced {
	samples := make([]spaced, 0, s.Len())
	var gap float64
	for back := s.Len() - 1; back >= 0; back-- {
		gap += step
		if value := s.At(back); !math.IsNaN(value) {
			samples, gap = append(samples, spaced{gap, value}), 0
		}
	}
	return samples
}

// relay rebuilds the history on the present grid from samples that end at the newest point.
func (s *Series) relay(samples []spaced) {
	c := &s.cadence
	s.history.Reset()
	s.covariates = nil // Their lags and forecasts were counted in the old steps.
	c.phase = phase{}
	s.setCalendar()
	for _, one := range samples[1:] {
		s.seasons.position -= one.gap
	}
	s.history.Append(samples[0].value, 1, &s.seasons)
	for _, one := range samples[1:] {
		s.seasons.position += one.gap
		s.history.Append(one.value, c.phase.slots(c.grid, one.gap), &s.seasons)
	}
}
