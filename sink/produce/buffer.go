package produce

import (
	"context"
	"fmt"
	"sync"

	"github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"
)

const (
	// batchBytes keeps a batch well under the 1 MiB that brokers accept by default.
	batchBytes = 512 << 10
	// maxRequests bounds the connections that one flush takes.
	maxRequests = 16
)

// spare holds the batches that have been sent. It is shared, so that an idle partition holds no memory.
var spare = sync.Pool{New: func() any { return new(batch) }}

// Buffer gathers records for the partitions of one topic. It is for one goroutine at a time.
type Buffer struct {
	topic      string
	partitions []int
	queues     [][]*batch
	size       int
}

// NewBuffer returns an empty buffer for a topic with the given number of partitions.
func NewBuffer(topic string, partitions int) *Buffer {
	b := &Buffer{topic: topic, queues: make([][]*batch, partitions)}
	for partition := range partitions {
		b.partitions = append(b.partitions, partition)
	}
	return b
}

// Add copies a record into the partition that Kafka's Java client would choose for its key.
func (b *Buffer) Add(r Record) {
	b.AddTo(kafka.Murmur2Balancer{}.Balance(kafka.Message{Key: r.Key}, b.partitions...), r)
}

// AddTo copies a record into the given partition.
func (b *Buffer) AddTo(partition int, r Record) {
	size := r.MaxSize()
	queue := b.queues[partition]
	if len(queue) == 0 || len(queue[len(queue)-1].wire)+size > batchBytes {
		queue = append(queue, spare.Get().(*batch))
		b.queues[partition] = queue
	}
	queue[len(queue)-1].add(&r)
	b.size += size
}

// Size is roughly the bytes added since the last complete Flush, and 0 only if there are no records.
func (b *Buffer) Size() int { return b.size }

// Flush writes the records, in order within each partition. What is not acknowledged stays in the
// buffer, so the caller may try again; a record may then be stored twice.
func (b *Buffer) Flush(ctx context.Context, client *kafka.Client) error {
	var sends errgroup.Group
	sends.SetLimit(maxRequests)
	for partition, queue := range b.queues {
		if len(queue) > 0 {
			sends.Go(func() error { return b.flushPartition(ctx, client, partition) })
		}
	}
	if err := sends.Wait(); err != nil {
		return err
	}
	b.size = 0
	return nil
}

func (b *Buffer) flushPartition(ctx context.Context, client *kafka.Client, partition int) error {
	queue := b.queues[partition]
	for i, next := range queue {
		if err := next.send(ctx, client, b.topic, partition); err != nil {
			b.queues[partition] = queue[i:]
			return fmt.Errorf("write to %s/%d: %w", b.topic, partition, err)
		}
		queue[i] = nil
		// In time every spare batch would have the size of the largest backlog, and keep it.
		if cap(next.wire) <= 32*max(len(next.wire), 2<<10) {
			next.count, next.wire = 0, next.wire[:0]
			spare.Put(next)
		}
	}
	b.queues[partition] = queue[:0]
	return nil
}
