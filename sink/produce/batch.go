// Package produce lays records out as Kafka record batches and writes them to a partition.
//
// Every write waits for all in-sync replicas. kafka-go's Writer is not used: it queues without
// bound, and once it gives up on a batch it sends the next, which leaves a hole.
package produce

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Record is one record to write. A nil Value is a tombstone.
type Record struct {
	Key, Value []byte
	Headers    []kafka.Header
	// Time is the record's timestamp. Zero stands for the time at which its batch was begun.
	Time time.Time
}

// MaxSize bounds the bytes that the record takes in a batch of its own.
func (r *Record) MaxSize() int {
	const framing = 5 * binary.MaxVarintLen64
	size := headerEnd + framing + len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += 2*binary.MaxVarintLen32 + len(h.Key) + len(h.Value)
	}
	return size
}

// Positions in a batch, counted from the 4-byte size that precedes it in a request.
// See https://kafka.apache.org/documentation/#recordbatch.
const (
	lengthEnd   = 4 + 12
	checksumEnd = 4 + 21
	headerEnd   = 4 + 61
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// batch is a record batch in wire format, whose header is filled in when it is sent.
type batch struct {
	wire               []byte
	count              int32
	firstTime, maxTime int64 // epoch milliseconds
}

func (b *batch) add(r *Record) {
	if b.count == 0 {
		b.wire = append(b.wire[:0], make([]byte, headerEnd)...)
		b.firstTime = time.Now().UnixMilli()
		b.maxTime = 0
	}
	stamp := b.firstTime
	if !r.Time.IsZero() {
		stamp = r.Time.UnixMilli()
	}
	b.maxTime = max(b.maxTime, stamp)

	// The record's length comes first, so the small parts around the value are laid out apart.
	var headRoom, tailRoom [128]byte
	head := append(headRoom[:0], 0) // attributes
	head = binary.AppendVarint(head, stamp-b.firstTime)
	head = binary.AppendVarint(head, int64(b.count))
	head = append(appendLength(head, r.Key), r.Key...)
	head = appendLength(head, r.Value)
	tail := binary.AppendVarint(tailRoom[:0], int64(len(r.Headers)))
	for _, h := range r.Headers {
		tail = append(binary.AppendVarint(tail, int64(len(h.Key))), h.Key...)
		tail = append(appendLength(tail, h.Value), h.Value...)
	}
	b.wire = binary.AppendVarint(b.wire, int64(len(head)+len(r.Value)+len(tail)))
	b.wire = append(append(append(b.wire, head...), r.Value...), tail...)
	b.count++
}

func appendLength(dst, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(dst, -1)
	}
	return binary.AppendVarint(dst, int64(len(field)))
}

func (b *batch) seal() {
	header := kmsg.RecordBatch{
		Length:               int32(len(b.wire) - lengthEnd),
		PartitionLeaderEpoch: -1,
		Magic:                2,
		LastOffsetDelta:      b.count - 1,
		FirstTimestamp:       b.firstTime,
		MaxTimestamp:         b.maxTime,
		ProducerID:           -1,
		ProducerEpoch:        -1,
		FirstSequence:        -1,
		NumRecords:           b.count,
	}
	header.AppendTo(binary.BigEndian.AppendUint32(b.wire[:0], uint32(len(b.wire)-4)))
	binary.BigEndian.PutUint32(b.wire[checksumEnd-4:], crc32.Checksum(b.wire[checksumEnd:], castagnoli))
}

// send writes the batch, in smaller pieces if the topic's limit asks for that.
func (b *batch) send(ctx context.Context, client *kafka.Client, topic string, partition int) error {
	b.seal()
	response, err := client.RawProduce(ctx, &kafka.RawProduceRequest{
		Topic:        topic,
		Partition:    partition,
		RequiredAcks: kafka.RequireAll,
		RawRecords:   protocol.RawRecordSet{Reader: bytes.NewReader(b.wire)},
	})
	if err != nil {
		b.wire = bytes.Clone(b.wire) // The abandoned request may still be reading the old bytes.
		return err
	}
	if !errors.Is(response.Error, kafka.MessageSizeTooLarge) {
		return response.Error
	}
	if b.count == 1 {
		return fmt.Errorf("a record of %d bytes is over the topic's max.message.bytes; raise that setting: %w",
			len(b.wire), kafka.MessageSizeTooLarge)
	}
	halves, err := b.split()
	for i := 0; i < len(halves) && err == nil; i++ {
		err = halves[i].send(ctx, client, topic, partition)
	}
	return err
}

func (b *batch) split() (halves [2]batch, err error) {
	rest := b.wire[headerEnd:]
	for i := range b.count {
		var stored kmsg.Record
		if err := stored.ReadFrom(rest); err != nil {
			return halves, err
		}
		length, width := binary.Varint(rest)
		rest = rest[width+int(length):]
		record := Record{Key: stored.Key, Value: stored.Value, Time: time.UnixMilli(b.firstTime + stored.TimestampDelta64)}
		for _, h := range stored.Headers {
			record.Headers = append(record.Headers, kafka.Header{Key: h.Key, Value: h.Value})
		}
		halves[2*i/b.count].add(&record)
	}
	return halves, nil
}
