package window

import (
	"math"
	"sort"
	"time"
)

// openTime is a clock that runs only in active hours. Its readings, in seconds, are called
// positions; a market's Friday close and Monday open have the same one.
type openTime struct {
	sessions schedule
	zone     *zone
	holidays *holidays
	weekdays [7]bool   // whether any session touches the day
	lost     []float64 // lost[n] is the session time taken by the first n holidays
	shifts   []float64 // for each era, what keeps positions continuous across the clock change
	starts   []float64 // the position at which each era but the first begins
}

func newOpenTime(sessions schedule, z *zone, h *holidays) *openTime {
	o := &openTime{sessions: sessions, zone: z, holidays: h, lost: []float64{0}, shifts: []float64{0}}
	length := func(date int) float64 {
		return sessions.elapsed(float64(date+1)*day) - sessions.elapsed(float64(date)*day)
	}
	for date := range 7 {
		o.weekdays[weekday(date)] = length(date) > 0
	}
	for n, date := range h.dates {
		o.lost = append(o.lost, o.lost[n]+length(date))
	}
	for i, e := range z.eras[1:] {
		start := o.onWall(e.start+z.eras[i].offset) + o.shifts[i]
		o.starts = append(o.starts, start)
		o.shifts = append(o.shifts, start-o.onWall(e.start+e.offset))
	}
	return o
}

// onWall is the position of a wall time, were there no clock changes.
func (o *openTime) onWall(wall float64) float64 {
	date := dateOf(wall)
	if o.holidays.has(date) {
		wall = float64(date) * day
	}
	return o.sessions.elapsed(wall) - o.lost[o.holidays.before(date)]
}

func (o *openTime) position(at float64) float64 {
	i := o.zone.find(at)
	return o.onWall(at+o.zone.eras[i].offset) + o.shifts[i]
}

// unix inverts position. Between two sessions it gives the later one's opening.
func (o *openTime) unix(position float64) float64 {
	i := sort.Search(len(o.starts), func(i int) bool { return o.starts[i] > position })
	position -= o.shifts[i]
	// Each holiday up to the answer pushes it later, perhaps past further holidays.
	for skipped := 0; ; {
		wall := o.sessions.wall(position + o.lost[skipped])
		passed := o.holidays.before(dateOf(wall) + 1)
		if passed == skipped {
			return wall - o.zone.eras[i].offset
		}
		skipped = passed
	}
}

// OpenSeconds is the active time between two instants, negative if to comes first.
func (r *Rules) OpenSeconds(from, to time.Time) float64 {
	if r.open == nil {
		return between(from, to)
	}
	return r.open.position(unix(to)) - r.open.position(unix(from))
}

// position is the open clock's reading at a unix time, which without active hours is that time.
func (r *Rules) position(at float64) float64 {
	if r.open == nil {
		return at
	}
	return r.open.position(at)
}

// advance is the time that lies so many active seconds after t. Where that falls between two
// sessions, it is the opening or, if closing is set, the close.
func (r *Rules) advance(t time.Time, seconds float64, closing bool) time.Time {
	if r.open == nil {
		return after(t, seconds)
	}
	var nudge float64
	if closing {
		nudge = instant
	}
	position := r.open.position(unix(t)) + seconds
	return time.UnixMicro(int64(math.Round((r.open.unix(position-nudge) + nudge) * 1e6))).UTC()
}

// instant is a negligible time, in seconds, that a float64 unix time still holds exactly.
const instant = 1.0 / (1 << 16)

// isOpen reports whether a unix time lies within the active hours.
func (r *Rules) isOpen(at float64) bool {
	if r.hours == nil {
		return true
	}
	wall := r.zone.wall(at)
	sessions := r.hours
	if r.options.Step.Seconds() == day && r.options.Aggregate == "" {
		sessions = r.open.sessions // A day's figure may be stamped at any hour of its date.
	}
	return sessions.remaining(wall) > 0 && !r.holidays.has(dateOf(wall))
}

// atClose reports whether t is the very end of a session. Closing prices, and bars that are
// stamped at their end, fall there and belong to the session.
func (r *Rules) atClose(t time.Time) bool {
	return r.hours != nil && !r.isOpen(unix(t)) && r.isOpen(unix(t)-instant)
}
