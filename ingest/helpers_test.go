package ingest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/BurntSushi/toml"

	"tidecast/ingest"
	"tidecast/window"
)

// stamp is the timestamp of the tests' records.
var stamp = time.Date(2026, 5, 4, 8, 0, 0, 0, time.UTC)

// lines writes readings as docs/inputs.md does.
func lines(readings []window.Reading) string {
	var text []string
	for _, r := range readings {
		line := fmt.Sprintf("%s %s %v", r.Series, r.Time.Format(time.RFC3339Nano), r.Value)
		if r.Counter {
			line += " counter"
		}
		for _, covariate := range r.Covariates {
			if line += fmt.Sprint(" ", covariate.Value); covariate.Ahead != nil {
				line += fmt.Sprint("→", covariate.Ahead)
			}
		}
		text = append(text, line)
	}
	return strings.Join(text, "\n")
}

// settings are the keys of a stream that reading depends on.
type settings struct {
	ingest.Mapping
	Timezone string `toml:"timezone"`
	zone     *time.Location
}

func parseSettings(t testing.TB, text string) (s settings) {
	t.Helper()
	meta, err := toml.Decode(text, &s)
	if err != nil || len(meta.Undecoded()) > 0 {
		t.Fatalf("%s: %v; unknown keys %v", text, err, meta.Undecoded())
	}
	if s.zone, err = time.LoadLocation(s.Timezone); err != nil {
		t.Fatal(err)
	}
	return s
}

func newDecoder(t testing.TB, config string, registry *ingest.Registry) *ingest.Decoder {
	t.Helper()
	s := parseSettings(t, config)
	decoder, err := ingest.NewDecoder(s.Mapping, s.zone, registry)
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
		t.Errorf("a failure gave readings too: %s", lines(readings))
	}
	if refusal, ok := errors.AsType[*ingest.RecordError](err); ok {
		return fmt.Sprintf("%s: %v", refusal.Reason, refusal)
	} else if err != nil {
		return err.Error()
	}
	return lines(readings)
}

// expect compares texts, where "…" in want stands for anything.
func expect(t testing.TB, got, want string) {
	t.Helper()
	rest, ok := got, true
	parts := strings.Split(want, "…")
	for i, part := range parts {
		var before string
		var found bool
		before, rest, found = strings.Cut(rest, part)
		ok = ok && found && (i > 0 || before == "")
	}
	if !ok || !strings.HasSuffix(got, parts[len(parts)-1]) || len(parts) == 1 && got != want {
		t.Errorf("got:\n%.2000s\nwant:\n%s", got, want)
	}
}
