package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"tidecast/daemon/metrics"
)

const (
	// drainTimeout is how long a shutdown may spend on messages in flight and on last snapshots.
	drainTimeout = 10 * time.Second
	leaveTimeout = 3 * time.Second
	allBatches   = math.MaxInt32
)

// group is the instance's membership. Kafka takes every partition away at each rebalance, but a
// worker whose partition comes straight back keeps its state, which is still true of the log.
type group struct {
	daemon   *Daemon
	balancer stickyBalancer
	// inFlight is held once for each batch, from its first reading to its last acknowledgement.
	// Taking all of it holds the workers still at offsets that can be committed.
	inFlight *semaphore.Weighted
	held     bool
	// stopping is closed to ask the workers to finish.
	stopping         chan struct{}
	commits          commits
	commitComplaints rate.Sometimes

	mu      sync.Mutex
	workers map[workerKey]*worker
}

func newGroup(d *Daemon) *group {
	g := &group{
		daemon: d, inFlight: semaphore.NewWeighted(allBatches),
		stopping: make(chan struct{}), workers: map[workerKey]*worker{},
		commitComplaints: rate.Sometimes{Interval: complaintInterval},
	}
	host, _ := os.Hostname()
	g.balancer.claim.Store(&claim{Name: host + "-" + strings.ToLower(rand.Text()[:5]), URL: d.config.HTTP.Advertise})
	g.balancer.merged = map[string]bool{}
	for _, s := range d.streams {
		g.balancer.merged[s.topics.Source] = s.Repartitioned()
	}
	return g
}

// beat is the interval of commits and of heartbeats, which also bounds the pause at a rebalance.
func (g *group) beat() time.Duration { return min(g.daemon.config.Kafka.SessionTimeout/6, time.Second) }

func (g *group) run(ctx context.Context) error {
	d := g.daemon
	topics := map[string]bool{}
	for _, s := range d.streams {
		topics[s.topics.Source], topics[s.topics.Input] = true, true
	}
	membership, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: d.config.Kafka.Group, Brokers: d.config.Kafka.Brokers, Dialer: d.kafka.Dialer(),
		Topics: slices.Sorted(maps.Keys(topics)), GroupBalancers: []kafka.GroupBalancer{&g.balancer},
		SessionTimeout: d.config.Kafka.SessionTimeout, RebalanceTimeout: d.config.Kafka.SessionTimeout,
		HeartbeatInterval: g.beat(), JoinGroupBackoff: g.beat() / 2,
	})
	if err != nil {
		return err
	}
	defer leave(membership)
	defer g.drain()
	complaints, joined := rate.Sometimes{Interval: complaintInterval}, time.Now()
	for ctx.Err() == nil {
		generation, err := membership.Next(ctx)
		switch {
		case err == nil:
			g.serve(ctx, generation)
			joined = time.Now()
		case ctx.Err() == nil:
			d.metrics.KafkaErrors(metrics.Join).Inc()
			if time.Since(joined) > patience {
				err = fmt.Errorf("join group %q: %w", d.config.Kafka.Group, d.kafka.Explain(err))
				d.setTrouble(err)
				complaints.Do(func() { d.log.Error("not in the group; trying again", "error", err) })
			}
		}
	}
	return nil
}

// leave does not wait long for brokers that are away; they will notice by themselves.
func leave(membership *kafka.ConsumerGroup) {
	left := make(chan struct{})
	go func() {
		defer close(left)
		_ = membership.Close() // It never fails.
	}()
	select {
	case <-left:
	case <-time.After(leaveTimeout):
	}
}

// serve returns once the generation, or the daemon, has ended and the last offsets are committed.
func (g *group) serve(ctx context.Context, generation *kafka.Generation) {
	done := make(chan struct{})
	generation.Start(func(current context.Context) { // To return from this is to end the generation.
		g.assign(ctx, generation)
		g.keepCommitting(ctx, current.Done(), generation)
		stopping := ctx.Err() != nil
		if stopping {
			g.drain()
		} else {
			g.hold(ctx)
		}
		g.commit()
		close(done)
		if stopping {
			<-current.Done()
		}
	})
	<-done
}

// keepCommitting returns when ctx or the generation ends, or when a new assignment is needed.
func (g *group) keepCommitting(ctx context.Context, ended <-chan struct{}, generation *kafka.Generation) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() {
		g.watch(ctx, generation)
		cancel()
	})
	for ticks := time.Tick(g.beat()); ; {
		select {
		case <-ticks:
			g.commit()
		case <-ended:
			return
		case <-ctx.Done():
			return
		}
	}
}

// watch checks the topics until ctx ends, or until one that we merge has new partitions to assign.
func (g *group) watch(ctx context.Context, generation *kafka.Generation) {
	for sleep(ctx, 5*g.beat()); ctx.Err() == nil; sleep(ctx, 5*g.beat()) {
		for _, s := range g.daemon.streams {
			partitions, assigned := s.watch(ctx), len(generation.Assignments[s.topics.Source])
			if s.Repartitioned() && assigned > 0 && partitions > assigned {
				return
			}
		}
	}
}

// hold stops the workers between batches, so that the next owner of a partition repeats nothing.
// Heartbeats have stopped by now, so it does not wait long for a worker that is stalled.
func (g *group) hold(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*g.beat())
	defer cancel()
	g.held = g.inFlight.Acquire(ctx, allBatches) == nil
}

func (g *group) release() {
	if g.held {
		g.inFlight.Release(allBatches)
		g.held = false
	}
}

// assign brings the workers in line with a new generation.
func (g *group) assign(ctx context.Context, generation *kafka.Generation) {
	defer g.release()
	assigned, owned := offsets{}, map[string][]int{}
	for topic, partitions := range generation.Assignments {
		assigned[topic] = map[int]int64{}
		for _, p := range partitions {
			assigned[topic][p.ID] = max(p.Offset, noOffset)
		}
		owned[topic] = slices.Sorted(maps.Keys(assigned[topic]))
	}
	mine := *g.balancer.claim.Load()
	// In a generation that we missed, another owner may have announced incidents that we know nothing of.
	unbroken := generation.ID == mine.Generation+1
	mine.Generation, mine.Owned = generation.ID, owned
	g.balancer.claim.Store(&mine)

	for _, w := range g.all() {
		if !unbroken || !w.fits(assigned[w.topic]) {
			w.cancel()
			<-w.done
			g.mu.Lock()
			delete(g.workers, w.workerKey)
			g.mu.Unlock()
		}
	}
	g.commits.Lock() // Until all of a topic's workers are there to be counted.
	defer g.commits.Unlock()
	g.commits.generation, g.commits.stored = generation, offsets{}
	for _, s := range g.daemon.streams {
		for number, offset := range assigned[s.topics.Input] {
			g.start(ctx, workerKey{s, s.topics.Input, number}, map[int]int64{number: offset}, runPartition)
		}
		if source := assigned[s.topics.Source]; s.Repartitioned() && len(source) > 0 {
			g.start(ctx, workerKey{s, s.topics.Source, metrics.Merger}, source, runMerger)
		}
	}
	g.daemon.metrics.Rebalances.Inc()
	g.daemon.setTrouble(nil)
	g.daemon.log.Info("joined the group", "generation", generation.ID, "partitions", owned)
}

// start runs a worker unless it is running.
func (g *group) start(ctx context.Context, key workerKey, committed map[int]int64, run func(context.Context, *worker) error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.workers[key] == nil {
		g.workers[key] = startWorker(context.WithoutCancel(ctx), g, key, committed, run)
	}
}

func (g *group) all() []*worker {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.workers))
}

// drain lets the workers finish, and cuts off those that take too long.
func (g *group) drain() {
	select {
	case <-g.stopping:
		return
	default:
		close(g.stopping)
	}
	g.daemon.setTrouble(errors.New("stopping"))
	g.release()
	workers := g.all()
	deadline := time.AfterFunc(drainTimeout, func() {
		for _, w := range workers {
			w.cancel()
		}
	})
	defer deadline.Stop()
	for _, w := range workers {
		<-w.done
	}
}
