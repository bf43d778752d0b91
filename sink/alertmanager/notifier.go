// Package alertmanager pages people about incidents through Alertmanager's v2 API.
//
// Alertmanager holds an alert on a lease. Whoever owns a series passes its events to Notify as they
// happen, and all its open incidents again every Refresh. An alert that nobody refreshes lapses, so
// nothing needs handing over when a partition moves or a process dies.
package alertmanager

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tidecast/forecast/detect"
)

const (
	// Refresh is how often open incidents must be passed to Notify again.
	Refresh = time.Minute
	// lease is how long an alert fires after it was last sent.
	lease = 5 * Refresh
	// minFiring outlasts Alertmanager's default group_wait of 30 s, within which an alert that
	// resolves pages nobody.
	minFiring = 2 * time.Minute
	// patience is how long an undelivered alert is retried after it was last heard of.
	patience = time.Hour
	// maxAlerts bounds the memory held for each Alertmanager.
	maxAlerts = 10_000
)

// Stats count alerts since the start, summed over the Alertmanagers.
type Stats struct {
	// Sent counts deliveries, refreshes included, and Failures the requests that failed.
	Sent, Failures uint64
	// Stale counts incidents too old to page, and Dropped those given up on or refused.
	Stale, Dropped uint64
}

type counters struct{ sent, failures, stale, dropped atomic.Uint64 }

// Notifier delivers incidents to every configured Alertmanager. It is safe for concurrent use.
type Notifier struct {
	labels   map[string]string
	maxAge   time.Duration
	peers    []*peer
	counters counters
}

// New returns a notifier, which sends once it is Run.
func New(config Config, log *slog.Logger) (*Notifier, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	n := &Notifier{labels: config.Labels, maxAge: cmp.Or(config.MaxAge, DefaultMaxAge)}
	for _, address := range config.URLs {
		p, err := newPeer(address, config.BearerToken, &n.counters, log)
		if err != nil {
			return nil, err
		}
		n.peers = append(n.peers, p)
	}
	return n, nil
}

// Run delivers and retries until ctx ends, then makes one last brief attempt.
func (n *Notifier) Run(ctx context.Context) {
	var group sync.WaitGroup
	for _, p := range n.peers {
		group.Go(func() { p.run(ctx) })
	}
	group.Wait()
}

// Notify queues a stream's events. It never waits for the network, and does not keep the slice.
func (n *Notifier) Notify(stream string, events []detect.Event) {
	if len(n.peers) == 0 {
		return
	}
	now := time.Now()
	for i := range events {
		e := &events[i]
		fresh := n.Fresh(e, now)
		if !fresh && e.State == detect.Opened {
			n.counters.stale.Add(1)
		}
		a := n.alertOf(stream, e)
		for _, p := range n.peers {
			p.queue(stream+"/"+a.Labels["incident"], a, e.State == detect.Closed, fresh, now)
		}
	}
}

// Fresh reports whether an event is recent enough to page.
func (n *Notifier) Fresh(e *detect.Event, now time.Time) bool {
	return now.Sub(e.Time).Seconds() <= n.maxAge.Seconds()+2*e.Step.Seconds()
}

// Stats returns the counts so far.
func (n *Notifier) Stats() Stats {
	c := &n.counters
	return Stats{Sent: c.sent.Load(), Failures: c.failures.Load(), Stale: c.stale.Load(), Dropped: c.dropped.Load()}
}

// alert is the API's postableAlert.
type alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    time.Time         `json:"startsAt"`
	EndsAt      time.Time         `json:"endsAt"`
}

// alertOf leaves the kind out of the labels, which are an alert's identity, because it may be revised.
func (n *Notifier) alertOf(stream string, e *detect.Event) alert {
	family := e.Kind.Type()
	labels := map[string]string{
		"alertname": "Tidecast" + strings.ToUpper(family[:1]) + family[1:],
		"stream":    stream, "series": e.Series, "incident": e.ID(),
	}
	maps.Copy(labels, n.labels)
	annotations := map[string]string{
		"summary": e.Summary(), "kind": e.Kind.String(), "start": e.Start.UTC().Format(time.RFC3339),
	}
	if e.Name != "" {
		annotations["name"], annotations["confidence"] = e.Name, strconv.FormatFloat(e.Confidence, 'f', -1, 64)
	}
	return alert{Labels: labels, Annotations: annotations}
}
