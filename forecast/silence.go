package forecast

import (
	"slices"
	"time"
)

// visitsPerReading bounds the cost of looking for silent series: a search waits until this many
// series can be visited for each reading since the last.
const visitsPerReading = 64

// findSilent opens an incident for each series that event time has left behind.
func (e *Engine) findSilent(readings int, out *Output) {
	alerting := &e.stream.settings.Alerting
	if alerting.SilentSteps == 0 || !e.clock.known {
		return
	}
	if e.unwatched += readings; e.unwatched*visitsPerReading < len(e.all) {
		return
	}
	e.unwatched = 0
	now := e.clock.time()
	for _, s := range e.all {
		step := s.window.Step()
		allowed := float64(alerting.SilentSteps) * step
		if e.clock.now-s.seen <= allowed || e.clock.justResumed(s.seen+allowed, step) {
			continue
		}
		if e.stream.rules.OpenSeconds(s.window.Last(), now) > allowed {
			out.Events = s.detector.CheckSilence(s.name, now, alerting, out.Events)
		}
	}
}

// leap is a stretch of event time in which no series reported.
type leap struct{ from, to float64 }

// note keeps the longest recent advance of the clock.
func (l *leap) note(from, to float64) {
	if length := l.to - l.from; to-from >= length || to-l.to > length {
		*l = leap{from, to}
	}
}

// justResumed says whether a series fell due during a pause of the whole stream, and has not had its
// turn since. After an outage the first series to report must not make all the others silent.
func (c *eventClock) justResumed(due, step float64) bool {
	return due >= c.leap.from && c.now-c.leap.to < 1.5*step
}

// Expects says whether some series should have reported between two times, going by more than the
// given length of its open hours. With no series to go by, all declared hours are open.
func (e *Engine) Expects(from, to time.Time, longer time.Duration) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.stream.rules.OpenSeconds(from, to) > longer.Seconds() &&
		(len(e.all) == 0 || slices.ContainsFunc(e.all, func(s *series) bool { return s.detector.Expects(from, to, longer) }))
}
