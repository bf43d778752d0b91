package ingest

import (
	"bytes"
	"slices"
)

// Name spells series names as part/part/field{label=value,…}.
type Name struct {
	stem   []byte
	parts  int
	labels []label
	suffix []byte // the labels, once spelt
	name   []byte
	// labelText holds copies of the labels, because the parsers' buffers do not last.
	labelText []byte
}

type label struct{ key, value []byte }

// Reset starts another name.
func (b *Name) Reset() {
	b.stem, b.parts = b.stem[:0], 0
	b.labels, b.labelText, b.suffix = b.labels[:0], b.labelText[:0], b.suffix[:0]
}

// AddPart adds to what stands before the field.
func (b *Name) AddPart(part []byte) {
	if b.parts++; b.parts > 1 {
		b.stem = append(b.stem, '/')
	}
	b.stem = append(b.stem, part...)
}

// AddLabel adds a label. Their order does not matter.
func (b *Name) AddLabel(key, value []byte) {
	if len(b.labelText) > MaxNameBytes {
		return // The name will be refused; sorting more labels would only delay that.
	}
	start := len(b.labelText)
	b.labelText = append(append(append(b.labelText, key...), '='), value...)
	text := b.labelText[start:]
	b.labels = append(b.labels, label{key: text[:len(key)], value: text[len(key)+1:]})
}

// spell gives the name for a field, which may be empty. The result lasts until the next call.
func (b *Name) spell(field []byte) []byte {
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
func (b *Name) spellLabels() {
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
