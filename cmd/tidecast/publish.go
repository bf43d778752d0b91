package main

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"tidecast/daemon/cluster"
	"tidecast/ingest"
	"tidecast/sink/produce"
	"tidecast/window"
)

// readingSource is a file or a simulation. Read gives at least one reading, or an error.
type readingSource interface {
	Read(dst []window.Reading) (int, error)
}

const (
	largestBatch     = 4096
	batchesPerSecond = 20
)

// publish writes a source's readings to a topic, keyed by series, and counts those acknowledged.
// The rate is in readings a second, or 0 for flat out.
func publish(ctx context.Context, client *cluster.Client, topic string, source readingSource, encoder *ingest.Encoder, rate float64) (count int, err error) {
	described, err := client.Describe(ctx, topic)
	if err != nil {
		return 0, err
	}
	buffer := produce.NewBuffer(topic, described.Partitions)
	batch := make([]window.Reading, largestBatch)
	if rate > 0 {
		batch = batch[:int(min(math.Ceil(rate/batchesPerSecond), largestBatch))]
	}
	var value []byte
	for began := time.Now(); ; {
		n, err := source.Read(batch)
		if errors.Is(err, io.EOF) {
			return count, nil
		} else if err != nil {
			return count, err
		}
		for i := range n {
			value = encoder.Append(value[:0], &batch[i])
			buffer.Add(produce.Record{Key: []byte(batch[i].Series), Value: value})
		}
		if rate > 0 {
			select {
			case <-time.After(time.Duration(float64(count)/rate*float64(time.Second)) - time.Since(began)):
			case <-ctx.Done():
				return count, ctx.Err()
			}
		}
		if err := client.Flush(ctx, buffer); err != nil {
			return count, err
		}
		count += n
	}
}
