package daemon

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"tidecast/daemon/changelog"
	"tidecast/forecast/detect"
	"tidecast/sink"
	"tidecast/sink/produce"
)

// trackIncidents records the incidents that the next delivery opens, and removes those that it closes.
// The records follow the delivery's snapshots, so that a crash between them leaves none to be closed early.
func (p *partition) trackIncidents() {
	for _, event := range p.next.events {
		switch event.State {
		case detect.Opened:
			p.recordIncident(event)
		case detect.Closed:
			p.incident(&event).Remove(p.into(p.next.cleanup))
		case detect.Updated:
		}
	}
}

func (p *partition) incident(event *detect.Event) changelog.Incident {
	return changelog.Incident{Generation: p.generation, ID: event.ID()}
}

func (p *partition) recordIncident(event detect.Event) {
	event.State = detect.Closed
	p.incident(&event).Write(sink.AppendAlert(nil, &event), p.into(p.next.state))
}

func (p *partition) openIncidents(now time.Time) []detect.Event {
	return p.watchdog.Incidents(now, p.engine.OpenIncidents())
}

// adoptIncidents takes over the records of earlier owners. An incident that is owed a closing, and
// that the restored state does not hold open, gets it now.
func (p *partition) adoptIncidents(contents *changelog.Contents, owed map[string][]byte) {
	for _, event := range p.openIncidents(time.Now()) {
		p.recordIncident(event)
		delete(contents.Incidents, p.incident(&event))
		delete(owed, event.ID())
	}
	for _, id := range slices.Sorted(maps.Keys(owed)) {
		p.resend(owed[id])
	}
	for incident := range contents.Incidents {
		incident.Remove(p.into(p.next.cleanup))
		p.next.ownerOnly = true
	}
}

// resend adds a stored alert to the next delivery, and returns its incident's id.
func (p *partition) resend(alert []byte) string {
	var about struct{ Series, Incident string }
	_ = json.Unmarshal(alert, &about) // We wrote it, and its checksum holds.
	p.next.alerts.Add(produce.Record{Key: []byte(about.Series), Value: alert})
	return about.Incident
}
