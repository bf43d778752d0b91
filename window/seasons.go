package window

import "math"

// seasons is the Calendar of a series, counted from one slot.
type seasons struct {
	rules    *Rules
	step     float64
	regular  bool
	position float64 // of slot 0
}

// forever is a run of slots that no history outlasts.
const forever = 1 << 30

func (c *seasons) Step() float64 { return c.step }

func (c *seasons) Period() float64 {
	var period float64
	switch {
	case !c.regular:
	case c.rules.options.Period > 0:
		period = c.rules.options.Period.Seconds() / c.step
	case c.step >= week:
		period = year / c.step
	}
	if period < 2 {
		return 0
	}
	return period
}

func (c *seasons) hasDays() bool { return c.regular && c.step >= 1 && c.step <= day }

// at is the unix time of a slot.
func (c *seasons) at(slot int) float64 {
	position := c.position + float64(slot)*c.step
	if c.rules.open == nil {
		return position
	}
	return c.rules.open.unix(position)
}

func (c *seasons) Back(slot, days int) (lag, run int) {
	if !c.hasDays() {
		return 0, forever
	}
	r := c.rules
	at := c.at(slot)
	era := r.zone.era(at)
	if r.open == nil && at-float64(days)*day >= era.start {
		until := era.end
		if len(r.holidays.dates) > 0 {
			until = min(until, r.holidays.undisturbed(dateOf(at+era.offset), days)-era.offset)
		}
		if until > at {
			return c.lag(float64(days) * day), c.run(until - at)
		}
	}
	wall := at + era.offset
	date := dateOf(wall)
	earlier := wall - float64(date-r.comparable(date, days))*day
	then := r.zone.unix(earlier)
	// The lag holds until midnight, a clock change now or then, or the end of either session.
	holds := min(float64(date+1)*day-wall, era.end-at, r.zone.era(then).end-then)
	if r.zone.wall(then) != earlier {
		holds = 0
	}
	if r.open != nil {
		holds = min(holds, r.open.sessions.remaining(wall), r.open.sessions.remaining(earlier))
	}
	return c.lag(c.position + float64(slot)*c.step - r.position(then)), c.run(holds)
}

func (c *seasons) lag(seconds float64) int { return max(1, int(seconds/c.step+0.5)) }

// run counts the slots that begin within so many seconds.
func (c *seasons) run(seconds float64) int {
	if seconds >= forever {
		return forever / int(c.step+1)
	}
	return max(1, int(math.Ceil(seconds/c.step)))
}

func (c *seasons) WeekPhase(slot int) float64 {
	if !c.hasDays() {
		return math.NaN()
	}
	wall := c.rules.zone.wall(c.at(slot))
	_, within := splitWeeks(wall)
	if date := dateOf(wall); c.rules.holidays.has(date) {
		within += float64(sunday-weekday(date)) * day
	}
	return within / week
}

// comparable is the date that lies so many comparable days before another. A holiday compares with
// holidays and Sundays, and any other day with open days that are not holidays. Whole weeks count
// only the same day of the week.
func (r *Rules) comparable(date, days int) int {
	count, stride := days, 1
	holiday := r.holidays.has(date)
	if days%7 == 0 {
		count, stride = days/7, 7
	}
	if holiday {
		stride = 1
	}
	for count > 0 {
		date -= stride
		switch {
		case holiday && (r.holidays.has(date) || weekday(date) == sunday):
			count--
		case !holiday && !r.holidays.has(date) && (r.open == nil || stride == 7 || r.open.weekdays[weekday(date)]):
			count--
		}
	}
	return date
}
