package forecast

import (
	"iter"

	"tidecast/forecast/detect"
)

// IncidentsOf is like [Engine.OpenIncidents] for a few series, and does not visit the others.
func (e *Engine) IncidentsOf(names iter.Seq[string]) (open []detect.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for name := range names {
		if s := e.byName[name]; s != nil {
			open = s.incidents(open)
		}
	}
	return open
}
