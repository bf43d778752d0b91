package daemon

import (
	"time"

	"tidecast/forecast/detect"
	"tidecast/sink"
	"tidecast/sink/alertmanager"
	"tidecast/sink/produce"
)

// announce adds events to the next delivery, and returns their messages by series.
func (p *partition) announce(events []detect.Event) map[string][][]byte {
	if len(events) == 0 {
		return nil
	}
	bySeries := map[string][][]byte{}
	for i := range events {
		event := &events[i]
		alert := sink.AppendAlert(nil, event)
		bySeries[event.Series] = append(bySeries[event.Series], alert)
		p.next.alerts.Add(produce.Record{Key: []byte(event.Series), Value: alert})
		if event.State == detect.Opened {
			p.stream.metrics.Incidents.Inc()
		}
	}
	p.next.events = append(p.next.events, events...)
	return bySeries
}

// heard notes that records have arrived.
func (p *partition) heard(now time.Time) {
	if p.mark.Position < p.published && !p.checkpoint.SilentSince.IsZero() {
		return // A replay is no news.
	}
	if closed := p.watchdog.Heard(now, nil); len(closed) > 0 {
		p.announce(closed)
		p.checkpoint.SilentSince = time.Time{}
		p.checkpoint.Write(p.into(p.next.cleanup))
	}
}

// watch raises the incident of a partition that receives nothing, and renews the pager's leases.
func (p *partition) watch(now time.Time) {
	var caughtUp bool
	p.update(func() { caughtUp = len(p.problems) == 0 && p.mark.Position >= p.ends[p.number] })
	if !caughtUp && p.checkpoint.SilentSince.IsZero() {
		p.watchdog.Heard(now, nil) // Whether anything is arriving cannot be told.
	} else if opened := p.watchdog.Check(now, p.engine.Expects, nil); len(opened) > 0 {
		p.announce(opened)
		p.checkpoint.SilentSince = opened[0].Start
		p.checkpoint.Write(p.into(p.next.state))
	}
	if d := p.stream.daemon; len(d.config.Alertmanager.URLs) > 0 && now.Sub(p.refreshed) >= alertmanager.Refresh {
		p.refreshed = now
		p.next.events = p.watchdog.Incidents(now, append(p.next.events, p.engine.OpenIncidents()...))
	}
}

// resumeSilence takes over the previous owner's open incident, if there is one, and announces it
// again under the same id, since that owner may have died before it could.
func (p *partition) resumeSilence(since time.Time) {
	if since.IsZero() {
		return
	}
	p.checkpoint.SilentSince = since
	p.announce(p.watchdog.Resume(since, time.Now(), nil))
}
