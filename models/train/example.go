package train

import (
	"math"

	"tidecast/window"
)

// Queries is the number of steps that an example asks for.
const Queries = 24

// Example is a task with its answer.
type Example struct {
	window.Task
	// Truth is in the task's units, and NaN where the series has no reading.
	Truth [Queries]float32
	// Weight takes a loss from the task's units to those of the series' typical error, so that calm
	// and wild spells count as they do in a backtest, and all series alike.
	Weight float32
}

// Cutter streams a series through a History and cuts examples on the way.
type Cutter struct {
	series   Series
	history  window.History
	calendar plainCalendar
	next     int
	typical  float64
}

// NewCutter returns a Cutter whose history begins at the series' first slot.
func NewCutter(series Series) *Cutter {
	return &Cutter{series: series, calendar: plainCalendar{step: series.Step}, typical: typicalError(series)}
}

// Restart forgets the history and goes on from the given slot.
func (c *Cutter) Restart(slot int) {
	c.history.Reset()
	c.next = slot
}

// Cut takes in the readings before slot end and makes an example of the steps from first on. It
// reports false if there is too little history, or no answer.
func (c *Cutter) Cut(example *Example, end, first int) bool {
	values := c.series.Values
	for ; c.next < min(end, len(values)); c.next++ {
		if value := values[c.next]; !math.IsNaN(value) {
			gap := c.next - c.calendar.newest
			c.calendar.newest = c.next
			c.history.Append(value, gap, &c.calendar)
		}
	}
	start := c.calendar.newest + first
	if c.history.Count() < 4 || start+Queries > len(values) {
		return false
	}
	c.history.Cut(&example.Task, first, Queries, &c.calendar)
	answered := false
	for i, value := range values[start:][:Queries] {
		example.Truth[i] = float32(max(-window.Reach, min((value-example.Centre)/example.Scale, window.Reach)))
		answered = answered || !math.IsNaN(value)
	}
	example.Weight = float32(example.Scale / (c.typical + 1e-3*example.Scale))
	return answered
}

// typicalError is that of repeating the value of half a horizon ago, or yesterday's move from it if that does better.
func typicalError(series Series) float64 {
	const lag, samples = Queries / 2, 400
	day, _ := (&plainCalendar{step: series.Step}).Back(0, 1)
	if day < lag || 2*day > len(series.Values) {
		day = 0
	}
	var plain, seasonal, count float64
	x := series.Values
	for t := day + lag; t < len(x); t += 1 + len(x)/samples {
		move, earlier := x[t]-x[t-lag], x[t-day]-x[t-day-lag]
		if !math.IsNaN(move + earlier) {
			plain, seasonal, count = plain+math.Abs(move), seasonal+math.Abs(move-earlier), count+1
		}
	}
	if day > 0 {
		plain = min(plain, seasonal)
	}
	return plain / max(count, 1)
}
