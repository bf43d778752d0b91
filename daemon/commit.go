package daemon

import (
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/segmentio/kafka-go"

	"tidecast/daemon/metrics"
)

// offsets are by topic and partition.
type offsets = map[string]map[int]int64

// commits is the state of the group's commits, which take turns so that none undoes a later one.
type commits struct {
	sync.Mutex
	// generation is one in which every running worker's partitions were ours.
	generation *kafka.Generation
	stored     offsets
	// proofs counts the proofs of ownership that have begun, and proven is the number of the last to succeed.
	proofs atomic.Uint64
	proven uint64
}

func (c *commits) store(moved offsets) error {
	err := c.generation.CommitOffsets(moved)
	if err == nil {
		maps.Copy(c.stored, moved)
	}
	return err
}

// commit stores the offsets that have moved.
func (g *group) commit() {
	g.commits.Lock()
	defer g.commits.Unlock()
	moved := offsets{}
	for topic, partitions := range g.acknowledged() {
		maps.DeleteFunc(partitions, func(_ int, offset int64) bool { return offset == noOffset })
		if len(partitions) > 0 && !maps.Equal(partitions, g.commits.stored[topic]) {
			moved[topic] = partitions
		}
	}
	if err := g.commits.store(moved); err != nil {
		g.daemon.metrics.KafkaErrors(metrics.Commit).Inc()
		g.commitComplaints.Do(func() { g.daemon.log.Warn("cannot commit offsets; some messages may be repeated", "error", err) })
	}
}

// proveOwnership succeeds only if no successor has yet begun to restore our partitions of a topic,
// since Kafka refuses a commit from a past generation. To commit noOffset changes nothing.
func (g *group) proveOwnership(topic string) error {
	earlier := g.commits.proofs.Load()
	g.commits.Lock()
	defer g.commits.Unlock()
	if g.commits.proven > earlier {
		return nil // Another partition's proof began while this one waited, and holds for the whole member.
	}
	number := g.commits.proofs.Add(1)
	if err := g.commits.store(offsets{topic: g.acknowledged()[topic]}); err != nil {
		return fmt.Errorf("commit to group %q before sending alerts: %w", g.daemon.config.Kafka.Group, err)
	}
	g.commits.proven = number
	return nil
}

// acknowledged is what may be committed. Where streams share a topic, that is the offset of the slowest.
func (g *group) acknowledged() offsets {
	done := offsets{}
	for _, w := range g.all() {
		if done[w.topic] == nil {
			done[w.topic] = map[int]int64{}
		}
		for partition, offset := range w.acknowledged() {
			if other, ok := done[w.topic][partition]; !ok || offset < other {
				done[w.topic][partition] = offset
			}
		}
	}
	return done
}
