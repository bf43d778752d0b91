// Package consume reads committed records from one Kafka partition at a time.
//
// It keeps no position and commits nothing, so what a crash repeats is the caller's choice.
// Requests travel over kafka-go's connections, but responses are decoded with kmsg, in place.
// kafka-go's own decoders return aborted records, ignore the broker's timestamps, and cannot
// step over the empty batches that compaction leaves.
package consume

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/fetch"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidecast/ingest"
)

// pageBytes is the size asked for. The broker goes over it if one batch is larger.
const pageBytes = 1 << 20

// ErrUnreadable marks a stored batch that no retry will make readable.
var ErrUnreadable = errors.New("unreadable record batch")

// Request names the records to fetch.
type Request struct {
	Topic     string
	Partition int
	Offset    int64
	// Wait is how long the broker may wait for a first record.
	Wait time.Duration
}

// Record is a record and its place in the partition.
type Record struct {
	ingest.Record
	Offset int64
}

// Page is the result of one fetch.
type Page struct {
	// Records are in order. Those of aborted transactions are left out.
	Records []Record
	// Next is the offset to fetch next. It may advance even when there are no Records.
	Next int64
	// End is the offset up to which the partition could be read at the time.
	End int64

	body     []byte
	inflated []byte
}

var pages = sync.Pool{New: func() any { return new(Page) }}

// Release lets a later fetch reuse the page and the bytes of its records. Calling it is optional.
func (p *Page) Release() {
	// In time every pooled page would have the size of the largest backlog, and keep it.
	if cap(p.body) <= 32*max(len(p.body), 2<<10) {
		clear(p.Records)
		pages.Put(p)
	}
}

// Fetch makes one request. An offset that the partition does not hold gives [kafka.OffsetOutOfRange].
func Fetch(ctx context.Context, client *kafka.Client, r Request) (*Page, error) {
	page, err := r.fetch(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("read %s/%d at offset %d: %w", r.Topic, r.Partition, r.Offset, err)
	}
	return page, nil
}

func (r Request) fetch(ctx context.Context, client *kafka.Client) (*Page, error) {
	page := pages.Get().(*Page)
	leader := fetch.Request{Topics: []fetch.RequestTopic{{
		Topic: r.Topic, Partitions: []fetch.RequestPartition{{Partition: int32(r.Partition)}},
	}}}
	call := exchange{ctx: ctx, request: r.message(), route: leader.Broker, body: page.body}
	answer, err := call.do(client, r.Wait)
	if err != nil {
		return nil, err // The page is not released: an abandoned request may still be filling it.
	}
	response := answer.(*kmsg.FetchResponse)
	if err := brokerError(response.ErrorCode); err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		// A broker that throttles a client answers with no partitions.
		return nil, kafka.ThrottlingQuotaExceeded
	}
	partition := &response.Topics[0].Partitions[0]
	if err := brokerError(partition.ErrorCode); err != nil {
		return nil, err
	}
	*page = Page{
		Records: page.Records[:0], Next: r.Offset, End: partition.LastStableOffset,
		body: call.body, inflated: page.inflated[:0],
	}
	return page, page.decode(partition.RecordBatches, partition.AbortedTransactions)
}

func (r Request) message() *kmsg.FetchRequest {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = int32(r.Partition), r.Offset, pageBytes
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(r.Wait.Milliseconds()), 1, pageBytes
	request.IsolationLevel = int8(kafka.ReadCommitted)
	request.Topics = []kmsg.FetchRequestTopic{{Topic: r.Topic, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	return request
}
