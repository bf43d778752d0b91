package ingest

import (
	"time"

	"tidecast/ingest/literal"
)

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
	// paired is set if a file gave the first time twice, as one does that is sorted by the wall clock.
	paired bool
}

// maxHourVisits bounds the memory that a flood of series can take.
const maxHourVisits = 1 << 18

// resolve goes by the record's timestamp if that is close to one pass, else by order of arrival.
// It may have missed a topic's first pass, so there it leaves the second open for the series to choose.
func (h *repeatedHour) resolve(series string, at literal.Instant, stamp time.Time) literal.Instant {
	if at.Repeat == 0 {
		if !at.First.Equal(h.lastPlain) {
			h.lastPlain, h.falling = at.First, stamp.IsZero() && at.First.Before(h.lastPlain)
		}
		return at
	}
	if h.series == nil || len(h.series) >= maxHourVisits {
		h.series = map[string]hourVisit{}
	}
	early, late := at.First, at.First.Add(at.Repeat)
	nearest := func(to time.Time) time.Time {
		if past := to.Sub(early); past < at.Repeat/2 || past == at.Repeat/2 && h.falling {
			return early
		}
		return late
	}
	near := func(t time.Time, within time.Duration) bool { return nearest(t).Sub(t).Abs() <= within }
	visit := h.series[series]
	revisit := near(visit.at, at.Repeat)

	chosen := early
	switch {
	case near(stamp, at.Repeat/4):
		chosen = nearest(stamp)
	case revisit && (visit.first || visit.paired) && visit.at.Equal(early): // hourly readings, or pairs
		chosen, visit.paired = late, stamp.IsZero()
	case revisit && visit.paired:
	case revisit && visit.first && visit.at.Equal(late): // hourly readings, newest first
	case revisit:
		chosen = nearest(visit.at)
	case stamp.IsZero() && near(h.lastPlain, at.Repeat): // a file
		chosen = nearest(h.lastPlain)
	}
	h.series[series] = hourVisit{at: chosen, first: !revisit, paired: revisit && visit.paired}
	if chosen.Equal(early) && !stamp.IsZero() && !near(stamp, at.Repeat/4) {
		return at
	}
	return literal.Instant{First: chosen}
}
