package ingest

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// instant is a parsed time. A wall clock that is set back shows some times twice.
type instant struct {
	first time.Time
	// repeat is how much later the clock showed this time again, or 0.
	repeat time.Duration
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

func (c *wallClock) locate(wall time.Time) instant {
	if second := wall.Unix(); second >= c.steadyFrom && second < c.steadyUntil {
		return instant{first: wall.Add(-c.offset)}
	}
	before, after := c.offsetAt(wall.Add(-changeMargin)), c.offsetAt(wall.Add(changeMargin))
	if before == after {
		c.rememberSteady(wall, before)
	}
	early, late := wall.Add(-before), wall.Add(-after)
	switch earlyFits, lateFits := c.offsetAt(early) == before, c.offsetAt(late) == after; {
	case earlyFits && lateFits:
		return instant{first: early, repeat: late.Sub(early)}
	case lateFits:
		return instant{first: late}
	}
	// This also takes a time that was skipped: its clock has yet to be set forward.
	return instant{first: early}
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

var errForeignZone = errors.New("its zone is no abbreviation of")

// locateIn places a time by its zone's abbreviation. Those are not unique, so only UTC's and the
// clock's own are taken.
func (c *wallClock) locateIn(wall time.Time, abbreviation string) (instant, error) {
	if strings.EqualFold(abbreviation, "UTC") || strings.EqualFold(abbreviation, "GMT") {
		return instant{first: wall}, nil
	}
	at := c.locate(wall)
	for _, candidate := range [...]time.Time{at.first, at.first.Add(at.repeat)} {
		if name, _ := candidate.In(c.zone).Zone(); strings.EqualFold(name, abbreviation) {
			return instant{first: candidate}, nil
		}
	}
	return instant{}, fmt.Errorf("%w %s; set the timezone", errForeignZone, c.zone)
}

// repeatedHour decides which of its two passes a time in the repeated hour belongs to.
type repeatedHour struct {
	// lastPlain is the latest time seen outside the repeated hour, of any series.
	lastPlain time.Time
	falling   bool // in a file that lists the newest first
	series    map[string]hourVisit
}

// hourVisit is a series' last reading in the repeated hour.
type hourVisit struct {
	at    time.Time
	first bool // no other came before it
}

// maxHourVisits bounds the memory that a flood of series can take.
const maxHourVisits = 1 << 18

// resolve goes by the record's timestamp if that is close to one pass, else by order of arrival.
// It may have missed a topic's first pass, so there it leaves the second open for the series to choose.
func (h *repeatedHour) resolve(series string, at instant, stamp time.Time) instant {
	if at.repeat == 0 {
		if !at.first.Equal(h.lastPlain) {
			h.lastPlain, h.falling = at.first, stamp.IsZero() && at.first.Before(h.lastPlain)
		}
		return at
	}
	if h.series == nil || len(h.series) >= maxHourVisits {
		h.series = map[string]hourVisit{}
	}
	early, late := at.first, at.first.Add(at.repeat)
	nearest := func(to time.Time) time.Time {
		if past := to.Sub(early); past < at.repeat/2 || past == at.repeat/2 && h.falling {
			return early
		}
		return late
	}
	near := func(t time.Time, within time.Duration) bool { return nearest(t).Sub(t).Abs() <= within }
	visit := h.series[series]
	revisit := near(visit.at, at.repeat)

	chosen := early
	switch {
	case near(stamp, at.repeat/4):
		chosen = nearest(stamp)
	case revisit && visit.first && visit.at.Equal(early): // hourly readings
		chosen = late
	case revisit && visit.first && visit.at.Equal(late): // hourly readings, newest first
	case revisit:
		chosen = nearest(visit.at)
	case stamp.IsZero() && near(h.lastPlain, at.repeat): // a file
		chosen = nearest(h.lastPlain)
	}
	h.series[series] = hourVisit{at: chosen, first: !revisit}
	if chosen.Equal(early) && !stamp.IsZero() && !near(stamp, at.repeat/4) {
		return at
	}
	return instant{first: chosen}
}
