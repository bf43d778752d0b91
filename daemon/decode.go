package daemon

import (
	"context"
	"errors"
	"strconv"

	"github.com/segmentio/kafka-go"

	"tidecast/daemon/metrics"
	"tidecast/forecast"
	"tidecast/ingest"
	"tidecast/ingest/consume"
	"tidecast/sink/produce"
	"tidecast/window"
)

// schemaLookup is the one thing that a worker waits for and that is not Kafka.
const schemaLookup metrics.Operation = "schema"

// The daemon's own reasons for not using a record or a reading.
const (
	droppedExpired  = "expired"
	droppedEmpty    = "empty"
	droppedExcluded = "excluded"
	droppedOverCap  = "over_cap"
)

func dropReasons() []string {
	reasons := []string{droppedExpired, droppedEmpty, droppedExcluded, droppedOverCap}
	for _, reason := range ingest.Reasons() {
		reasons = append(reasons, string(reason))
	}
	for drop := window.Drop(1); drop < window.Drops; drop++ {
		reasons = append(reasons, drop.String())
	}
	return reasons
}

// count adds what became of a batch's readings to the metrics.
func (s *stream) count(tally *forecast.Tally) {
	for drop := window.Drop(1); drop < window.Drops; drop++ {
		if n := tally.Dropped[drop]; n > 0 {
			s.metrics.Dropped(drop.String()).Add(float64(n))
		}
	}
	for note := range window.NoteKinds {
		if n := tally.Noted[note]; n > 0 {
			s.metrics.Adjusted(note.String()).Add(float64(n))
		}
	}
	if tally.Excluded > 0 {
		s.metrics.Dropped(droppedExcluded).Add(float64(tally.Excluded))
	}
	if tally.Refused > 0 {
		s.metrics.Dropped(droppedOverCap).Add(float64(tally.Refused))
		s.capComplaints.Do(func() {
			s.log.Warn("a partition is full of steady series, so new ones are refused; raise max_series", "max_series", s.MaxSeries)
		})
	}
	s.metrics.Scored.Add(float64(tally.Scored))
	s.metrics.InBand.Add(float64(tally.InBand))
	s.metrics.Loss.Add(tally.Loss)
	s.metrics.NaiveLoss.Add(tally.NaiveLoss)
}

// decode appends a record's readings to dst, waiting for the schema registry if it must. A record
// that cannot be read gives a refusal; err is only ever the context's.
func (w *worker) decode(ctx context.Context, decoder *ingest.Decoder, dst []window.Reading, record *consume.Record) (
	readings []window.Reading, refusal, err error,
) {
	readings, refusal = decoder.Decode(ctx, dst, record.Record)
	if errors.Is(refusal, ingest.ErrRegistryUnavailable) {
		err = w.persist(ctx, schemaLookup, func() error {
			if readings, refusal = decoder.Decode(ctx, dst, record.Record); errors.Is(refusal, ingest.ErrRegistryUnavailable) {
				return refusal
			}
			return nil
		})
	}
	if refusal != nil && ctx.Err() != nil {
		return dst, nil, ctx.Err()
	}
	if w.decoded++; w.decoded >= max(w.nextReview, firstReview) {
		w.nextReview = 10 * w.decoded
		if unmatched := decoder.Unmatched(); unmatched != "" {
			w.log.Warn("no record so far matches these settings; see `tidecast check`", "settings", unmatched, "records", w.decoded)
		}
	}
	return readings, refusal, err
}

// firstReview is the number of records after which a mapping is first held against them.
const firstReview = 10

// deadLetter adds a record, whole, to the buffer of the dead-letter topic.
func (w *worker) deadLetter(buffer *produce.Buffer, partition int, record *consume.Record, refusal error) {
	s, reason := w.stream, ingest.ReasonMalformed
	if known, ok := errors.AsType[*ingest.RecordError](refusal); ok {
		reason = known.Reason
	}
	// The letter is dated now: with the record's own timestamp it might expire at once.
	letter := produce.Record{Key: record.Key, Value: record.Value}
	for _, header := range record.Headers {
		letter.Headers = append(letter.Headers, kafka.Header{Key: header.Key, Value: header.Value})
	}
	for _, header := range [][2]string{
		{"reason", string(reason)}, {"error", refusal.Error()}, {"stream", s.Name}, {"topic", w.topic},
		{"partition", strconv.Itoa(partition)}, {"offset", strconv.FormatInt(record.Offset, 10)},
		{"timestamp", strconv.FormatInt(record.Time.UnixMilli(), 10)},
	} {
		letter.Headers = append(letter.Headers, kafka.Header{Key: "tidecast." + header[0], Value: []byte(header[1])})
	}
	if letter.MaxSize() > s.deadLetterBytes { // It would stall the partition for good. Its origin leads to it.
		omitted := kafka.Header{Key: "tidecast.omitted", Value: []byte("too large for this topic")}
		letter = produce.Record{Headers: append(letter.Headers[len(record.Headers):], omitted)}
	}
	buffer.AddTo(partition%s.deadLetters.Partitions, letter)
	s.metrics.DeadLetters.Inc()
	s.metrics.Dropped(string(reason)).Inc()
	s.recordComplaints.Do(func() {
		s.log.Warn("unreadable record; `tidecast check` proposes a mapping", "topic", w.topic, "partition", partition,
			"offset", record.Offset, "reason", reason, "error", refusal, "sent_to", s.deadLetters.Name)
	})
}
