package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"tidecast/daemon/changelog"
	"tidecast/daemon/repartition"
	"tidecast/forecast"
	"tidecast/ingest/consume"
)

// restore loads the partition's snapshots and sets its mark at the floor. Whatever it has to write
// waits in the first delivery.
func (p *partition) restore(ctx context.Context) error {
	s := p.stream
	contents, err := p.readChangelog(ctx)
	if err != nil {
		return err
	}
	p.checkpoint.Input, p.checkpoint.Generation = identify(s.source, s.input), p.generation
	if contents.Checkpoint != nil {
		if err := s.checkInput(contents.Checkpoint.Input, p.checkpoint.Input); err != nil {
			return err
		}
		p.checkpoint.Floor = contents.Checkpoint.Floor
		p.resumeSilence(contents.Checkpoint.SilentSince)
	}
	if err := p.findStart(ctx, contents); err != nil {
		return err
	}
	floor := p.checkpoint.Floor
	p.mark, p.fresh = &floor, len(contents.Snapshots) == 0
	if s.Repartitioned() {
		p.seen = repartition.Seen{}
		maps.Copy(p.seen, floor.Seen)
	}
	p.ledger = changelog.NewLedger(contents, s.daemon.config.State.SnapshotInterval, p.into(p.next.state))
	owed := contents.Owed()
	if err := p.restoreSeries(ctx, contents, owed); err != nil {
		return err
	}
	p.adoptIncidents(contents, owed)
	// No offset may be committed before there is a floor to replay from.
	p.checkpoint.Write(p.into(p.next.cleanup))
	p.update(func() { p.worker.engine = p.engine })
	return nil
}

// readChangelog reads to the newest end that it sees, not the first: compaction may meanwhile remove
// a snapshot in favour of one that the previous owner has only just written.
func (p *partition) readChangelog(ctx context.Context) (*changelog.Contents, error) {
	request := consume.Request{Topic: p.stream.changelog.Name, Partition: p.number, Wait: time.Second}
	first, end, err := p.bounds(ctx, request.Topic, p.number)
	if err != nil {
		return nil, err
	}
	contents := new(changelog.Contents)
	for request.Offset = first; request.Offset < end; {
		page, err := p.fetch(ctx, request, func(_, _ int64) {})
		if err != nil {
			return nil, err
		}
		for _, record := range page.Records {
			if err := contents.Add(record.Key, record.Value); err != nil {
				return nil, fmt.Errorf("%s/%d: %w", request.Topic, p.number, err)
			}
		}
		request.Offset, end = page.Next, max(end, page.End)
		page.Release()
	}
	return contents, nil
}

// findStart settles the floor and the offset to publish from, and checks both against the log.
func (p *partition) findStart(ctx context.Context, contents *changelog.Contents) error {
	first, end, err := p.bounds(ctx, p.topic, p.number)
	if err != nil {
		return err
	}
	p.update(func() { p.ends[p.number] = end })
	p.published = p.acknowledged()[p.number]
	floor := &p.checkpoint.Floor.Position
	switch {
	case contents.Checkpoint != nil:
	case len(contents.Snapshots) > 0:
		*floor = first
		p.log.Warn("the changelog has no readable checkpoint; replaying all that is retained")
	case p.published != noOffset:
		*floor = p.published
		p.log.Warn("the group has an offset but the changelog has no state; series will warm up from there", "offset", p.published)
	default:
		*floor = p.startOffset(first, end)
	}
	furthest := max(*floor, p.published)
	for _, snapshot := range contents.Snapshots {
		furthest = max(furthest, snapshot.Origin.Offset+1)
	}
	if furthest > end {
		return beyondEnd(p.topic, p.number, furthest, end)
	}
	return nil
}

// restoreSeries also sends the alerts that may not have gone out, and strikes their incidents from owed.
func (p *partition) restoreSeries(ctx context.Context, contents *changelog.Contents, owed map[string][]byte) error {
	damaged := contents.Damaged()
	// The order of an engine's series decides which gives way when it is full, so it is not left to chance.
	for _, series := range slices.Sorted(maps.Keys(contents.Snapshots)) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		snapshot := contents.Snapshots[series]
		delete(contents.Snapshots, series) // Its memory can serve the next series.
		_, err := p.engine.Restore(snapshot.State)
		switch {
		case errors.Is(err, forecast.ErrNewerSnapshot):
			return fmt.Errorf("%s/%d: %w", p.stream.changelog.Name, p.number, err)
		case err != nil:
			damaged = append(damaged, fmt.Errorf("series %q: %w", series, err))
			p.ledger.Forget(series, p.into(p.next.cleanup))
		case !p.forecaster.Selects(series):
			p.ledger.Forget(series, p.into(p.next.cleanup))
		default:
			p.stream.metrics.RestoredSeries.Inc()
			if snapshot.AlertsSentBy > p.published {
				for _, alert := range snapshot.Alerts {
					delete(owed, p.resend(alert))
				}
			}
		}
	}
	for _, err := range damaged {
		p.stream.metrics.DamagedSnapshots.Inc()
		p.stream.seriesComplaints.Do(func() { p.log.Error("damaged snapshot; its series loses its history", "error", err) })
	}
	return nil
}
