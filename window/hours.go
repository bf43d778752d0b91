package window

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// schedule is a week's sessions, sorted and disjoint. One that runs over Sunday midnight is split there.
type schedule []session

// session is [start, end) in seconds from Monday 00:00.
type session struct{ start, end float64 }

var (
	weekdayNames = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
	aroundDash   = regexp.MustCompile(`\s*[-–]\s*`)
)

// parseSchedule reads clauses such as "Mon-Fri 09:00-11:30 12:30-15:00; Sat 10:00-14:00". Without
// days a clause means every day, without times the whole day, and a span may end on the next day.
func parseSchedule(text string) (schedule, error) {
	var sessions schedule
	text = strings.ReplaceAll(aroundDash.ReplaceAllString(strings.ToLower(text), "-"), ",", " ")
	for clause := range strings.SplitSeq(text, ";") {
		days, spans, err := parseClause(clause)
		if err != nil {
			return nil, err
		}
		for _, d := range days {
			for _, span := range spans {
				sessions = append(sessions, session{float64(d)*day + span.start, float64(d)*day + span.end})
			}
		}
	}
	if len(sessions) == 0 {
		return nil, fmt.Errorf("nothing is open: %s", hoursExample)
	}
	return sessions.merged(), nil
}

const hoursExample = `want days and times such as "Mon-Fri 09:30-16:00; Sat 10:00-14:00"`

func parseClause(clause string) (days []int, spans []session, err error) {
	for word := range strings.FieldsSeq(clause) {
		from, to, isRange := strings.Cut(word, "-")
		if !isRange {
			to = from
		}
		first, last := parseWeekday(from), parseWeekday(to)
		start, end := parseClock(from), parseClock(to)
		switch {
		case first >= 0 && last >= 0 && len(spans) > 0:
			return nil, nil, fmt.Errorf("%q follows a time: put a semicolon before it", word)
		case first >= 0 && last >= 0:
			for n := range (last-first+7)%7 + 1 {
				days = append(days, (first+n)%7)
			}
		case isRange && start >= 0 && start < day && end >= 0:
			if end <= start {
				end += day
			}
			spans = append(spans, session{start, end})
		default:
			return nil, nil, fmt.Errorf("cannot read %q: %s", word, hoursExample)
		}
	}
	if days == nil {
		days = []int{0, 1, 2, 3, 4, 5, 6}
	} else if spans == nil {
		spans = []session{{0, day}}
	}
	return days, spans, nil
}

// parseWeekday takes a name or at least its first three letters, and gives -1 for anything else.
func parseWeekday(word string) int {
	return slices.IndexFunc(weekdayNames, func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) })
}

// parseClock gives seconds from midnight, or -1.
func parseClock(word string) float64 {
	if word == "24:00" {
		return day
	}
	t, err := time.Parse("15:04", word)
	if err != nil {
		return -1
	}
	return float64(t.Hour())*hour + float64(t.Minute())*minute
}

func (s schedule) merged() schedule {
	for i, one := range s {
		if one.end > week {
			s[i].end = week
			s = append(s, session{0, one.end - week})
		}
	}
	slices.SortFunc(s, func(a, b session) int { return cmp.Compare(a.start, b.start) })
	out := s[:1]
	for _, one := range s[1:] {
		if last := &out[len(out)-1]; one.start <= last.end {
			last.end = max(last.end, one.end)
		} else {
			out = append(out, one)
		}
	}
	return out
}

// inWholeSteps lengthens each session to a whole number of steps, so that every one starts on a
// slot: six and a half hours make seven hourly bars. For a daily step it takes whole dates.
func (s schedule) inWholeSteps(step float64) schedule {
	out := slices.Clone(s)
	if step < minute {
		return out
	}
	for i := range out {
		one := &out[i]
		if step == day {
			one.start = math.Floor(one.start/day) * day
		}
		one.end = min(week, one.start+math.Ceil((one.end-one.start)/step)*step)
	}
	return out.merged()
}

// splitWeeks divides a wall time into whole weeks and the seconds since Monday 00:00.
func splitWeeks(wall float64) (weeks, within float64) {
	weeks = math.Floor((wall - firstMonday) / week)
	return weeks, wall - firstMonday - weeks*week
}

// remaining is how long the session at a wall time still lasts, or 0 outside sessions.
func (s schedule) remaining(wall float64) float64 {
	_, within := splitWeeks(wall)
	for _, one := range s {
		if within < one.end {
			if within < one.start {
				break
			}
			return one.end - within
		}
	}
	return 0
}

// elapsed is the time in session from the first Monday to a wall time.
func (s schedule) elapsed(wall float64) float64 {
	weeks, within := splitWeeks(wall)
	var weekly, partial float64
	for _, one := range s {
		weekly += one.end - one.start
		if within >= one.end {
			partial = weekly
		} else if within > one.start {
			partial += within - one.start
		}
	}
	return weeks*weekly + partial
}

// wall inverts elapsed. Where one session ends and the next begins, it gives the beginning.
func (s schedule) wall(elapsed float64) float64 {
	var weekly float64
	for _, one := range s {
		weekly += one.end - one.start
	}
	weeks := math.Floor(elapsed / weekly)
	rest, i := elapsed-weeks*weekly, 0
	for ; i < len(s)-1 && rest >= s[i].end-s[i].start; i++ {
		rest -= s[i].end - s[i].start
	}
	return firstMonday + weeks*week + s[i].start + rest
}
