package forecast

import (
	"math"
	"strings"
	"sync"
	"time"

	"tidecast/window"
)

// Mode says how much is done for a reading.
type Mode uint8

const (
	// Publish gives the reading's messages and events.
	Publish Mode = iota
	// Recover leaves the series exactly as Publish would, and gives the same events but no messages.
	// It is for readings whose messages went out before a restart.
	Recover
	// Absorb only adds the reading to the history, without running the model. Later forecasts are
	// the same as after Publish; later anomaly scores are not.
	Absorb
)

// Input is a reading on its way into an engine.
type Input struct {
	window.Reading
	Origin Origin
	Mode   Mode

	end bool // stands for the end of the series, not for a reading
}

// Engine is a set of series. Its methods may be called from any goroutine, and take turns.
type Engine struct {
	mu     sync.Mutex
	stream *Stream
	source string
	byName map[string]*series
	all    []*series
	clock  eventClock
	swept  sweeps
	batch  batch
	// unwatched counts the readings since the last search for silent series.
	unwatched int
}

// NewEngine returns an engine with no series. Its messages' ids begin with source.
func NewEngine(stream *Stream, source string) *Engine {
	return &Engine{stream: stream, source: source, byName: map[string]*series{}, swept: sweeps{math.Inf(-1), math.Inf(-1)}}
}

// Process takes in readings, using all cores, and replaces the contents of out with the result.
// It skips a reading that a restored snapshot already holds.
func (e *Engine) Process(inputs []Input, out *Output) {
	e.mu.Lock()
	defer e.mu.Unlock()
	out.reset()
	for rest := inputs; len(rest) > 0; {
		n := e.route(rest, out)
		e.batch.run(e, rest[:n], out)
		rest = rest[n:]
	}
	e.findSilent(len(inputs), out)
	e.evictIdle(out)
}

// Settle is Process for the end of a file: it decides on the readings that are being held for a next
// one, which will never come.
func (e *Engine) Settle(mode Mode, out *Output) {
	e.mu.Lock()
	defer e.mu.Unlock()
	out.reset()
	ends := make([]Input, len(e.all))
	for i, s := range e.all {
		ends[i] = Input{Origin: Origin{s.origin.Offset, s.origin.Index + 1}, Mode: mode, end: true}
		e.batch.add(s, i)
	}
	e.batch.run(e, ends, out)
}

// route finds each input's series, and returns how many inputs it got through. It stops early when
// a series must make room before its own readings in the batch have been processed.
func (e *Engine) route(inputs []Input, out *Output) int {
	var s *series
	for i := range inputs {
		in := &inputs[i]
		if s == nil || s.name != in.Series {
			s = e.byName[in.Series]
		}
		if s == nil {
			var wait bool
			if s, wait = e.admit(in, out); wait {
				return i
			}
		}
		if s == nil || s.restored && in.Origin.Compare(s.origin) <= 0 {
			continue
		}
		if !s.changed {
			out.Changed = append(out.Changed, Change{s.name, in.Origin})
		}
		s.origin, s.seen = in.Origin, unixSeconds(in.Time)
		s.changed, s.restored, s.missedSweeps = true, false, 0
		e.clock.vote(s)
		e.batch.add(s, i)
	}
	return len(inputs)
}

// admit starts the input's series, or returns nil if it is excluded or there is no room.
func (e *Engine) admit(in *Input, out *Output) (s *series, wait bool) {
	counted := 1
	if in.Mode == Recover {
		counted = 0
	}
	if !e.stream.Selects(in.Series) {
		out.Excluded += counted
		return nil, false
	}
	if limit := e.stream.settings.MaxSeries; limit > 0 && len(e.all) >= limit {
		victim := e.leastMissed(in)
		if victim == nil {
			out.Refused += counted
			return nil, false
		}
		if victim.queued > 0 {
			return nil, true
		}
		e.evict(victim, out)
	}
	s = &series{name: strings.Clone(in.Series), window: window.NewSeries(e.stream.rules), born: unixSeconds(in.Time)}
	e.insert(s)
	return s, false
}

func (e *Engine) insert(s *series) {
	s.position = len(e.all)
	e.all = append(e.all, s)
	e.byName[s.name] = s
}

// Use changes to another stream, and so to its model, between two batches. Series keep their
// history, their incidents and their settings about time, which only a restore changes.
func (e *Engine) Use(stream *Stream) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stream = stream
	for _, s := range e.all {
		s.primed = false
		if stream.prototypes == nil {
			s.namer = nil
		}
	}
}

// Len is the number of series.
func (e *Engine) Len() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.all)
}

// Now is the engine's event time: the middle one of the times that its series last reported. It is
// zero until two series have reported, and may fall back after a spell of wrong clocks.
func (e *Engine) Now() time.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.clock.time()
}
