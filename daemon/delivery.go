package daemon

import (
	"context"
	"time"

	"tidecast/daemon/metrics"
	"tidecast/forecast/detect"
	"tidecast/sink/produce"
)

// delivery is all that one batch has to write.
type delivery struct {
	output, deadLetters *produce.Buffer
	// state and cleanup both go to the changelog, one before the alerts and one after.
	state, alerts, cleanup *produce.Buffer
	// events are the alerts again, for the pager.
	events []detect.Event
	// ownerOnly is set if cleanup would do harm coming from a stale owner.
	ownerOnly bool
	// position may be committed once everything is written.
	position int64

	messages, forecasts int
	fetched             time.Time
}

func (s *stream) newDelivery() *delivery {
	return &delivery{
		output:      produce.NewBuffer(s.output.Name, s.output.Partitions),
		deadLetters: produce.NewBuffer(s.deadLetters.Name, s.deadLetters.Partitions),
		state:       produce.NewBuffer(s.changelog.Name, s.changelog.Partitions),
		alerts:      produce.NewBuffer(s.alerts.Name, s.alerts.Partitions),
		cleanup:     produce.NewBuffer(s.changelog.Name, s.changelog.Partitions),
	}
}

func (p *partition) deliverAll(ctx context.Context) error {
	for d := range p.deliveries {
		err := p.deliver(ctx, d)
		p.group.inFlight.Release(1)
		if err != nil {
			return err
		}
	}
	return nil
}

// deliver writes in the one order that a crash may interrupt anywhere:
//   - A restore skips the readings that a snapshot holds, so their messages go first.
//   - An incident is announced only once every later owner is sure to find its record, and so to close it.
//   - An evicted series' snapshot goes only once its incidents are announced as closed.
func (p *partition) deliver(ctx context.Context, d *delivery) error {
	if err := p.flush(ctx, d.output); err != nil {
		return err
	}
	s := p.stream
	if d.messages > 0 {
		s.metrics.Latency.Observe(time.Since(d.fetched).Seconds())
		s.metrics.Messages.Add(float64(d.messages))
		s.metrics.Forecasts.Add(float64(d.forecasts))
	}
	if err := p.flush(ctx, d.deadLetters, d.state); err != nil {
		return err
	}
	if d.alerts.Size() > 0 || d.ownerOnly {
		if err := p.persist(ctx, metrics.Commit, func() error { return p.group.proveOwnership(p.topic) }); err != nil {
			return err
		}
	}
	if err := p.flush(ctx, d.alerts, d.cleanup); err != nil {
		return err
	}
	p.acknowledge(p.number, d.position)
	if len(d.events) > 0 {
		s.daemon.notifier.Notify(s.Name, d.events)
		s.daemon.server.Record(s.Name, d.events)
	}
	d.events, d.ownerOnly, d.messages, d.forecasts = nil, false, 0, 0
	return nil
}
