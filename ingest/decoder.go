package ingest

import (
	"context"
	"fmt"
	"time"

	"tidecast/window"
)

// Decoder turns one stream's records into readings. It serves one goroutine.
type Decoder struct {
	out     *Collector
	payload payloadDecoder
}

// payloadDecoder reads one format into the Collector that it was made with.
type payloadDecoder interface {
	decode(ctx context.Context, record Record) error
	unmatched() []string
}

// NewDecoder prepares a mapping. Times without an offset are read in zone, or in UTC if it is nil.
// Only Avro and Protobuf in Confluent's wire format need a registry.
func NewDecoder(m Mapping, zone *time.Location, registry *Registry) (*Decoder, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	if m.NeedsRegistry() && registry == nil {
		return nil, fmt.Errorf("format: %q needs a schema registry", m.Format)
	}
	m = m.withPreset()
	out, err := NewCollector(m, zone)
	if err != nil {
		return nil, err
	}
	d := &Decoder{out: out}
	switch m.Format {
	case FormatInflux:
		d.payload = &influxDecoder{mapping: m, out: out, seen: make([]bool, len(m.Value)+len(m.Covariates))}
	case FormatOTLP:
		d.payload = &otlpDecoder{out: out}
	default:
		d.payload = newTreeDecoder(m, registry, out)
	}
	return d, nil
}

// Decode appends the record's readings to dst. A record may rightly hold none: a tombstone, a
// heartbeat, a NaN. On failure dst comes back as it was, and the error is a [*RecordError] or
// wraps [ErrRegistryUnavailable].
func (d *Decoder) Decode(ctx context.Context, dst []window.Reading, record Record) ([]window.Reading, error) {
	if len(record.Value) > MaxRecordBytes {
		return dst, Refuse(ReasonLimit, "the record has %d bytes, above the limit of %d", len(record.Value), MaxRecordBytes)
	}
	// Under a schema named in a header, no bytes at all are a Protobuf message of zeros.
	if len(record.Value) == 0 && (record.Value == nil || record.header(schemaHeader) == nil) {
		return dst, nil
	}
	d.out.Begin(dst, record.Time)
	return d.out.Finish(d.payload.decode(ctx, record))
}
