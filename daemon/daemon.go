// Package daemon runs the engine over Kafka: it joins the consumer group, gives each input partition
// one owner, and keeps that owner's state in a changelog so that it can move to another instance.
//
// Delivery is at least once. For each batch of readings the order is fixed: messages, then
// snapshots, then alerts, and only then the offset. So whatever a crash interrupts is done again,
// with the same ids, and nothing relies on a write that may not have happened. Kafka does not fence
// our writes; those of an owner that has lost its partition are harmless instead. See docs/state.md.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"tidecast/daemon/cluster"
	"tidecast/daemon/config"
	"tidecast/daemon/metrics"
	"tidecast/daemon/page"
	"tidecast/ingest"
	"tidecast/sink/alertmanager"
)

// patience is how long a request may keep failing before it is reported. It is tried again for ever.
const patience = 5 * time.Second

// Daemon is one instance. Several may share a process.
type Daemon struct {
	config   *config.Config
	log      *slog.Logger
	kafka    *cluster.Client
	registry *ingest.Registry
	notifier *alertmanager.Notifier
	metrics  *metrics.Metrics
	server   *page.Server
	streams  []*stream
	group    *group

	// fail ends Run with an error.
	fail context.CancelCauseFunc

	mu sync.Mutex
	// trouble is why the instance is not in its group, or nil.
	trouble error
}

// New loads the models and binds the HTTP address, which [Daemon.Run] releases. It does not reach Kafka.
func New(ctx context.Context, cfg *config.Config, version string, log *slog.Logger) (*Daemon, error) {
	err := cfg.Validate()
	if err != nil {
		return nil, err
	}
	d := &Daemon{config: cfg, log: log, trouble: errors.New("starting")}
	registry := prometheus.NewRegistry()
	d.metrics = metrics.New(registry, version, d.Partitions)
	var topics []string
	for i := range cfg.Streams {
		s, err := newStream(d, &cfg.Streams[i])
		if err != nil {
			return nil, fmt.Errorf("stream %s: %w", cfg.Streams[i].Name, err)
		}
		d.streams = append(d.streams, s)
		topics = append(append(topics, s.topics.Source), s.topics.Written()...)
	}
	slices.Sort(topics)
	if d.kafka, err = cluster.Dial(cfg.Kafka.Connection, slices.Compact(topics)...); err != nil {
		return nil, err
	}
	d.kafka.Patience = patience
	if d.registry, err = cfg.SchemaRegistry.Open(); err != nil {
		return nil, err
	}
	for _, s := range d.streams {
		if _, err := s.newDecoder(); err != nil {
			return nil, fmt.Errorf("stream %s: %w", s.Name, err)
		}
	}
	if d.notifier, err = alertmanager.New(cfg.Alertmanager.Config, log); err != nil {
		return nil, err
	}
	d.metrics.CountNotifications(d.notifier.Stats)
	d.group = newGroup(d)
	if d.server, err = page.Listen(ctx, cfg.HTTP.Config, d, registry, log); err != nil {
		return nil, err
	}
	return d, nil
}

// URL is the address of the page, the metrics and the health checks.
func (d *Daemon) URL() string { return d.server.URL() }

// Run works until ctx ends, then finishes what is in flight, commits, and returns nil. It waits out
// whatever may pass, such as absent brokers. An error means that the configuration must change.
func (d *Daemon) Run(ctx context.Context) error {
	defer d.kafka.Close()
	work, fail := context.WithCancelCause(context.WithoutCancel(ctx))
	d.fail = fail
	defer context.AfterFunc(ctx, func() { fail(nil) })()

	// The health checks and the pager outlast the work, which takes a moment to drain.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	var services sync.WaitGroup
	services.Go(func() { d.notifier.Run(serving) })
	services.Go(func() { fail(d.server.Serve(serving)) })
	d.log.Info("starting", "group", d.config.Kafka.Group, "page", d.URL())

	err := d.prepare(work)
	if err == nil {
		err = d.group.run(work)
	}
	fail(err)
	stopServing()
	services.Wait()
	if err := context.Cause(work); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// prepare waits for the brokers and the input topics, and creates the other topics.
func (d *Daemon) prepare(ctx context.Context) error {
	complaints := rate.Sometimes{Interval: complaintInterval}
	for _, s := range d.streams {
		for err := s.prepare(ctx); err != nil; err = s.prepare(ctx) {
			if ctx.Err() != nil || !cluster.Passing(err) {
				return fmt.Errorf("stream %s: %w", s.Name, err)
			}
			d.setTrouble(err)
			complaints.Do(func() { d.log.Error("cannot start yet; waiting", "stream", s.Name, "error", err) })
			sleep(ctx, retryDelay)
		}
	}
	return nil
}

// Reload reads each stream's model again, and takes it up between two batches. A stream whose
// model cannot be loaded keeps the one it has.
func (d *Daemon) Reload() {
	for _, s := range d.streams {
		if err := s.loadModel(); err != nil {
			s.log.Error("keeping the old model", "model", s.model(), "error", err)
			continue
		}
		s.metrics.SetModel(s.model())
		s.log.Info("loaded model", "model", s.model())
	}
}

func (d *Daemon) pages() bool { return len(d.config.Alertmanager.URLs) > 0 }

func (d *Daemon) setTrouble(err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.trouble = err
}

// sleep returns early when ctx ends.
func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}
