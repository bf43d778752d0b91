package ingest

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"tidecast/ingest/literal"
)

// Series is a name and whether the mapping's patterns make it a counter.
type Series struct {
	name    string
	counter bool
	// recurred is set once the name has been looked up again, since it was added or last swept.
	recurred bool
}

// seriesTable interns names, so that a known series costs no allocation and no pattern match.
type seriesTable struct {
	counters *regexp.Regexp
	known    map[string]Series
	size     int
	// lookups counts those since the last sweep.
	lookups int
}

// maxTableBytes is where a flood of one-off names empties the table. Steady series soon return to it.
const maxTableBytes = 16 << 20

const (
	entryBytes = 64
	// A sweep waits for this many lookups for each name, so that it costs little and steady series have recurred.
	lookupsPerName = 8
)

// sweep forgets the names that have not recurred, so that a trickle of one-off ids does not pile up.
func (t *seriesTable) sweep() {
	for key, series := range t.known {
		if series.recurred {
			series.recurred = false
			t.known[key] = series
		} else {
			delete(t.known, key)
			t.size -= len(key) + entryBytes
		}
	}
	t.lookups = 0
}

func (t *seriesTable) lookup(spelt []byte) (Series, error) {
	if t.lookups++; t.lookups > lookupsPerName*(len(t.known)+1024) {
		t.sweep()
	}
	if series, ok := t.known[string(spelt)]; ok {
		// A name that had to be escaped is not its own key, and is simply added again after each sweep.
		if !series.recurred && series.name == string(spelt) {
			series.recurred = true
			t.known[series.name] = series
		}
		return series, nil
	}
	if len(spelt) == 0 {
		return Series{}, Refuse(ReasonSeries, "the series has no name")
	}
	if len(spelt) > MaxNameBytes {
		return Series{}, Refuse(ReasonLimit, "the series name %s is longer than %d bytes", literal.Excerpt(spelt), MaxNameBytes)
	}
	key := string(spelt)
	name := key
	if !utf8.ValidString(name) {
		// Escapes keep binary keys apart, where replacement characters would merge them.
		name = strconv.Quote(name)
		name = name[1 : len(name)-1]
	}
	series := Series{name: name, counter: matches(t.counters, name)}
	if t.size += len(key) + entryBytes; t.size > maxTableBytes {
		clear(t.known)
		t.size = len(key) + entryBytes
	}
	t.known[key] = series
	return series, nil
}

// matches tries a name with its labels and without.
func matches(patterns *regexp.Regexp, name string) bool {
	if patterns == nil {
		return false
	}
	bare, _, labelled := strings.Cut(name, "{")
	return patterns.MatchString(bare) || labelled && patterns.MatchString(name)
}
