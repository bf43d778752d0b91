package forecast

import (
	"hash/crc32"
	"math"
	"slices"
)

const (
	// sweepsToEvict is how many searches for idle series fit into Settings.EvictAfter. A series must
	// miss them all, so that one leap of event time, as after a long outage, evicts nothing.
	sweepsToEvict = 8
	// idleSteps is how many of its own steps a series may always miss, so that monthly ones stay.
	idleSteps = 10
	// candidates is how many series are considered when one must make room.
	candidates = 32
)

// sweeps holds the event times of the last two searches for idle series, or -Inf.
type sweeps struct{ last, previous float64 }

// evictIdle forgets the series that have not reported for Settings.EvictAfter. One device with a wrong
// clock may own enough series to win some rounds of the event clock, so a search goes by the time of
// the one before it, and is taken back if the clock returns.
func (e *Engine) evictIdle(out *Output) {
	after, now := e.stream.settings.EvictAfter.Seconds(), e.clock.now
	if after == 0 || !e.clock.known {
		return
	}
	interval := after / sweepsToEvict
	switch swept := e.swept; {
	case now < swept.last-interval && now >= swept.previous:
		e.swept.last = swept.previous
		for _, s := range e.all {
			s.missedSweeps = max(s.missedSweeps, 1) - 1
		}
	case now >= swept.last+interval:
		e.swept = sweeps{now, swept.last}
		for _, s := range slices.Backward(e.all) {
			s.missedSweeps = min(s.missedSweeps, sweepsToEvict) + 1
			// A series last seen far in the future must not stay for good.
			silence := math.Abs(swept.last - s.seen)
			if s.missedSweeps > sweepsToEvict && finite(silence) && silence > max(after, idleSteps*s.window.Step()) {
				e.evict(s, out)
			}
		}
	}
}

// leastMissed picks the series that gives way to a newcomer, or nil if none should. A series may go
// once it has been silent for twice as long as it lived: an id seen once as soon as time moves on, a
// steady series practically never. The search starts where the newcomer's name points, since with
// strictly the oldest going first, a stream over its cap would never keep a series for two readings.
func (e *Engine) leastMissed(newcomer *Input) *series {
	var victim *series
	start := uint64(crc32.ChecksumIEEE([]byte(newcomer.Series))) + uint64(e.clock.round)
	for i := range uint64(min(candidates, len(e.all))) {
		s := e.all[(start+i)%uint64(len(e.all))]
		now, lived := e.clock.now, s.lived()
		if lived == 0 {
			now = unixSeconds(newcomer.Time) // With so little to lose, one series' word will do.
		}
		if now-s.seen <= 2*lived {
			continue
		}
		if victim == nil || lived < victim.lived() || lived == victim.lived() && s.queued < victim.queued {
			victim = s
		}
	}
	return victim
}

func (e *Engine) evict(s *series, out *Output) {
	first := len(out.Events)
	out.Events = s.detector.Close(s.name, out.Events)
	s.namer.label(out.Events[first:])
	out.Evicted = append(out.Evicted, Change{s.name, s.origin})
	e.remove(s)
}

func (e *Engine) remove(s *series) {
	last := len(e.all) - 1
	e.all[last].position = s.position
	e.all[s.position], e.all[last] = e.all[last], nil
	e.all = e.all[:last]
	delete(e.byName, s.name)
}
