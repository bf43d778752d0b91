package ingest_test

import (
	"errors"
	"testing"
	"time"

	"tidecast/ingest"
	"tidecast/ingest/infer"
	"tidecast/ingest/internal/testkit"
)

func FuzzDecode(f *testing.F) {
	registry := startRegistry(f).open(f)
	decoders := []*ingest.Decoder{newDecoder(f, "value='*'", nil), newDecoder(f, "format='otlp'", nil), newDecoder(f, tankMapping, registry)}
	f.Add(uint8(0), []byte(`{"a":[1,{"b":"2"}]}`))
	f.Add(uint8(1), otlpPayload(f, 2))
	f.Add(uint8(2), unhex(avroWire))
	f.Add(uint8(2), unhex(protoWire))
	for _, e := range manualExamples(f) {
		f.Add(uint8(len(decoders)), e.record.Value)
		decoders = append(decoders, newDecoder(f, e.config, nil))
	}
	f.Fuzz(func(t *testing.T, which uint8, value []byte) {
		record := ingest.Record{Key: []byte("a/b"), Value: value, Time: testkit.Stamp}
		readings, err := decoders[int(which)%len(decoders)].Decode(t.Context(), nil, record)
		if _, refused := errors.AsType[*ingest.RecordError](err); err != nil && (!refused || len(readings) > 0) {
			t.Fatalf("%d readings and %v", len(readings), err)
		}
		testkit.CheckSound(t, readings)
		infer.Propose([]ingest.Record{record}, ingest.Mapping{})
	})
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2026-03-10T12:00:00.5+01:00", "10 Mar 2026 1:00 PM CET", "1/2/26 24:00", "1773144000.25", "2026 Q1"} {
		f.Add(seed)
	}
	decoder := newDecoder(f, "timezone='Europe/Paris'\ntime_format='day-first'\ntime='$key'\nseries='s'", nil)
	f.Fuzz(func(t *testing.T, text string) {
		readings, err := decoder.Decode(t.Context(), nil, ingest.Record{Key: []byte(text), Value: []byte(`{"s":"s","value":1}`)})
		testkit.CheckSound(t, readings)
		// The standard library reads the same RFC 3339, and a few offsets that are none.
		want, wantErr := time.Parse(time.RFC3339, text)
		if _, offset := want.Zone(); wantErr == nil && want.Year() > 1 && want.Year() < 9999 && want.Format(time.RFC3339Nano) == text && max(offset, -offset) < 24*3600 {
			if err != nil || !readings[0].Time.Equal(want) {
				t.Fatalf("got %v, %v; want %v", readings, err, want)
			}
		}
	})
}
