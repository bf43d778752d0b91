package window

import (
	"math"
	"time"
)

// setCalendar makes the calendar count from the newest slot.
func (s *Series) setCalendar() {
	s.seasons = seasons{rules: s.rules, step: s.cadence.step, regular: s.cadence.regular}
	s.seasons.position = s.rules.position(unix(s.last)) - s.lateBy()
	switch {
	case s.closes:
		s.seasons.position -= instant // A stamp at the close belongs to the session that it ends.
	case s.cadence.step == day && s.rules.open == nil:
		// Noon stays on its date when the clocks change.
		s.seasons.position += day/2 - modulo(s.rules.zone.wall(s.seasons.position), day)
	}
}

// lateBy is how many seconds the newest point's stamp lies after its slot.
func (s *Series) lateBy() float64 {
	c := &s.cadence
	if !c.regular || c.phase.jitter == 0 || c.step >= day || c.phase.offset <= -0.5 {
		return 0
	}
	offset := c.phase.offset * c.step
	// A grid that lies on round times, as far as jitter lets one tell, is taken to be on them.
	beyond := modulo(s.rules.position(unix(s.last))-offset+c.step/2, c.step) - c.step/2
	if c.step >= 1 && math.Abs(beyond) <= 2*c.phase.jitter*c.step {
		return offset + beyond
	}
	if math.Abs(c.phase.offset) < 0.1 {
		return 0
	}
	return math.Round(offset*1e6) / 1e6
}

// TimeAt is the time that a step stands for: 1 is a forecast's start, 0 the newest slot, and -1 the
// one before. For an irregular series it is an estimate.
func (s *Series) TimeAt(steps int) time.Time {
	step, r := s.cadence.step, s.rules
	switch months := step / month; {
	case s.cadence.regular && months >= 1 && months == math.Round(months):
		return s.addMonths(steps * int(months))
	case s.onLocalDays():
		wall := r.zone.wall(float64(s.last.Unix()))
		return after(s.last, r.zone.unix(wall+float64(steps)*step)-float64(s.last.Unix()))
	}
	late := s.lateBy()
	t := r.advance(s.last, float64(steps)*step-late, s.closes)
	if late != 0 && step >= 1 {
		return t.Round(time.Millisecond)
	}
	return t
}

// onLocalDays reports whether steps are whole days of the local clock. Stamps at midnight UTC are
// dates, which no clock change moves.
func (s *Series) onLocalDays() bool {
	return s.cadence.regular && s.rules.open == nil && wholeDays(s.cadence.step) &&
		(s.last.Unix()%day != 0 || s.rules.zone.era(unix(s.last)).offset == 0)
}

// addMonths keeps the day of the month where it exists, and a month's last day last.
func (s *Series) addMonths(months int) time.Time {
	location := s.rules.location
	if s.last.Unix()%day == 0 && s.last.In(location).Hour() != 0 {
		location = time.UTC
	}
	t := s.last.In(location)
	y, m, d := t.Date()
	if d == monthLength(y, m) {
		// A series of the 28th or the 30th also ends short months. The point before tells which it is.
		before := t.AddDate(0, 0, -int(math.Round(s.cadence.lastGap()/day)))
		if before.Day() >= d && before.Day() < monthLength(before.Year(), before.Month()) {
			d = before.Day()
		} else {
			d = 31
		}
	}
	target := m + time.Month(months)
	d = min(d, monthLength(y, target))
	return time.Date(y, target, d, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), location).UTC()
}

func monthLength(y int, m time.Month) int { return time.Date(y, m+1, 0, 0, 0, 0, 0, time.UTC).Day() }

// Even reports whether the next count steps lie exactly Step apart. Months, closed hours and local
// days across a clock change do not, and a forecast must then list each TimeAt.
func (s *Series) Even(count int) bool {
	step := s.cadence.step
	if step < day && s.rules.open == nil {
		return true
	}
	start := s.TimeAt(1)
	// Closed time only ever adds, but clock changes and months can cancel out by the last step.
	for k := count - 1; k > 0; k-- {
		if math.Abs(between(start, s.TimeAt(1+k))-float64(k)*step) > 1e-3 {
			return false
		}
		if step < day {
			break
		}
	}
	return true
}
