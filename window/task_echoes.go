package window

import "math"

// An echo is an earlier stretch of the series that may repeat now. The rows of Task.Echoes are,
// in order: cycles of the hour, cycles of the found or declared period, the usual one of those two
// cycles, spells, days and weeks.
const (
	hourEchoes, periodEchoes, spellEchoes = 4, 5, 4

	firstPeriodEcho = hourEchoes
	usualEcho       = firstPeriodEcho + periodEchoes
	firstSpellEcho  = usualEcho + 1
	// ShortEchoes is the number of rows before the days and weeks.
	ShortEchoes   = firstSpellEcho + spellEchoes
	firstWeekEcho = Echoes - 4
	// Echoes is the number of rows.
	Echoes = ShortEchoes + len(echoDays)

	// EchoTraits counts what is known of an echo: its season's skill, and whether it is only the coarse profile.
	EchoTraits    = skillMeasures + 1
	skillMeasures = 3

	// EchoMargin lets a model smooth an echo over time right up to the ends of its runs.
	EchoMargin = 3
)

// EchoLength is the length of a row of Task.Echoes for so many steps.
func EchoLength(count int) int { return Support + count + 4*EchoMargin }

// EchoesRated are one echo each of the hour, the period, the day and the week.
var EchoesRated = [...]int{0, firstPeriodEcho, ShortEchoes, Echoes - 1}

// eachRun calls fill with the two runs of an echo's row, and the slot at which each begins.
func (t *Task) eachRun(echo int, fill func(run []float32, slot int)) {
	row := t.echo(echo)
	fill(row[:Support+2*EchoMargin], 1-Support-EchoMargin)
	fill(row[Support+2*EchoMargin:], t.First-EchoMargin)
}

var echoDays = [...]int{1, 2, 3, 4, 5, 6, 8, 13, 7, 14, 21, 28}

const (
	seasonHour = iota
	seasonPeriod
	seasonDay
	seasonWeek
	clockSeasons
)

// seasonLags returns each season's length in slots, or 0.
func (h *History) seasonLags(calendar Calendar) (lags [clockSeasons]int32) {
	day, _ := calendar.Back(0, 1)
	week, _ := calendar.Back(0, 7)
	period := int(math.Round(min(calendar.Period(), Capacity)))
	if period == 0 {
		period = h.findPeriod(day)
	}
	lags[seasonPeriod], lags[seasonDay], lags[seasonWeek] = int32(period), int32(day), int32(week)
	if day == 1 {
		// The shortest cycle of the clock that daily readings can show is the week.
		lags[seasonHour], lags[seasonDay] = int32(week), 0
	} else if hour := math.Round(secondsPerHour / calendar.Step()); day > 0 && hour >= 3 {
		lags[seasonHour] = int32(hour)
	}
	return lags
}

func (h *History) cutSeasons(task *Task, d *digest, calendar Calendar) {
	period := calendar.Period()
	if period == 0 {
		period = float64(d.lags[seasonPeriod])
	}
	task.EchoTraits = [EchoTraits][Echoes]float32{}
	for i := range hourEchoes {
		h.cutEcho(task, i, float64(d.lags[seasonHour]), i+1)
		task.rate(i, d.skill[seasonHour])
	}
	for i := range periodEchoes {
		h.cutEcho(task, firstPeriodEcho+i, period, i+1)
		task.rate(firstPeriodEcho+i, d.skill[seasonPeriod])
	}
	var coarseSkill [clockSeasons]float32
	if p := h.profile; p != nil {
		coarseSkill[seasonDay], coarseSkill[seasonWeek] = logRatio(p.DayMiss, p.LevelMiss), logRatio(p.WeekMiss, p.LevelMiss)
	}
	for i, days := range echoDays {
		echo, season, stride := ShortEchoes+i, seasonDay, 1
		if days%7 == 0 {
			season, stride = seasonWeek, 7
		}
		if d.lags[season] == 0 {
			mask(task.echo(echo))
			continue
		}
		if 2*int(d.lags[seasonWeek]) < len(h.ring) {
			stride = 7 // Whole weeks keep the weekday by which the echo was chosen.
		}
		task.rate(echo, d.skill[season])
		if h.cutDays(task, echo, days, stride, calendar) {
			// The profile has one measure of skill to stand for all.
			skill := coarseSkill[season]
			task.rate(echo, [skillMeasures]float32{skill, skill / 2, skill})
			task.EchoTraits[skillMeasures][echo] = 1
		}
	}
}

func (t *Task) echo(row int) []float32 {
	width := EchoLength(t.Count)
	return t.Echoes[row*width : (row+1)*width]
}

func (t *Task) rate(echo int, skill [skillMeasures]float32) {
	for measure, value := range skill {
		t.EchoTraits[measure][echo] = value
	}
}

// cutEcho fills a row with the values the given number of periods earlier. Steps more than a period
// ahead go back by further whole periods, so that the echoes of one season stay different cycles.
func (h *History) cutEcho(task *Task, echo int, period float64, cycles int) {
	row := task.echo(echo)
	if period < 1 || period*float64(cycles) >= float64(len(h.ring)+MaxHorizon) {
		mask(row)
		return
	}
	slots := func(periods int) int { return int(period*float64(periods) + 0.5) }
	task.eachRun(echo, func(rest []float32, slot int) {
		for further := 0; len(rest) > 0; further++ {
			if run := min(slots(1+further)-slot+1, len(rest)); run > 0 {
				h.read(rest[:run], h.end-1+slot-slots(cycles+further))
				slot, rest = slot+run, rest[run:]
			}
		}
	})
}

// cutDays is cutEcho by the local clock, going further back stride days at a time. It reports
// whether the echo lies beyond the ring and comes from the coarse profile.
func (h *History) cutDays(task *Task, echo, days, stride int, calendar Calendar) (coarse bool) {
	const start = 1 - Support - EchoMargin
	row := task.echo(echo)
	// The lag nearly always holds for the whole row, and then the calendar is asked only once.
	usual, holds := calendar.Back(start, days)
	coarse = h.profile != nil && days <= 7 && usual+Support > Capacity
	if !coarse && usual >= len(h.ring)+MaxHorizon {
		mask(row)
		return false
	}
	task.eachRun(echo, func(rest []float32, slot int) {
		for back := days; len(rest) > 0; {
			lag, run := usual, start+holds-slot
			if back != days || run <= 0 {
				lag, run = calendar.Back(slot, back)
			}
			if lag <= 0 {
				mask(rest)
				return
			}
			if slot > lag {
				back += stride
				continue
			}
			run = min(run, lag-slot+1, len(rest))
			if !coarse {
				h.read(rest[:run], h.end-1+slot-lag)
			} else if phase := calendar.WeekPhase(slot - lag); math.IsNaN(phase) {
				mask(rest[:run])
			} else {
				h.profile.read(rest[:run], phase, calendar.Step())
			}
			slot, rest = slot+run, rest[run:]
		}
	})
	return coarse
}
