package backtest

import (
	"math"
	"slices"
	"time"

	"tidecast/forecast"
	"tidecast/window"
)

const (
	day = 24 * time.Hour
	// extraSeasons is how much further back a seasonal value is sought, as from Monday to Friday.
	extraSeasons = 3
	// maxSeason is the most steps in a season: a day of seconds.
	maxSeason = 86400
)

// season is a stretch of the local calendar, or a plain duration. The zero value is no season.
type season struct {
	years, days int
	length      time.Duration
}

// seasonOf is the declared period, or else the next cycle of the calendar above the step.
func seasonOf(step float64, period time.Duration) season {
	var s season
	switch days := step / day.Seconds(); {
	case period > 0:
		s = season{length: period}
	case days <= 0.5:
		s = season{days: 1, length: day}
	case days < 2:
		s = season{days: 7, length: 7 * day}
	case days < 20:
		s = season{days: 364, length: 364 * day}
	case days < 200:
		s = season{years: 1, length: 366 * day}
	}
	if s.length.Seconds() > maxSeason*step {
		return season{}
	}
	return s
}

func (s season) before(t time.Time, count int, zone *time.Location) time.Time {
	if s.years == 0 && s.days == 0 {
		return t.Add(-time.Duration(count) * s.length)
	}
	return t.In(zone).AddDate(-count*s.years, 0, -count*s.days)
}

// baselines knows enough of a series' past for naive and seasonal naive forecasts. Both are normal,
// with the spread of their own past errors, which grows as the root of the steps or seasons ahead.
type baselines struct {
	recent []forecast.Point
	step   float64
	season season
	// keep is how many seconds of readings the seasonal forecasts reach back to.
	keep            float64
	naive, seasonal errorSums
	// echoes[n] caches the reading n+1 seasons before the newest; its value is NaN if there is none.
	echoes []forecast.Point
}

type errorSums struct{ count, absolute, squared float64 }

// add takes an error that built up over some steps. Its square counts for each of them in part.
func (e *errorSums) add(err, steps float64) {
	e.count++
	e.absolute += math.Abs(err)
	e.squared += err * err / steps
}

// rootMeanSquare is NaN before the first error.
func (e *errorSums) rootMeanSquare() float64 { return math.Sqrt(e.squared / e.count) }

func (b *baselines) setStep(step float64, settings *forecast.Settings) {
	b.step, b.season = step, seasonOf(step, settings.Period)
	b.keep = float64(settings.Horizon)*step + (1+extraSeasons)*b.season.length.Seconds()
}

// observe takes in the series' next reading.
func (b *baselines) observe(p forecast.Point, rules *window.Rules) {
	if n := len(b.recent); n > 0 {
		steps := 1.0
		if b.step > 0 {
			steps = max(math.Round(rules.OpenSeconds(b.recent[n-1].Time, p.Time)/b.step), 1)
		}
		b.naive.add(p.Value-b.recent[n-1].Value, steps)
		if p.Time.Before(b.recent[n-1].Time) {
			b.recent = b.recent[:0] // The device's clock was set back.
		}
	}
	b.recent, b.echoes = append(b.recent, p), b.echoes[:0]
	for b.step > 0 && float64(p.Time.Unix()-b.recent[0].Time.Unix()) > b.keep+1 {
		b.recent = b.recent[1:]
	}
	if value, seasons := b.seasonsBack(p.Time.Add(-1), rules.Zone()); seasons == 1 {
		b.seasonal.add(p.Value-value, 1)
	}
}

// seasonsBack finds the last reading, known at an origin, that lies whole seasons before the newest.
// The count is 0 if there is none.
func (b *baselines) seasonsBack(origin time.Time, zone *time.Location) (value float64, seasons int) {
	if b.season.length == 0 {
		return 0, 0
	}
	for n, misses := 0, 0; misses <= extraSeasons && n < 2*maxSeason; n++ {
		if n == len(b.echoes) {
			b.echoes = append(b.echoes, b.nearest(b.season.before(b.recent[len(b.recent)-1].Time, n+1, zone)))
		}
		switch echo := b.echoes[n]; {
		case echo.Time.After(origin):
		case math.IsNaN(echo.Value):
			misses++
		default:
			return echo.Value, n + 1
		}
	}
	return 0, 0
}

// nearest returns a reading within half a step of t, or else a NaN at t.
func (b *baselines) nearest(t time.Time) forecast.Point {
	i, _ := slices.BinarySearchFunc(b.recent, t, func(p forecast.Point, t time.Time) int { return p.Time.Compare(t) })
	best, distance := forecast.Point{Time: t, Value: math.NaN()}, b.step/2
	for _, p := range b.recent[max(i-1, 0):min(i+1, len(b.recent))] {
		if d := p.Time.Sub(t).Abs().Seconds(); d <= distance {
			best, distance = p, d
		}
	}
	return best
}
