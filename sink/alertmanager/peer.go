package alertmanager

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	batchSize      = 256
	requestTimeout = 10 * time.Second
	lastAttempt    = 2 * time.Second
	firstRetry     = time.Second
	slowestRetry   = 30 * time.Second
)

var errRefused = errors.New("alerts refused")

// peer is one Alertmanager and what it has yet to be told. Each has its own goroutine, so that one
// that is down does not delay the others.
type peer struct {
	url      *url.URL
	token    string
	client   *http.Client
	counters *counters
	log      *slog.Logger
	wake     chan struct{}

	mu      sync.Mutex
	entries map[string]*entry
}

// entry is the latest word on one incident.
type entry struct {
	alert  alert
	closed bool
	// revision counts changes, and delivered is the last one that Alertmanager took.
	revision, delivered int
	// heard is when the incident was last queued, and firing when it was first delivered.
	heard, firing time.Time
}

// posting is an entry as it stood when a request was made.
type posting struct {
	key      string
	revision int
	resolves bool
}

func newPeer(address, token string, counters *counters, log *slog.Logger) (*peer, error) {
	base, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("alertmanager.urls holds an invalid URL")
	}
	// A followed redirect would turn the POST into a GET, which succeeds and pages nobody.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &peer{
		url: base.JoinPath("api/v2/alerts"), token: token, counters: counters,
		client: &http.Client{Timeout: requestTimeout, CheckRedirect: stay},
		log:    log.With("alertmanager", base.Host),
		wake:   make(chan struct{}, 1), entries: map[string]*entry{},
	}, nil
}

// queue notes news of an incident. Old news only counts for an incident that has already paged.
func (p *peer) queue(key string, a alert, closed, fresh bool, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.entries[key]
	if e == nil {
		if !fresh {
			return
		}
		if len(p.entries) >= maxAlerts {
			p.counters.dropped.Add(1)
			return
		}
		e = &entry{alert: alert{StartsAt: now}}
		if closed {
			// It opened before a restart or while catching up: resolve it, but do not fire it first.
			e.firing = now.Add(-minFiring)
		}
		p.entries[key] = e
	}
	a.StartsAt = e.alert.StartsAt
	e.alert, e.closed, e.heard = a, closed, now
	e.revision++
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *peer) run(ctx context.Context) {
	defer p.client.CloseIdleConnections()
	for retry := firstRetry; ctx.Err() == nil; {
		wake, wait := p.wake, firstRetry
		if err := p.flush(ctx); err == nil {
			retry = firstRetry
		} else if ctx.Err() == nil {
			p.counters.failures.Add(1)
			p.log.Warn("cannot deliver alerts", "error", err, "retry", retry)
			wake, wait, retry = nil, retry, min(2*retry, slowestRetry)
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(wait):
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastAttempt)
	defer cancel()
	if err := p.flush(last); err != nil {
		p.log.Warn("stopping with alerts undelivered", "error", err)
	}
}

// flush sends everything that is due.
func (p *peer) flush(ctx context.Context) error {
	for {
		alerts, postings := p.due(time.Now())
		if len(alerts) == 0 {
			return nil
		}
		switch err := p.post(ctx, alerts); {
		case errors.Is(err, errRefused):
			// Alertmanager keeps a batch's valid alerts, and would refuse the others again.
			p.counters.dropped.Add(1)
			p.log.Error("alertmanager refused an alert", "error", err)
		case err != nil:
			return err
		default:
			p.counters.sent.Add(uint64(len(alerts)))
		}
		p.settle(postings, time.Now())
	}
}

// due returns the next batch to send, and forgets the incidents that nobody speaks of any more.
func (p *peer) due(now time.Time) (alerts []alert, postings []posting) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, e := range p.entries {
		resolves := e.closed && !e.firing.IsZero() && now.Sub(e.firing) >= minFiring
		switch waiting, quiet := resolves || e.delivered < e.revision, now.Sub(e.heard); {
		case waiting && quiet > patience:
			p.counters.dropped.Add(1)
			delete(p.entries, key)
		case waiting:
			a := e.alert
			if a.EndsAt = now.Add(lease); resolves {
				a.EndsAt = now
			}
			alerts, postings = append(alerts, a), append(postings, posting{key, e.revision, resolves})
			if len(alerts) == batchSize {
				return alerts, postings
			}
		case quiet > lease && !e.closed:
			delete(p.entries, key)
		}
	}
	return alerts, postings
}

func (p *peer) settle(postings []posting, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, sent := range postings {
		e := p.entries[sent.key]
		if e.delivered = sent.revision; e.firing.IsZero() {
			e.firing = now
		}
		if sent.resolves && e.delivered == e.revision {
			delete(p.entries, sent.key)
		}
	}
}

func (p *peer) post(ctx context.Context, alerts []alert) error {
	body, err := json.Marshal(alerts)
	if err != nil {
		return fmt.Errorf("encode alerts: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url.String(), bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("build request: %w", err)
	}
	request.Header.Set("Content-Type", "application/json")
	if p.token != "" {
		request.Header.Set("Authorization", "Bearer "+p.token)
	}
	response, err := p.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 512))
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: %s", errRefused, bytes.TrimSpace(reason))
	default:
		return fmt.Errorf("%s: %s", response.Status, bytes.TrimSpace(reason))
	}
}
