// Package testkit holds what the tests of records and of files share.
package testkit

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"tidecast/ingest"
	"tidecast/window"
)

// Stamp is the timestamp of the tests' records.
var Stamp = time.Date(2026, 5, 4, 8, 0, 0, 0, time.UTC)

// Lines writes readings as docs/inputs.md does.
func Lines(readings []window.Reading) string {
	var text []byte
	for _, r := range readings {
		text = fmt.Appendf(text, "\n%s %s %v", r.Series, r.Time.Format(time.RFC3339Nano), r.Value)
		if r.Counter {
			text = append(text, " counter"...)
		}
		for _, covariate := range r.Covariates {
			if text = fmt.Append(text, " ", covariate.Value); covariate.Ahead != nil {
				text = fmt.Append(text, "→", covariate.Ahead)
			}
		}
	}
	return strings.TrimPrefix(string(text), "\n")
}

// Settings are the keys of a stream that reading depends on.
type Settings struct {
	ingest.Mapping
	Timezone string         `toml:"timezone"`
	Zone     *time.Location `toml:"-"`
}

// ParseSettings reads a stream's keys from TOML.
func ParseSettings(t testing.TB, text string) (s Settings) {
	t.Helper()
	meta, err := toml.Decode(text, &s)
	if err != nil || len(meta.Undecoded()) > 0 {
		t.Fatalf("%s: %v; unknown keys %v", text, err, meta.Undecoded())
	}
	if s.Zone, err = time.LoadLocation(s.Timezone); err != nil {
		t.Fatal(err)
	}
	return s
}

// Expect compares texts, where "…" in want stands for anything.
func Expect(t testing.TB, got, want string) {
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

// LiveHeap is the bytes in use after a collection.
func LiveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// CheckSound fails on a reading that the engine or the output could not take.
func CheckSound(t *testing.T, readings []window.Reading) {
	t.Helper()
	for _, r := range readings {
		_, err := r.Time.MarshalText()
		if err != nil || r.Series == "" || !utf8.ValidString(r.Series) || math.IsNaN(r.Value) || math.IsInf(r.Value, 0) {
			t.Fatalf("unsound reading %+v", r)
		}
	}
}

// ReportPerReading adds a benchmark's time for one reading.
func ReportPerReading(b *testing.B, readings int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(readings), "ns/reading")
}
