package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"

	"tidecast/daemon/metrics"
	"tidecast/forecast"
	"tidecast/ingest/consume"
	"tidecast/sink/produce"
)

const (
	// noOffset stands for the committed offset of a partition that has none.
	noOffset = -1

	retryDelay        = time.Second
	complaintInterval = 30 * time.Second
)

type workerKey struct {
	stream *stream
	topic  string
	// number is that of the partition, or metrics.Merger.
	number int
}

// worker is what the owner of a partition and the merger of a topic have in common: a life span,
// offsets to commit, and requests that are tried until they succeed.
type worker struct {
	workerKey
	group  *group
	log    *slog.Logger
	cancel context.CancelFunc
	done   chan struct{}
	// generation is the group's when the worker started.
	generation int32
	// decoded counts records, and at nextReview the settings that none has matched are logged.
	decoded, nextReview int

	mu sync.Mutex
	// acked holds, by partition, the offset before which everything has been published.
	acked, ends map[int]int64
	restoring   bool
	problems    map[metrics.Operation]error
	engine      *forecast.Engine
}

// startWorker calls run on a goroutine. An error from it stops the stream.
func startWorker(ctx context.Context, g *group, key workerKey, committed map[int]int64, run func(context.Context, *worker) error) *worker {
	w := &worker{
		workerKey: key, group: g, log: key.stream.log.With("partition", key.number), done: make(chan struct{}),
		generation: g.balancer.claim.Load().Generation,
		acked:      maps.Clone(committed), ends: map[int]int64{}, restoring: true, problems: map[metrics.Operation]error{},
	}
	ctx, w.cancel = context.WithCancel(ctx)
	go func() {
		defer close(w.done)
		defer w.cancel()
		defer context.AfterFunc(key.stream.running, w.cancel)()
		if key.stream.running.Err() != nil {
			return
		}
		if err := run(ctx, w); err != nil && !errors.Is(err, context.Canceled) {
			key.stream.stop(err)
		}
	}()
	return w
}

// fits reports whether a new assignment of the worker's topic leaves it the same partitions.
func (w *worker) fits(assigned map[int]int64) bool {
	acked := w.acknowledged()
	for partition := range acked {
		if _, ok := assigned[partition]; !ok {
			return false
		}
	}
	return w.number != metrics.Merger || len(acked) == len(assigned)
}

func (w *worker) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *worker) acknowledged() (acked map[int]int64) {
	w.update(func() { acked = maps.Clone(w.acked) })
	return acked
}

func (w *worker) acknowledge(partition int, position int64) {
	w.update(func() { w.acked[partition] = max(w.acked[partition], position) })
}

// untilStopping returns a context for the work that a shutdown need not finish, such as reading.
func (w *worker) untilStopping(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-w.group.stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// persist calls operation until it succeeds or ctx ends. Even a refusal is tried again, since an
// operator can lift it, and to go on without the operation would lose something.
func (w *worker) persist(ctx context.Context, kind metrics.Operation, operation func() error) error {
	for stalled := false; ; stalled = true {
		err := operation()
		if err == nil {
			if stalled {
				w.update(func() { delete(w.problems, kind) })
				w.log.Info("running again")
			}
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		w.update(func() { w.problems[kind] = err })
		if kind != schemaLookup {
			w.stream.daemon.metrics.KafkaErrors(kind).Inc()
		}
		w.stream.stallComplaints.Do(func() { w.log.Error("stalled; nothing is lost, and it will be tried again", "error", err) })
		sleep(ctx, retryDelay)
	}
}

// flush writes the buffers one after the other.
func (w *worker) flush(ctx context.Context, buffers ...*produce.Buffer) error {
	for _, buffer := range buffers {
		if err := w.persist(ctx, metrics.Produce, func() error { return w.stream.daemon.kafka.Flush(ctx, buffer) }); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) bounds(ctx context.Context, topic string, partition int) (first, end int64, err error) {
	err = w.persist(ctx, metrics.Fetch, func() error {
		first, end, err = w.stream.daemon.kafka.Offsets(ctx, topic, partition)
		return err
	})
	return first, end, err
}

// fetch reads a page. If the records at the offset have been deleted it tells lost, and returns
// an empty page that leads to the oldest one left.
func (w *worker) fetch(ctx context.Context, request consume.Request, lost func(from, to int64)) (page *consume.Page, err error) {
	err = w.persist(ctx, metrics.Fetch, func() error {
		page, err = w.stream.daemon.kafka.Fetch(ctx, request)
		if errors.Is(err, kafka.OffsetOutOfRange) {
			page, err = nil, nil
		}
		return err
	})
	if page != nil || err != nil {
		return page, err
	}
	first, end, err := w.bounds(ctx, request.Topic, request.Partition)
	switch {
	case err != nil:
		return nil, err
	case request.Offset > end:
		return nil, beyondEnd(request.Topic, request.Partition, request.Offset, end)
	case request.Offset < first:
		lost(request.Offset, first)
	default:
		sleep(ctx, retryDelay) // The leader changed between the two answers.
	}
	return &consume.Page{Next: max(request.Offset, first), End: end}, nil
}

func beyondEnd(topic string, partition int, offset, end int64) error {
	return fmt.Errorf("offset %d is out of range: %s/%d ends at %d, so it was truncated, or deleted and created again; %s",
		offset, topic, partition, end, startAfresh)
}

// fetchInput reads a page of the worker's own topic.
func (w *worker) fetchInput(ctx context.Context, partition int, offset int64, wait time.Duration) (*consume.Page, error) {
	request := consume.Request{Topic: w.topic, Partition: partition, Offset: offset, Wait: wait}
	page, err := w.fetch(ctx, request, func(from, to int64) {
		w.stream.metrics.Dropped(droppedExpired).Add(float64(to - from))
		w.log.Error("offsets out of range: records were deleted before they could be used; going on from the oldest one left. "+
			"Keep the topic's retention above state.snapshot_interval plus the longest outage",
			"topic", w.topic, "source_partition", partition, "from", from, "to", to)
	})
	if err == nil {
		w.update(func() { w.ends[partition] = page.End })
	}
	return page, err
}

// startOffset is where to read a partition that has no committed offset.
func (w *worker) startOffset(first, end int64) int64 {
	if w.stream.Start == "newest" && w.topic == w.stream.topics.Source {
		return end
	}
	return first
}
