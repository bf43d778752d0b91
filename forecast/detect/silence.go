package detect

import "time"

// CheckSilence opens a silence incident once the series has missed SilentSteps of its steps by now,
// the event time of its partition, not counting closed hours. The next reading closes it.
func (d *Detector) CheckSilence(series string, now time.Time, s *Settings, events []Event) []Event {
	c := &d.clock
	if c.Silent {
		c.Checked = instantOf(now)
		return events
	}
	if s.SilentSteps == 0 || c.Step <= 0 {
		return events
	}
	allowed := float64(s.SilentSteps) * c.Step.Seconds()
	if !c.Schedule.openLonger(c.Newest, c.Newest, instantOf(now), allowed) {
		return events
	}
	c.Silent, c.Checked = true, instantOf(now)
	return append(events, c.silence(series, Opened, c.Checked))
}

// Expects says whether the series' open hours between two times add up to more than longer.
func (d *Detector) Expects(from, to time.Time, longer time.Duration) bool {
	return d.clock.Schedule.openLonger(d.clock.Newest, instantOf(from), instantOf(to), longer.Seconds())
}

// silence is an event of the incident that began with the newest reading.
func (c *clock) silence(series string, state State, now instant) Event {
	return Event{Series: series, State: state, Kind: Silence, Start: c.Newest.time(), Time: now.time(), Step: c.Step}
}

// Watchdog raises one incident when a partition that has caught up receives nothing.
// Its times are wall times, passed in.
type Watchdog struct {
	// Name stands for the series in events, such as "readings/3".
	Name string
	// After is how long the partition may be quiet during open hours; 0 for ever.
	After time.Duration

	heard  time.Time
	silent bool
}

// Heard notes that the partition received a record, or has records left to read.
func (w *Watchdog) Heard(now time.Time, events []Event) []Event {
	if w.silent {
		events = append(events, w.event(Closed, now))
	}
	w.heard, w.silent = now, false
	return events
}

// Check opens the incident if it is due. expects says whether any of the partition's series has
// more than the given open time between two times.
func (w *Watchdog) Check(now time.Time, expects func(from, to time.Time, longer time.Duration) bool, events []Event) []Event {
	if w.heard.IsZero() {
		w.heard = now
	}
	if w.After == 0 || w.silent || now.Sub(w.heard) <= w.After || !expects(w.heard, now, w.After) {
		return events
	}
	w.silent = true
	return append(events, w.event(Opened, now))
}

// Incidents appends the incident, as an update, if it is open.
func (w *Watchdog) Incidents(now time.Time, events []Event) []Event {
	if w.silent {
		events = append(events, w.event(Updated, now))
	}
	return events
}

// Resume takes up an incident that began at since, and appends its opening again.
func (w *Watchdog) Resume(since, now time.Time, events []Event) []Event {
	w.heard, w.silent = since, true
	return append(events, w.event(Opened, now))
}

func (w *Watchdog) event(state State, now time.Time) Event {
	return Event{Series: w.Name, State: state, Kind: PartitionSilence, Start: w.heard.UTC(), Time: now.UTC()}
}
