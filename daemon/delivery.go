package daemon

import (
	"context"
	"time"

	"tidecast/daemon/metrics"
	"tidecast/forecast/detect"
	"tidecast/sink/produce"
)

// mostUnsettled is how many deliveries' messages may run ahead of their state and alerts. Those take
// up to four round trips, which later forecasts need not wait for.
const mostUnsettled = 4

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

// publishAll writes each delivery's messages, and queues the delivery to be settled.
func (p *partition) publishAll(ctx context.Context, unsettled chan<- *delivery) error {
	defer close(unsettled)
	for d := range p.deliveries {
		err := p.publish(ctx, d)
		if err == nil {
			select {
			case unsettled <- d:
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		p.group.inFlight.Release(1)
		return err
	}
	return nil
}

func (p *partition) settleAll(ctx context.Context, unsettled <-chan *delivery) error {
	for d := range unsettled {
		err := p.settle(ctx, d)
		p.group.inFlight.Release(1)
		if err != nil {
			return err
		}
		p.spare.Put(d)
	}
	return nil
}

// publish comes before settle, because a restore skips the readings that a snapshot holds.
func (p *partition) publish(ctx context.Context, d *delivery) error {
	if err := p.flush(ctx, d.output); err != nil {
		return err
	}
	s := p.stream
	if d.messages > 0 {
		s.metrics.Latency.Observe(time.Since(d.fetched).Seconds())
		s.metrics.Messages.Add(float64(d.messages))
		s.metrics.Forecasts.Add(float64(d.forecasts))
	}
	return nil
}

// settle writes the rest, in the one order that a crash may interrupt anywhere:
//   - An incident is announced only once every later owner is sure to find its record, and so to close it.
//   - An evicted series' snapshot goes only once its incidents are announced as closed.
func (p *partition) settle(ctx context.Context, d *delivery) error {
	s := p.stream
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
