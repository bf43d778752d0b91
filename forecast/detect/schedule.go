package detect

import "time"

const (
	hourSeconds = 3600
	dayHours    = 24
	weekHours   = 7 * dayHours
	// scheduleHours is how far back a schedule remembers: two weeks, and room to spare.
	scheduleHours = 384

	// A gap between readings is a pause when it is at least this long, in steps and in seconds.
	pauseSteps   = 2.5
	pauseSeconds = hourSeconds / 2
)

// schedule learns a series' closed hours, such as a market's nights and weekends, from its pauses.
type schedule struct {
	First int64
	// Paused is a ring with a bit for each hour since 1970, set if a pause touched that hour.
	Paused [scheduleHours / 64]uint64
}

func (i instant) hour() int64 { return floorDiv(i.Seconds, hourSeconds) }

func floorDiv(a, b int64) int64 { return (a - floorMod(a, b)) / b }

func floorMod(a, b int64) int64 { return (a%b + b) % b }

func (s *schedule) begin(first instant) { s.First = first.hour() }

// pass records the gap between two consecutive readings.
func (s *schedule) pass(from, to instant, steps float64) {
	pause := steps >= pauseSteps && to.since(from) >= pauseSeconds
	first, last := from.hour(), to.hour()
	if !pause {
		first++
	}
	for hour := max(first, last-scheduleHours+1); hour <= last; hour++ {
		word, bit := s.bit(hour)
		if *word &^= bit; pause {
			*word |= bit
		}
	}
}

func (s *schedule) bit(hour int64) (*uint64, uint64) {
	at := floorMod(hour, scheduleHours)
	return &s.Paused[at/64], 1 << (at % 64)
}

// openLonger says whether the open hours between from and to exceed the given number of seconds.
func (s *schedule) openLonger(newest, from, to instant, seconds float64) bool {
	spare := to.since(from) - seconds
	// No hour is known to be closed beyond the schedule's memory, which also bounds this loop.
	for hour := max(from.hour(), s.First); spare > 0 && hour <= min(to.hour(), newest.hour()+scheduleHours); hour++ {
		if hour < newest.hour()-scheduleHours {
			hour = newest.hour() - scheduleHours
		}
		if s.closed(hour, newest.hour()) {
			spare -= float64(min(to.Seconds+1, (hour+1)*hourSeconds) - max(from.Seconds, hour*hourSeconds))
		}
	}
	return spare > 0
}

// closed says whether the series paused around this hour in each of the last two weeks. One outage
// therefore does not excuse the next. In its first week a series is judged by its earlier days,
// and if it closes every night it is presumed to close at weekends too.
func (s *schedule) closed(hour, newest int64) bool {
	if known, paused := s.alwaysPaused(hour, newest, weekHours, 2); known {
		return paused
	}
	if day := time.Unix(hour*hourSeconds, 0).UTC().Weekday(); day == time.Saturday || day == time.Sunday {
		for other := newest + 1; other <= newest+dayHours; other++ {
			if _, paused := s.alwaysPaused(other, newest, dayHours, 7); paused {
				return true
			}
		}
	}
	_, paused := s.alwaysPaused(hour, newest, dayHours, 7)
	return paused
}

// alwaysPaused looks at the same hour in some earlier periods, as far as the series lived through
// them. An hour either way counts too, because clocks change.
func (s *schedule) alwaysPaused(hour, newest, period, periods int64) (known, paused bool) {
	lived := func(h int64) bool { return h >= s.First && h <= newest && h > newest-scheduleHours }
	for then := hour - period; then >= hour-periods*period; then -= period {
		if !lived(then) {
			continue
		}
		known, paused = true, false
		for near := then - 1; near <= then+1; near++ {
			word, bit := s.bit(near)
			paused = paused || lived(near) && *word&bit != 0
		}
		if !paused {
			break
		}
	}
	return known, paused
}
