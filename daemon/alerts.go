package daemon

import (
	"maps"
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
			if d := p.stream.daemon; d.pages() && !d.notifier.Fresh(event, time.Now()) {
				p.unpaged[event.Series] = true
			}
		}
	}
	p.next.events = append(p.next.events, events...)
	return bySeries
}

// heard notes that the records before a position have arrived.
func (p *partition) heard(position int64, now time.Time) {
	if position <= p.published && !p.checkpoint.SilentSince.IsZero() {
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
	if p.stream.daemon.pages() {
		p.renew(now)
	}
}

// renew passes the open incidents to the pager when their leases are due. One that was too old to
// page goes as soon as the stream has caught up with it.
func (p *partition) renew(now time.Time) {
	var open []detect.Event
	due := now.Sub(p.refreshed) >= alertmanager.Refresh
	if due {
		open, p.refreshed = p.openIncidents(now), now
	} else {
		open = p.engine.IncidentsOf(maps.Keys(p.unpaged))
	}
	clear(p.unpaged)
	for _, event := range open {
		fresh := p.stream.daemon.notifier.Fresh(&event, now)
		if !fresh {
			p.unpaged[event.Series] = true
		}
		if due || fresh {
			p.next.events = append(p.next.events, event)
		}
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
