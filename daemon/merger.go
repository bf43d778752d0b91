package daemon

import (
	"context"
	"maps"
	"slices"
	"time"

	"tidecast/daemon/metrics"
	"tidecast/daemon/repartition"
	"tidecast/ingest"
	"tidecast/sink/produce"
	"tidecast/window"
)

const (
	// mergeDelay is how long a record waits for older ones that are still on their way to other partitions.
	mergeDelay = 500 * time.Millisecond
	mergeBytes = 1 << 20
)

// merger copies the readings of a topic that is not keyed by series into one that is. It has no
// state but its offsets: the owners of the keyed partitions drop what it repeats.
type merger struct {
	*worker
	decoder            *ingest.Decoder
	merge              *repartition.Merger
	keyed, deadLetters *produce.Buffer
	key, value         []byte
}

func runMerger(ctx context.Context, w *worker) error {
	s := w.stream
	decoder, err := s.newDecoder()
	if err != nil {
		return err
	}
	m := &merger{
		worker: w, decoder: decoder,
		keyed:       produce.NewBuffer(s.input.Name, s.input.Partitions),
		deadLetters: produce.NewBuffer(s.deadLetters.Name, s.deadLetters.Partitions),
	}
	reading, stopReading := w.untilStopping(ctx)
	defer stopReading()
	settled, err := m.start(reading)
	for next := time.Now().Add(mergeDelay); err == nil; {
		sleep(reading, time.Until(next))
		var ends []int64
		if ends, err = m.listEnds(reading, m.topic, len(settled)); err == nil {
			m.update(func() { maps.Insert(m.ends, slices.All(ends)) })
			next = time.Now().Add(mergeDelay)
			err = m.round(ctx, settled, ends)
		}
		settled = ends
	}
	return err
}

// start sets up the merge at the committed offsets, and returns the partitions' ends.
func (m *merger) start(ctx context.Context) (ends []int64, err error) {
	committed := m.acknowledged()
	// If nothing has been merged yet, any offsets are from before the stream was repartitioned.
	merged, err := m.listEnds(ctx, m.stream.input.Name, m.stream.input.Partitions)
	if err != nil {
		return nil, err
	}
	afresh := slices.Max(merged) == 0 && m.stream.Start == "oldest"
	starts := make([]int64, len(committed))
	for partition := range starts {
		first, end, err := m.bounds(ctx, m.topic, partition)
		if err != nil {
			return nil, err
		}
		if starts[partition] = committed[partition]; starts[partition] == noOffset || afresh {
			starts[partition] = m.startOffset(first, end)
		}
		if starts[partition] > end {
			return nil, beyondEnd(m.topic, partition, starts[partition], end)
		}
	}
	m.merge = repartition.NewMerger(starts, func(partition int, offset int64) ([]repartition.Item, int64, error) {
		return m.read(ctx, partition, offset)
	})
	m.update(func() { m.acked, m.restoring = maps.Collect(slices.All(starts)), false })
	return m.listEnds(ctx, m.topic, len(starts))
}

func (m *merger) listEnds(ctx context.Context, topic string, partitions int) (ends []int64, err error) {
	err = m.persist(ctx, metrics.Fetch, func() error {
		ends, err = m.stream.daemon.kafka.Ends(ctx, topic, partitions)
		return err
	})
	return ends, err
}

func (m *merger) read(ctx context.Context, partition int, offset int64) ([]repartition.Item, int64, error) {
	page, err := m.fetchInput(ctx, partition, offset, mergeDelay)
	if err != nil {
		return nil, 0, err
	}
	defer page.Release()
	items := make([]repartition.Item, 0, len(page.Records))
	readings := make([]window.Reading, 0, len(page.Records))
	for i := range page.Records {
		record, before := &page.Records[i], len(readings)
		var refusal error
		if readings, refusal, err = m.decode(ctx, m.decoder, readings, record); err != nil {
			return nil, 0, err
		}
		switch {
		case refusal != nil:
			m.deadLetter(m.deadLetters, partition, record, refusal)
		case len(readings) == before:
			m.stream.metrics.Dropped(droppedEmpty).Inc()
		default:
			items = append(items, repartition.Item{Offset: record.Offset, Readings: readings[before:]})
		}
	}
	m.stream.metrics.Records.Add(float64(len(page.Records)))
	m.stream.metrics.Readings.Add(float64(len(readings)))
	if m.deadLetters.Size() >= mergeBytes { // A topic of nothing but bad records gives no item to stop at.
		err = m.flush(ctx, m.deadLetters)
	}
	return items, page.Next, err
}

// round copies every record before the settled offsets.
func (m *merger) round(ctx context.Context, settled, ends []int64) error {
	for {
		partition, item, err := m.merge.Next(settled, ends)
		if err != nil {
			return err
		}
		if item != nil {
			m.add(partition, item)
		}
		if item == nil || m.keyed.Size() >= mergeBytes {
			if err := m.deliver(ctx, len(ends)); err != nil || item == nil {
				return err
			}
		}
	}
}

func (m *merger) add(partition int, item *repartition.Item) {
	forecaster := m.stream.forecaster.Load()
	for i := range item.Readings {
		reading := &item.Readings[i]
		if !forecaster.Selects(reading.Series) {
			m.stream.metrics.Dropped(droppedExcluded).Inc()
			continue
		}
		m.key = append(m.key[:0], reading.Series...)
		m.value = repartition.Append(m.value[:0], repartition.Place{Partition: partition, Offset: item.Offset, Index: i}, reading)
		m.keyed.Add(produce.Record{Key: m.key, Value: m.value})
	}
}

func (m *merger) deliver(ctx context.Context, partitions int) error {
	if err := m.group.inFlight.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.group.inFlight.Release(1)
	if err := m.flush(ctx, m.keyed, m.deadLetters); err != nil {
		return err
	}
	for partition := range partitions {
		m.acknowledge(partition, m.merge.Position(partition))
	}
	return nil
}
