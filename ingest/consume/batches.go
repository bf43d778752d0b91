package consume

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidecast/ingest"
)

// Positions in a record batch. See https://kafka.apache.org/documentation/#recordbatch.
const (
	lengthEnd   = 12
	magicAt     = 16
	checksumEnd = 21

	logAppendTime protocol.Attributes = 1 << 3
)

const (
	// fullPage ends a page early, so that well-compressed input does not multiply our memory.
	fullPage = 8 << 20
	// maxInflated is the most that one batch may hold once decompressed.
	maxInflated = 512 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction

// decode takes in the whole batches of data; the broker may have cut the last one short.
func (p *Page) decode(data []byte, aborted []abortedTransaction) error {
	slices.SortFunc(aborted, func(a, b abortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	aborting := map[int64]bool{} // by producer
	for len(data) > magicAt && len(p.inflated) < fullPage {
		size := lengthEnd + int64(binary.BigEndian.Uint32(data[lengthEnd-4:]))
		if size > int64(len(data)) {
			break
		}
		batch, err := parseBatch(data[:size])
		if err != nil {
			return err
		}
		data = data[size:]
		next := batch.FirstOffset + int64(batch.LastOffsetDelta) + 1
		for len(aborted) > 0 && aborted[0].FirstOffset < next {
			aborting[aborted[0].ProducerID], aborted = true, aborted[1:]
		}
		switch attributes := protocol.Attributes(batch.Attributes); {
		case attributes.Control():
			if isAbortMarker(&batch) {
				delete(aborting, batch.ProducerID)
			}
		case attributes.Transactional() && aborting[batch.ProducerID]:
		default:
			if err := p.addRecords(&batch); err != nil {
				return fmt.Errorf("%w at offset %d: %v", ErrUnreadable, batch.FirstOffset, err) //nolint:errorlint // An EOF here is not the network's.
			}
		}
		p.Next = max(p.Next, next)
	}
	return nil
}

func parseBatch(data []byte) (batch kmsg.RecordBatch, err error) {
	if len(data) <= checksumEnd || data[magicAt] != 2 {
		return batch, fmt.Errorf("%w: it is in a format from before Kafka 0.11", ErrUnreadable)
	}
	if batch.ReadFrom(data) != nil || crc32.Checksum(data[checksumEnd:], castagnoli) != uint32(batch.CRC) {
		return batch, kafka.InvalidMessage
	}
	return batch, nil
}

func isAbortMarker(batch *kmsg.RecordBatch) bool {
	var marker kmsg.Record
	var key kmsg.ControlRecordKey
	return marker.ReadFrom(batch.Records) == nil && key.ReadFrom(marker.Key) == nil &&
		key.Type == kmsg.ControlRecordKeyTypeAbort
}

func (p *Page) addRecords(batch *kmsg.RecordBatch) error {
	if batch.NumRecords == 0 {
		return nil
	}
	data, err := p.inflate(batch)
	if err != nil {
		return err
	}
	var stored kmsg.Record
	for range batch.NumRecords {
		length, width := binary.Varint(data)
		if width <= 0 || length < 0 || length > int64(len(data)-width) {
			return errors.New("a record runs past its end")
		}
		if err := stored.ReadFrom(data[:width+int(length)]); err != nil {
			return err
		}
		data = data[width+int(length):]
		// A fetch starts at a batch's beginning, which may be before the offset asked for.
		if offset := batch.FirstOffset + int64(stored.OffsetDelta); offset >= p.Next {
			p.Records = append(p.Records, Record{convert(batch, &stored), offset})
		}
	}
	return nil
}

func convert(batch *kmsg.RecordBatch, stored *kmsg.Record) ingest.Record {
	record := ingest.Record{Key: stored.Key, Value: stored.Value}
	stamp := batch.FirstTimestamp + stored.TimestampDelta64
	if protocol.Attributes(batch.Attributes)&logAppendTime != 0 {
		stamp = batch.MaxTimestamp
	}
	if stamp >= 0 {
		record.Time = time.UnixMilli(stamp).UTC()
	}
	for _, h := range stored.Headers {
		record.Headers = append(record.Headers, ingest.Header{Key: h.Key, Value: h.Value})
	}
	return record
}

func (p *Page) inflate(batch *kmsg.RecordBatch) ([]byte, error) {
	compression := protocol.Attributes(batch.Attributes).Compression()
	if compression == 0 {
		return batch.Records, nil
	}
	codec := compression.Codec()
	if codec == nil {
		return nil, fmt.Errorf("unknown compression %d", compression)
	}
	reader := codec.NewReader(bytes.NewReader(batch.Records))
	defer reader.Close()
	start, buffer := len(p.inflated), bytes.NewBuffer(p.inflated)
	size, err := buffer.ReadFrom(io.LimitReader(reader, maxInflated+1))
	if size > maxInflated {
		return nil, fmt.Errorf("it decompresses to more than %d MiB", maxInflated>>20)
	}
	p.inflated = buffer.Bytes()
	return p.inflated[start:], err
}
