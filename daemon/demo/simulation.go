package demo

import (
	"math/rand/v2"
	"time"

	"tidecast/window"
)

// backlog is how many readings each series has behind it when the simulation starts, so that the
// first forecasts on show already have a history to draw on.
const backlog = 2000

// Simulation is a set of invented streams: switching power meters, EEG channels and stock trades.
// The values depend on the seed alone.
type Simulation struct {
	streams []stream
	unread  []window.Reading
}

type stream struct {
	name   string
	signal signal
	// pending holds the readings not yet handed out; the one after them will be dated next.
	pending []window.Reading
	next    time.Time
}

// NewSimulation makes streams whose backlog ends at start.
func NewSimulation(seed uint64, start time.Time) *Simulation {
	s := new(Simulation)
	random := func() *rand.Rand { return rand.New(rand.NewPCG(seed, uint64(len(s.streams)))) }
	add := func(name string, source signal) {
		s.streams = append(s.streams, newStream(name, source, start.Truncate(time.Second).UTC()))
	}
	add("meter/compressor", fault{first: backlog - 77, every: 900, length: 3, size: 5}.on(
		appliance(random(), 0.2, level{1.2, 30}, level{11, 30})))
	add("meter/heat-pump", appliance(random(), 0.3, level{0.3, 35}, level{2.1, 30}, level{4.4, 25}))
	add("meter/water-heater", appliance(random(), 0, level{0.2, 50}, level{3, 40}))
	add("meter/fridge", appliance(random(), 0.9, level{0.01, 26}, level{0.14, 14}))
	add("meter/lift", appliance(random(), 0.1, level{0.9, 40}, level{17, 15}))
	add("meter/server-room", fault{first: backlog + 10, every: 600, length: 40, size: 1.5}.on(
		appliance(random(), 0, level{6.5, 60})))
	add("eeg/O1", rhythm(random(), 10, 2.4))
	add("eeg/O2", rhythm(random(), 10.5, 2.2))
	add("eeg/Fz", rhythm(random(), 6, 0.9))
	add("stock/KELP", trades(random(), 187.4, 3))
	add("stock/REEF", trades(random(), 64.15, 1))
	add("stock/SURF", trades(random(), 412.8, 5))
	return s
}

func newStream(name string, source signal, start time.Time) stream {
	s := stream{name: name, signal: source, next: start}
	for range backlog {
		s.draw()
	}
	span := s.next.Sub(start)
	for i := range s.pending {
		s.pending[i].Time = s.pending[i].Time.Add(-span)
	}
	s.next = start
	return s
}

func (s *stream) draw() {
	value, wait := s.signal()
	s.pending = append(s.pending, window.Reading{Series: s.name, Time: s.next, Value: value})
	s.next = s.next.Add(wait)
}

// Until returns the readings up to now that it has not returned before, each series' in time order.
func (s *Simulation) Until(now time.Time) []window.Reading {
	var due []window.Reading
	for i := range s.streams {
		stream := &s.streams[i]
		for !stream.next.After(now) {
			stream.draw()
		}
		due = append(due, stream.pending...)
		stream.pending = nil
	}
	return due
}

// Read plays the simulation by the wall clock, waiting a moment if no reading is due. It never fails.
func (s *Simulation) Read(dst []window.Reading) (int, error) {
	for len(s.unread) == 0 {
		time.Sleep(100 * time.Millisecond)
		s.unread = s.Until(time.Now())
	}
	n := copy(dst, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}
