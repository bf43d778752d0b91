package window

import (
	"math"
	"time"
)

// Lengths in seconds. Calendar arithmetic runs on float64 seconds since 1970, called unix or, when
// read off the local clock, wall. That covers every year, and holds whole seconds exactly.
const (
	minute = 60.0
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day
	year   = 365.2425 * day
	month  = year / 12

	firstMonday = 4 * day // 1970 began on a Thursday.
	sunday      = 6       // Weekdays count from Monday.
)

func unix(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

// between is to.Sub(from) in seconds, without its limit of 292 years.
func between(from, to time.Time) float64 {
	return float64(to.Unix()-from.Unix()) + float64(to.Nanosecond()-from.Nanosecond())/1e9
}

// after is t.Add(seconds), without its limit of 292 years.
func after(t time.Time, seconds float64) time.Time {
	whole := math.Floor(seconds)
	return time.Unix(t.Unix()+int64(whole), int64(t.Nanosecond())+int64((seconds-whole)*1e9+0.5)).UTC()
}

// dateOf counts days since 1970.
func dateOf(wall float64) int { return int(math.Floor(wall / day)) }

func weekday(date int) int { return ((date+3)%7 + 7) % 7 }

// zone tables a location's clock changes, because package time parses the zone's rule anew on
// every look-up of a recent date. Outside the tabled years the nearest offset holds.
type zone struct {
	eras  []era
	index []int32 // the era in force at the start of each stride from tableStart
}

// era is a stretch [start, end) of unix time with one offset from UTC.
type era struct{ start, end, offset float64 }

const (
	tableStart = -70 * year
	tableEnd   = 230 * year
	stride     = 1 << 22 // 49 days, so that a look-up seldom passes more than one change
)

func newZone(location *time.Location) zone {
	var z zone
	for t := time.Unix(int64(tableStart), 0).In(location); unix(t) < tableEnd; {
		_, offset := t.Zone()
		if len(z.eras) == 0 {
			z.eras = []era{{math.Inf(-1), math.Inf(1), float64(offset)}}
		} else if last := &z.eras[len(z.eras)-1]; last.offset != float64(offset) {
			last.end = unix(t)
			z.eras = append(z.eras, era{unix(t), math.Inf(1), float64(offset)})
		}
		_, end := t.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(t) { // ZoneBounds does not advance on the last day of a leap year.
			end = t.Add(24 * time.Hour)
		}
		t = end
	}
	for at, i := float64(tableStart), int32(0); at < tableEnd; at += stride {
		for at >= z.eras[i].end {
			i++
		}
		z.index = append(z.index, i)
	}
	return z
}

// find is the index of the era that holds a unix time.
func (z *zone) find(at float64) int {
	i := int(z.index[min(max(int((at-tableStart)/stride), 0), len(z.index)-1)])
	for at >= z.eras[i].end {
		i++
	}
	return i
}

func (z *zone) era(at float64) *era { return &z.eras[z.find(at)] }

func (z *zone) wall(at float64) float64 { return at + z.era(at).offset }

// unix inverts wall. A time that the clock showed twice is its first showing, and one that it
// skipped lies as far after the change as it would have without it.
func (z *zone) unix(wall float64) float64 {
	before, later := z.era(wall-day), z.era(wall+day)
	if wall-before.offset < before.end || wall-later.offset < later.start {
		return wall - before.offset
	}
	return wall - later.offset
}

// standard is the zone's present offset without daylight saving.
func (z *zone) standard() float64 {
	return min(z.era(tableEnd-year).offset, z.era(tableEnd-year/2).offset)
}
