package ingest

import (
	"context"
	"encoding/json"
	"math"
	"strconv"
	"time"

	"tidecast/ingest/literal"
	"tidecast/window"
)

// Encoder writes readings as the plain JSON that needs no mapping. Covariates keep the names that
// they have in a mapping, so that [Mapping.Plain] reads them back.
type Encoder struct {
	covariates []covariateKeys
	// The last series, and its name in JSON.
	series string
	quoted []byte
}

type covariateKeys struct {
	now   []byte
	ahead [][]byte
}

// NewEncoder prepares for readings that were decoded under m.
func NewEncoder(m Mapping) *Encoder {
	e := &Encoder{quoted: quote("")}
	key := func(name string) []byte { return append(append([]byte{','}, quote(name)...), ':') }
	for _, name := range m.Covariates {
		keys := covariateKeys{now: key(name)}
		for _, name := range m.Ahead[name] {
			keys.ahead = append(keys.ahead, key(name))
		}
		e.covariates = append(e.covariates, keys)
	}
	return e
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return quoted
}

// Append appends a reading to dst.
func (e *Encoder) Append(dst []byte, r *window.Reading) []byte {
	if r.Series != e.series {
		e.series, e.quoted = r.Series, quote(r.Series)
	}
	dst = append(append(dst, `{"series":`...), e.quoted...)
	dst = r.Time.UTC().AppendFormat(append(dst, `,"time":"`...), time.RFC3339Nano)
	dst = appendNumber(append(dst, `","value":`...), r.Value)
	for i, covariate := range r.Covariates[:min(len(r.Covariates), len(e.covariates))] {
		keys, ahead := e.covariates[i], covariate.Ahead
		dst = appendNumber(append(dst, keys.now...), covariate.Value)
		// Each key takes one future value, and the last takes all that are left.
		for k, key := range keys.ahead[:min(len(keys.ahead), len(ahead))] {
			if dst = append(dst, key...); k < len(keys.ahead)-1 {
				dst = appendNumber(dst, ahead[k])
			} else {
				dst = appendNumbers(dst, ahead[k:])
			}
		}
	}
	return append(dst, '}')
}

func appendNumber(dst []byte, value float64) []byte {
	if math.IsNaN(literal.FiniteOrNaN(value)) {
		return append(dst, "null"...)
	}
	return strconv.AppendFloat(dst, value, 'g', -1, 64)
}

func appendNumbers(dst []byte, values []float64) []byte {
	separator := byte('[')
	for _, value := range values {
		dst, separator = appendNumber(append(dst, separator), value), ','
	}
	return append(dst, ']')
}

// Plain gives the mapping for what an [Encoder] makes of m's readings.
func (m Mapping) Plain() Mapping {
	return Mapping{Covariates: m.Covariates, Ahead: m.Ahead, Counters: m.withPreset().Counters}
}

// ReadsPlain reports whether m makes of an [Encoder]'s records the readings that went into them.
func (m Mapping) ReadsPlain() bool {
	decoder, err := NewDecoder(m, nil, nil)
	if err != nil {
		return false
	}
	probe := window.Reading{Series: "probe", Time: time.Unix(1e9, 0), Value: 1}
	got, _ := decoder.Decode(context.Background(), nil, Record{Key: []byte(probe.Series), Value: NewEncoder(m).Append(nil, &probe)})
	return len(got) == 1 && got[0].Series == probe.Series && got[0].Time.Equal(probe.Time)
}
