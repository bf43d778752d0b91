package ingest

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// nameBuilder spells series names as part/part/field{label=value,…}.
type nameBuilder struct {
	stem   []byte
	parts  int
	labels []label
	suffix []byte // the labels, once spelt
	name   []byte
	// labelText holds copies of the labels, because the parsers' buffers do not last.
	labelText []byte
}

type label struct{ key, value []byte }

func (b *nameBuilder) reset() {
	b.stem, b.parts = b.stem[:0], 0
	b.labels, b.labelText, b.suffix = b.labels[:0], b.labelText[:0], b.suffix[:0]
}

func (b *nameBuilder) addPart(part []byte) {
	if b.parts++; b.parts > 1 {
		b.stem = append(b.stem, '/')
	}
	b.stem = append(b.stem, part...)
}

func (b *nameBuilder) addLabel(key, value []byte) {
	if len(b.labelText) > MaxNameBytes {
		return // The name will be refused; sorting more labels would only delay that.
	}
	start := len(b.labelText)
	b.labelText = append(append(append(b.labelText, key...), '='), value...)
	text := b.labelText[start:]
	b.labels = append(b.labels, label{key: text[:len(key)], value: text[len(key)+1:]})
}

// spell gives the name for a field, which may be empty. The result lasts until the next call.
func (b *nameBuilder) spell(field []byte) []byte {
	if len(field) == 0 && len(b.labels) == 0 {
		return b.stem
	}
	if len(b.suffix) == 0 && len(b.labels) > 0 {
		b.spellLabels()
	}
	b.name = append(b.name[:0], b.stem...)
	if len(b.stem) > 0 && len(field) > 0 {
		b.name = append(b.name, '/')
	}
	b.name = append(append(b.name, field...), b.suffix...)
	return b.name
}

// spellLabels sorts them, so that their order never changes a series' identity.
func (b *nameBuilder) spellLabels() {
	slices.SortStableFunc(b.labels, func(x, y label) int { return bytes.Compare(x.key, y.key) })
	separator := byte('{')
	for _, l := range b.labels {
		b.suffix = appendEscaped(append(b.suffix, separator), l.key)
		b.suffix = appendEscaped(append(b.suffix, '='), l.value)
		separator = ','
	}
	b.suffix = append(b.suffix, '}')
}

// appendEscaped keeps one label from passing for two.
func appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		if c == ',' || c == '=' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return dst
}

// knownSeries is a name and whether the mapping's patterns make it a counter.
type knownSeries struct {
	name    string
	counter bool
	// recurred is set once the name has been looked up again, since it was added or last swept.
	recurred bool
}

// seriesTable interns names, so that a known series costs no allocation and no pattern match.
type seriesTable struct {
	counters *regexp.Regexp
	known    map[string]knownSeries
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

func (t *seriesTable) lookup(spelt []byte) (knownSeries, error) {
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
		return knownSeries{}, refuse(ReasonSeries, "the series has no name")
	}
	if len(spelt) > MaxNameBytes {
		return knownSeries{}, refuse(ReasonLimit, "the series name %s is longer than %d bytes", excerpt(spelt), MaxNameBytes)
	}
	key := string(spelt)
	name := key
	if !utf8.ValidString(name) {
		// Escapes keep binary keys apart, where replacement characters would merge them.
		name = strconv.Quote(name)
		name = name[1 : len(name)-1]
	}
	series := knownSeries{name: name, counter: matches(t.counters, name)}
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
