package forecast

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"tidecast/forecast/detect"
	"tidecast/models/naming"
)

// namer names a series' anomalies. Only the series of a stream with prototypes have one. It keeps
// its own readings, because the window may be any distance ahead of the detector.
type namer struct {
	recent []float64
	// age counts the anomaly's readings, up to one more than the last that matters; 0 without one.
	age        int
	name       string
	confidence float64
}

const recentReadings = naming.Before + naming.After

// nameIncidents follows the point that the detector has just seen, and names the events that it
// caused. A change of name is an event too.
func (w *worker) nameIncidents(j *job) {
	s := j.series
	if s.namer == nil {
		s.namer = new(namer)
	}
	n := s.namer
	n.remember(j.value)
	start, following := s.detector.Onset()
	if n.age > 0 || following && start.Equal(j.time) {
		n.age = min(n.age+1, naming.After+1)
	}
	if n.rename(w.stream.prototypes) && !slices.ContainsFunc(w.events, isAnomaly) {
		open := s.detector.Incidents(s.name, nil)
		if i := slices.IndexFunc(open, isAnomaly); i >= 0 {
			w.events = append(w.events, open[i])
		}
	}
	n.label(w.events)
	if !following {
		*n = namer{recent: n.recent}
	}
}

func isAnomaly(e detect.Event) bool { return e.Kind.Type() == detect.AnomalyType }

func (n *namer) remember(value float64) {
	if len(n.recent) == recentReadings {
		n.recent = slices.Delete(n.recent, 0, 1)
	}
	n.recent = append(n.recent, value)
}

// rename names the anomaly afresh if it is of an age for that, and reports whether the name changed.
func (n *namer) rename(prototypes *naming.Prototypes) bool {
	start, was := len(n.recent)-n.age, n.name
	if start < naming.LeastBefore || !slices.Contains(naming.Ages[:], n.age) {
		return false
	}
	n.name, n.confidence = prototypes.Name(naming.Cut(n.recent, start))
	n.confidence = roundTo(n.confidence, 3)
	return n.name != was
}

// label names the anomaly among a series' events. One whose start the namer did not see, since the
// stream had no prototypes then, is unknown with no confidence. A nil namer does nothing.
func (n *namer) label(events []detect.Event) {
	if n == nil {
		return
	}
	for i := range events {
		if e := &events[i]; isAnomaly(*e) {
			e.Name, e.Confidence = cmp.Or(n.name, naming.Unknown), n.confidence
		}
	}
}

// incidents appends the series' open incidents.
func (s *series) incidents(events []detect.Event) []detect.Event {
	first := len(events)
	events = s.detector.Incidents(s.name, events)
	s.namer.label(events[first:])
	return events
}

// A stored namer is this header, then its readings as float64, then the name.
type namerHeader struct {
	Age, Readings uint8
	Confidence    float64
}

func (n *namer) AppendBinary(b []byte) ([]byte, error) {
	b, err := binary.Append(b, binary.LittleEndian, &namerHeader{uint8(n.age), uint8(len(n.recent)), n.confidence})
	if err == nil {
		b, err = binary.Append(b, binary.LittleEndian, n.recent)
	}
	return append(b, n.name...), err
}

func (n *namer) UnmarshalBinary(b []byte) error {
	var h namerHeader
	head, headErr := binary.Decode(b, binary.LittleEndian, &h)
	recent := make([]float64, h.Readings)
	body, bodyErr := binary.Decode(b[head:], binary.LittleEndian, recent)
	if headErr != nil || bodyErr != nil || len(recent) > recentReadings {
		return errors.New("the incident's name is damaged")
	}
	*n = namer{recent, int(h.Age), string(b[head+body:]), h.Confidence}
	return nil
}
