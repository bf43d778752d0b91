package literal

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// Instant is a parsed time. A wall clock that is set back shows some times twice.
type Instant struct {
	First time.Time
	// Repeat is how much later the clock showed this time again, or 0.
	Repeat time.Duration
}

// wallClock places times that carry no offset. It is given them as if they were UTC.
type wallClock struct {
	zone *time.Location
	// Wall times between these Unix seconds are far from any clock change, and have this offset.
	steadyFrom, steadyUntil int64
	offset                  time.Duration
}

// changeMargin exceeds every zone's offset, and is less than the time between two clock changes.
const changeMargin = 26 * time.Hour

func (c *wallClock) locate(wall time.Time) Instant {
	if second := wall.Unix(); second >= c.steadyFrom && second < c.steadyUntil {
		return Instant{First: wall.Add(-c.offset)}
	}
	before, after := c.offsetAt(wall.Add(-changeMargin)), c.offsetAt(wall.Add(changeMargin))
	if before == after {
		c.rememberSteady(wall, before)
	}
	early, late := wall.Add(-before), wall.Add(-after)
	switch earlyFits, lateFits := c.offsetAt(early) == before, c.offsetAt(late) == after; {
	case earlyFits && lateFits:
		return Instant{First: early, Repeat: late.Sub(early)}
	case lateFits:
		return Instant{First: late}
	}
	// This also takes a time that was skipped: its clock has yet to be set forward.
	return Instant{First: early}
}

func (c *wallClock) offsetAt(t time.Time) time.Duration {
	_, seconds := t.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}

func (c *wallClock) rememberSteady(around time.Time, offset time.Duration) {
	start, end := around.In(c.zone).ZoneBounds()
	c.steadyFrom, c.steadyUntil, c.offset = start.Add(changeMargin).Unix(), math.MaxInt64, offset
	if !end.IsZero() {
		c.steadyUntil = end.Add(-changeMargin).Unix()
	}
}

// ErrForeignZone is wrapped by the error for a time that is right but for its zone's abbreviation.
var ErrForeignZone = errors.New("its zone is no abbreviation of")

// locateIn places a time by its zone's abbreviation. Those are not unique, so only UTC's and the
// clock's own are taken.
func (c *wallClock) locateIn(wall time.Time, abbreviation string) (Instant, error) {
	if strings.EqualFold(abbreviation, "UTC") || strings.EqualFold(abbreviation, "GMT") {
		return Instant{First: wall}, nil
	}
	at := c.locate(wall)
	for _, candidate := range [...]time.Time{at.First, at.First.Add(at.Repeat)} {
		if name, _ := candidate.In(c.zone).Zone(); strings.EqualFold(name, abbreviation) {
			return Instant{First: candidate}, nil
		}
	}
	return Instant{}, fmt.Errorf("%w %s; set the timezone", ErrForeignZone, c.zone)
}
