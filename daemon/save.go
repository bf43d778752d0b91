package daemon

import (
	"context"
	"errors"
	"time"

	"tidecast/daemon/changelog"
	"tidecast/forecast"
	"tidecast/sink/produce"
)

const (
	// stateBytes is the most that routine snapshots add to one delivery.
	stateBytes = 4 << 20
	// checkpointInterval spaces the checkpoints. An older floor only makes a restore read more.
	checkpointInterval = time.Second
)

func (p *partition) into(buffer *produce.Buffer) changelog.Writer {
	return func(key, value []byte) { buffer.AddTo(p.number, produce.Record{Key: key, Value: value}) }
}

// record enters the engine's output in the ledger. A series with an alert is saved at once, and the
// alert with it, so that what has been announced and what a restore finds agree even if the model
// has changed by then.
func (p *partition) record(out *forecast.Output, end *changelog.Mark, now time.Time) {
	for _, change := range out.Changed {
		p.ledger.Change(change.Series, p.mark, now)
	}
	for _, evicted := range out.Evicted {
		p.ledger.Forget(evicted.Series, p.into(p.next.cleanup))
		if _, back := p.engine.Inspect(evicted.Series, 0); back {
			p.ledger.Change(evicted.Series, p.mark, now)
		}
	}
	p.stream.metrics.Evictions.Add(float64(len(out.Evicted)))
	for series, alerts := range p.announce(out.Events) {
		p.save(&changelog.Snapshot{Series: series, Alerts: alerts, AlertsSentBy: max(end.Position, p.published+1)})
	}
}

// save completes a snapshot with the series' state and adds it to the next delivery.
func (p *partition) save(snapshot *changelog.Snapshot) {
	var err error
	if p.scratch, snapshot.Origin, err = p.engine.Snapshot(p.scratch[:0], snapshot.Series); err != nil {
		if !errors.Is(err, forecast.ErrNoSeries) {
			p.stream.seriesComplaints.Do(func() { p.log.Error("a series will not survive a restart", "error", err) })
		}
		p.ledger.Forget(snapshot.Series, p.into(p.next.cleanup))
		return
	}
	snapshot.State = p.scratch
	p.ledger.Save(snapshot, p.into(p.next.state))
	p.stream.metrics.Snapshots.Inc()
	p.stream.metrics.SnapshotBytes.Add(float64(len(snapshot.State)))
}

// saveDue saves the series that are due, or all, and reports whether the delivery filled up first.
func (p *partition) saveDue(now time.Time, all bool) (more bool) {
	for p.next.state.Size() < stateBytes {
		series, due, ok := p.ledger.Oldest(now)
		if !ok || !due && !all {
			return false
		}
		p.save(&changelog.Snapshot{Series: series})
	}
	return true
}

// saveAll spares the next owner its replay. Nothing is lost if it is cut short.
func (p *partition) saveAll(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		err = p.send(ctx, func(now time.Time) {
			more, p.checkpointed = p.saveDue(now, true), time.Time{}
		})
	}
	return err
}

// saveCheckpoint writes the floor if it has moved.
func (p *partition) saveCheckpoint(now time.Time) {
	floor := p.ledger.Floor(p.mark)
	if floor.Position > p.checkpoint.Floor.Position && now.Sub(p.checkpointed) >= checkpointInterval {
		p.checkpoint.Floor, p.checkpointed = *floor, now
		p.checkpoint.Write(p.into(p.next.cleanup))
	}
}

// tend does what goes by the clock rather than by readings.
func (p *partition) tend(ctx context.Context) error {
	more := false
	err := p.send(ctx, func(now time.Time) {
		p.watch(now)
		p.ledger.Pace(0, now)
		more = p.saveDue(now, false)
	})
	// A large partition has more due each tick than one delivery should hold.
	for extra := 0; more && err == nil && extra < 16; extra++ {
		err = p.send(ctx, func(now time.Time) { more = p.saveDue(now, false) })
	}
	return err
}
