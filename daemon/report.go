package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/segmentio/kafka-go"

	"tidecast/daemon/metrics"
	"tidecast/daemon/page"
	"tidecast/forecast"
)

// Ready is nil when the instance is in its group and every partition that it owns is running.
func (d *Daemon) Ready() error {
	d.mu.Lock()
	trouble := d.trouble
	d.mu.Unlock()
	if trouble != nil {
		return trouble
	}
	for _, w := range d.group.all() {
		if p := w.status(); p.State != metrics.Running {
			return fmt.Errorf("%s/%d: %s", p.Stream, p.Number, cmp.Or(p.Problem, string(p.State)))
		}
	}
	return nil
}

// Partitions reports on the partitions that this instance owns. It never waits for Kafka.
func (d *Daemon) Partitions() []metrics.Partition {
	var reports []metrics.Partition
	for _, w := range d.group.all() {
		report := w.status()
		if engine := w.restoredEngine(); engine != nil {
			for series := range engine.All() {
				report.Series++
				report.OpenIncidents += series.Incidents
				if series.Status == forecast.Warming {
					report.Warming++
				}
			}
		}
		reports = append(reports, report)
	}
	slices.SortFunc(reports, func(a, b metrics.Partition) int {
		return cmp.Or(cmp.Compare(a.Stream, b.Stream), a.Number-b.Number)
	})
	return reports
}

func (w *worker) status() metrics.Partition {
	w.mu.Lock()
	defer w.mu.Unlock()
	report := metrics.Partition{Stream: w.stream.Name, Number: w.number, State: metrics.Running}
	for partition, offset := range w.acked {
		report.Offset += max(offset, 0)
		report.Lag += max(w.ends[partition]-max(offset, 0), 0)
	}
	switch {
	case w.stream.running.Err() != nil:
		report.State, report.Problem = metrics.Stopped, context.Cause(w.stream.running).Error()
	case len(w.problems) > 0:
		report.State, report.Problem = metrics.Stalled, errors.Join(slices.Collect(maps.Values(w.problems))...).Error()
	case w.restoring:
		report.State = metrics.Restoring
	}
	return report
}

func (w *worker) restoredEngine() (engine *forecast.Engine) {
	w.update(func() { engine = w.engine })
	return engine
}

// Visit calls visit with the engine of each partition whose snapshots are loaded.
func (d *Daemon) Visit(ctx context.Context, visit func(stream string, partition int, engine *forecast.Engine)) error {
	for _, w := range d.group.all() {
		if engine := w.restoredEngine(); engine != nil && ctx.Err() == nil {
			visit(w.stream.Name, w.number, engine)
		}
	}
	return ctx.Err()
}

// Peers lists the other members of the group.
func (d *Daemon) Peers(ctx context.Context) ([]page.Peer, error) {
	response, err := d.kafka.API().DescribeGroups(ctx, &kafka.DescribeGroupsRequest{GroupIDs: []string{d.config.Kafka.Group}})
	if err != nil {
		return nil, fmt.Errorf("describe the group: %w", err)
	}
	var peers []page.Peer
	for _, group := range response.Groups {
		if group.Error != nil {
			return nil, fmt.Errorf("describe the group: %w", group.Error)
		}
		for _, member := range group.Members {
			var theirs claim
			if json.Unmarshal(member.MemberMetadata.UserData, &theirs) != nil || theirs.Name == d.group.balancer.claim.Load().Name {
				continue
			}
			peer := page.Peer{Name: theirs.Name, URL: theirs.URL, Partitions: map[string][]int{}}
			for _, topic := range member.MemberAssignments.Topics {
				peer.Partitions[topic.Topic] = topic.Partitions
			}
			peers = append(peers, peer)
		}
	}
	return peers, nil
}
