package ingest_test

import (
	"errors"
	"fmt"
	"testing"
	_ "time/tzdata"

	"tidecast/ingest"
	"tidecast/ingest/internal/testkit"
)

func newDecoder(t testing.TB, config string, registry *ingest.Registry) *ingest.Decoder {
	t.Helper()
	s := testkit.ParseSettings(t, config)
	decoder, err := ingest.NewDecoder(s.Mapping, s.Zone, registry)
	if err != nil {
		t.Fatal(err)
	}
	return decoder
}

// outcome is a record's readings, or the reason and the message of its refusal.
func outcome(t testing.TB, decoder *ingest.Decoder, record ingest.Record) string {
	t.Helper()
	readings, err := decoder.Decode(t.Context(), nil, record)
	if err != nil && len(readings) > 0 {
		t.Errorf("a failure gave readings too: %s", testkit.Lines(readings))
	}
	if refusal, ok := errors.AsType[*ingest.RecordError](err); ok {
		return fmt.Sprintf("%s: %v", refusal.Reason, refusal)
	} else if err != nil {
		return err.Error()
	}
	return testkit.Lines(readings)
}
