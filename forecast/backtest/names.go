package backtest

import (
	"time"

	"tidecast/forecast/detect"
)

// NamedIncident is an anomaly with the last name that it was given.
type NamedIncident struct {
	Series     string    `json:"series"`
	Start      time.Time `json:"start"`
	Kind       string    `json:"kind"`
	Name       string    `json:"name"`
	Confidence float64   `json:"confidence"`
}

// Names follows the events of a stream with prototypes. Its zero value is ready.
type Names struct {
	// Incidents are in the order in which they opened.
	Incidents []NamedIncident
	latest    map[string]int // by series
}

// Add takes the next events.
func (n *Names) Add(events []detect.Event) {
	if n.latest == nil {
		n.latest = map[string]int{}
	}
	for _, e := range events {
		if e.Name == "" {
			continue
		}
		incident := NamedIncident{e.Series, e.Start, e.Kind.String(), e.Name, e.Confidence}
		if e.State == detect.Opened {
			n.latest[e.Series], n.Incidents = len(n.Incidents), append(n.Incidents, incident)
		} else {
			n.Incidents[n.latest[e.Series]] = incident
		}
	}
}
