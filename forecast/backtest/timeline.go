package backtest

import (
	"tidecast/forecast"
	"tidecast/forecast/detect"
)

// maxStretches bounds a timeline's memory, at about the width of a chart in pixels.
const maxStretches = 512

// Timeline is a whole series in outline, with its labelled incidents and one sensitivity's alerts.
type Timeline struct {
	Series      string
	Sensitivity int
	Incidents   []Incident
	Alerts      []Mark

	// stretches hold the extremes of 1<<doublings readings each; the last has filled so far.
	stretches         []stretch
	doublings, filled int
}

// Mark is an alert. It is False if there are labels and it lies in none.
type Mark struct {
	forecast.Point
	False bool
}

type stretch struct{ low, high forecast.Point }

func (s stretch) join(other stretch) stretch {
	if other.low.Value < s.low.Value {
		s.low = other.low
	}
	if other.high.Value > s.high.Value {
		s.high = other.high
	}
	return s
}

func (t *Timeline) sketch(p forecast.Point) {
	if last := len(t.stretches) - 1; last >= 0 && t.filled < 1<<t.doublings {
		t.stretches[last] = t.stretches[last].join(stretch{p, p})
		t.filled++
		return
	}
	if len(t.stretches) == maxStretches {
		for i := range maxStretches / 2 {
			t.stretches[i] = t.stretches[2*i].join(t.stretches[2*i+1])
		}
		t.stretches, t.doublings = t.stretches[:maxStretches/2], t.doublings+1
	}
	t.stretches, t.filled = append(t.stretches, stretch{p, p}), 1
}

// Outline returns, in time order, readings that include every extreme that a chart could show.
func (t *Timeline) Outline() (points []forecast.Point) {
	for _, s := range t.stretches {
		if s.high.Time.Before(s.low.Time) {
			s.low, s.high = s.high, s.low
		}
		points = append(points, s.low, s.high)
	}
	return points
}

// Caught says whether one of the timeline's alerts fell in an incident.
func (t *Timeline) Caught(i *Incident) bool {
	return i.Delays[t.Sensitivity-detect.MinSensitivity].Known()
}
