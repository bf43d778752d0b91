// Package archive keeps the points and anomalies that an engine published, and cuts from them the
// excerpts that prototypes are made of. These are just what the engine will see when it names an incident.
package archive

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"tidecast/forecast"
	"tidecast/forecast/detect"
	"tidecast/models/naming"
)

// earliness is how many readings before an anomaly's start a person's time for it may lie.
const earliness = 12

// Archive is ready as its zero value.
type Archive struct{ series map[string]*series }

type series struct {
	// times are in Unix microseconds.
	times     []int64
	values    []float64
	anomalies []anomaly
}

// anomaly is an incident, with the name of the example that it has become, if any.
type anomaly struct {
	start, end int64
	name       string
}

// Add takes an engine's next output.
func (a *Archive) Add(out *forecast.Output) {
	if a.series == nil {
		a.series = map[string]*series{}
	}
	for _, m := range out.Messages {
		s := a.series[m.Series]
		if s == nil {
			s = new(series)
			a.series[m.Series] = s
		}
		s.times, s.values = append(s.times, m.Time.UnixMicro()), append(s.values, m.Value)
	}
	for _, e := range out.Events {
		switch s := a.series[e.Series]; {
		case e.Kind.Type() != detect.AnomalyType:
		case e.State == detect.Opened:
			s.anomalies = append(s.anomalies, anomaly{start: e.Start.UnixMicro(), end: math.MaxInt64})
		case e.State == detect.Closed:
			s.anomalies[len(s.anomalies)-1].end = e.Time.UnixMicro()
		}
	}
}

// Example is the excerpt that stands for a listed incident.
type Example struct {
	naming.Excerpt
	// Detected is set if the excerpt starts where one of the detector's incidents does.
	Detected bool
}

// Claim finds the incident that a person listed, with a rough time or span. The series may be left
// empty if there is only one. Where the detector found nothing, the time is taken as it is.
func (a *Archive) Claim(name, seriesName string, from, to time.Time) (Example, error) {
	s, err := a.find(seriesName)
	if err != nil {
		return Example{}, err
	}
	if first, last := s.times[0], s.times[len(s.times)-1]; to.UnixMicro() < first || from.UnixMicro() > last {
		return Example{}, fmt.Errorf("the series' readings run from %s to %s", stamp(first), stamp(last))
	}
	start := s.index(from.UnixMicro())
	found := s.nearest(start, s.index(to.UnixMicro()))
	if found != nil {
		if found.name != "" && found.name != name {
			return Example{}, fmt.Errorf("this is part of the incident that began at %s, which is already listed as %q", stamp(found.start), found.name)
		}
		found.name, start = name, s.index(found.start)
	}
	excerpt := naming.Cut(s.values, start)
	if !whole(excerpt) {
		return Example{}, fmt.Errorf("an example needs %d readings before its start and %d from then on; this has %d and %d",
			naming.LeastBefore, naming.After, start, len(s.values)-start)
	}
	return Example{excerpt, found != nil}, nil
}

// Unclaimed returns the detector's other incidents, by series and then by time.
func (a *Archive) Unclaimed() (excerpts []naming.Excerpt) {
	for _, name := range slices.Sorted(maps.Keys(a.series)) {
		s := a.series[name]
		for _, found := range s.anomalies {
			if excerpt := naming.Cut(s.values, s.index(found.start)); found.name == "" && whole(excerpt) {
				excerpts = append(excerpts, excerpt)
			}
		}
	}
	return excerpts
}

func (a *Archive) find(name string) (*series, error) {
	if s := a.series[name]; s != nil {
		return s, nil
	}
	names := slices.Sorted(maps.Keys(a.series))
	switch {
	case len(names) == 0:
		return nil, errors.New("no series has a reading")
	case name == "" && len(names) == 1:
		return a.series[names[0]], nil
	}
	return nil, fmt.Errorf("no series is called %q; the readings have %d, such as %q", name, len(names), names[:min(len(names), 3)])
}

// index is the place of the first point at or after a time.
func (s *series) index(at int64) int {
	i, _ := slices.BinarySearch(s.times, at)
	return i
}

// nearest returns the anomaly that starts nearest to the first of two points, among those that
// overlap their span or start just after it.
func (s *series) nearest(first, last int) (best *anomaly) {
	least := math.MaxInt
	for i := range s.anomalies {
		candidate := &s.anomalies[i]
		start := s.index(candidate.start)
		if distance := max(start-first, first-start); distance < least && start <= last+earliness && s.index(candidate.end) >= first {
			best, least = candidate, distance
		}
	}
	return best
}

func whole(e naming.Excerpt) bool { return e.Start >= naming.LeastBefore && e.Age() == naming.After }

func stamp(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) }
