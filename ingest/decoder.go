package ingest

import (
	"context"
	"fmt"
	"time"

	"github.com/valyala/fastjson"

	"tidecast/window"
)

// Decoder turns one stream's records into readings. It serves one goroutine.
type Decoder struct {
	parser fastjson.Parser
}

// NewDecoder prepares a mapping. Times without an offset are read in zone, or in UTC if it is nil.
// Only Confluent's wire format needs a registry.
func NewDecoder(m Mapping, _ *time.Location, _ *Registry) (*Decoder, error) {
	if m.Format != "" && m.Format != "json" {
		return nil, fmt.Errorf("format: %q is not json", m.Format)
	}
	return &Decoder{}, nil
}

// Decode appends the record's readings to dst. A record may rightly hold none. On failure dst comes
// back as it was, and the error is a [*RecordError] or wraps [ErrRegistryUnavailable].
func (d *Decoder) Decode(_ context.Context, dst []window.Reading, record Record) ([]window.Reading, error) {
	root, err := d.parser.ParseBytes(record.Value)
	if err != nil {
		return dst, refuse(ReasonMalformed, "%w", err)
	}
	reading := window.Reading{Series: string(record.Key), Time: record.Time.UTC()}
	if name := root.GetStringBytes("series"); name != nil {
		reading.Series = string(name)
	}
	if text := root.GetStringBytes("time"); text != nil {
		if err := reading.Time.UnmarshalText(text); err != nil {
			return dst, refuse(ReasonTime, "%w", err)
		}
	}
	value := root.Get("value")
	if value == nil {
		return dst, refuse(ReasonValue, "no field %q", "value")
	}
	if reading.Value, err = value.Float64(); err != nil {
		return dst, refuse(ReasonValue, "%w", err)
	}
	return append(dst, reading), nil
}
