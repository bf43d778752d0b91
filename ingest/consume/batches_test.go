package consume

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// appendBatch appends a batch that spans first to last, of which compaction has left the given offsets.
func appendBatch(dst []byte, attributes int16, first, last int64, offsets ...int64) []byte {
	batch := kmsg.RecordBatch{
		FirstOffset: first, Magic: 2, Attributes: attributes, LastOffsetDelta: int32(last - first),
		FirstTimestamp: 1000, MaxTimestamp: 9000, NumRecords: int32(len(offsets)),
	}
	for _, offset := range offsets {
		record := kmsg.Record{OffsetDelta: int32(offset - first), TimestampDelta64: 5, Value: []byte("v")}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		batch.Records = record.AppendTo(batch.Records)
	}
	return append(dst, reseal(batch.AppendTo(nil))...)
}

func reseal(batch []byte) []byte {
	binary.BigEndian.PutUint32(batch[lengthEnd-4:], uint32(len(batch)-lengthEnd))
	binary.BigEndian.PutUint32(batch[magicAt+1:], crc32.Checksum(batch[checksumEnd:], castagnoli))
	return batch
}

func TestCompactedAndCutBatches(t *testing.T) {
	data := appendBatch(nil, 0, 0, 9, 1, 4, 6)
	data = appendBatch(appendBatch(data, 0, 10, 19), 0, 20, 29)
	data = appendBatch(data, 0, 30, 31, 30, 31)
	page := Page{Next: 4}
	err := page.decode(data[:len(data)-1], nil)
	var offsets []int64
	for _, record := range page.Records {
		offsets = append(offsets, record.Offset)
	}
	if err != nil || !slices.Equal(offsets, []int64{4, 6}) || page.Next != 30 {
		t.Errorf("got offsets %v, next %d, %v", offsets, page.Next, err)
	}
}

func TestTheBrokersTimestampReplacesTheProducers(t *testing.T) {
	var page Page
	err := page.decode(appendBatch(appendBatch(nil, 0, 0, 0, 0), int16(logAppendTime), 1, 1, 1), nil)
	if err != nil || page.Records[0].Time.UnixMilli() != 1005 || page.Records[1].Time.UnixMilli() != 9000 {
		t.Errorf("got %v, %v", page.Records, err)
	}
}

func TestACorruptBatchIsNotSkipped(t *testing.T) {
	data := appendBatch(nil, 0, 0, 0, 0)
	data[len(data)-2] ^= 1
	var page Page
	if err := page.decode(data, nil); !errors.Is(err, kafka.InvalidMessage) || page.Next != 0 {
		t.Errorf("got next %d, %v", page.Next, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(appendBatch(nil, 0, 0, 9, 1, 4, 6))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) > checksumEnd {
			reseal(data)
		}
		var page Page
		if err := page.decode(data, nil); err == nil && page.Next < 0 {
			t.Error("the position went back")
		}
	})
}
