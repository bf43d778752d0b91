package daemon

import (
	"context"
	"time"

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
//   - An incident must be in a snapshot before it is announced, or nobody might ever close it.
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
	for _, buffer := range []*produce.Buffer{d.deadLetters, d.state, d.alerts, d.cleanup} {
		if err := p.flush(ctx, buffer); err != nil {
			return err
		}
	}
	p.acknowledge(p.number, d.position)
	if len(d.events) > 0 {
		s.daemon.notifier.Notify(s.Name, d.events)
		s.daemon.server.Record(s.Name, d.events)
	}
	d.events, d.messages, d.forecasts = nil, 0, 0
	return nil
}
