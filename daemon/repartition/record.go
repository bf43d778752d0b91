// Package repartition owns the stage that gives order to input that is not keyed by series: a merge
// of the source's partitions by event time, the records of the keyed topic that it fills, and the
// removal of the duplicates that its crashes leave there.
package repartition

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"tidecast/window"
)

const version = 1

var errMalformed = errors.New("not a record that this release of tidecast writes to a keyed topic")

// Place is where in the source topic a reading lay.
type Place struct {
	Partition int
	Offset    int64
	Index     int
}

// Seen holds, for each source partition, the offset and index of the newest reading taken from it.
type Seen map[int][2]int64

// Admit reports whether a reading is new, and notes it. Every merger copies each source partition in
// order from a point that was already copied, so what is not after the newest is a duplicate.
func (s Seen) Admit(p Place) bool {
	newest, ok := s[p.Partition]
	if ok && (p.Offset < newest[0] || p.Offset == newest[0] && int64(p.Index) <= newest[1]) {
		return false
	}
	s[p.Partition] = [2]int64{p.Offset, int64(p.Index)}
	return true
}

// Append appends the value of a reading's record, whose key is the series. After a version byte it
// is all varints; docs/state.md lists them.
func Append(dst []byte, place Place, r *window.Reading) []byte {
	var counter int64
	if r.Counter {
		counter = 1
	}
	dst = appendInts(append(dst, version), int64(place.Partition), place.Offset, int64(place.Index),
		r.Time.Unix(), int64(r.Time.Nanosecond()), int64(r.Repeat), bits(r.Value),
		counter, r.CounterStart.Unix(), int64(r.CounterStart.Nanosecond()), int64(len(r.Covariates)))
	for _, covariate := range r.Covariates {
		dst = appendInts(dst, bits(covariate.Value), int64(len(covariate.Ahead)))
		for _, value := range covariate.Ahead {
			dst = appendInts(dst, bits(value))
		}
	}
	return dst
}

func bits(value float64) int64 { return int64(math.Float64bits(value)) }

func appendInts(dst []byte, values ...int64) []byte {
	for _, value := range values {
		dst = binary.AppendVarint(dst, value)
	}
	return dst
}

// Parse is the inverse of [Append].
func Parse(key, value []byte) (Place, window.Reading, error) {
	if len(value) == 0 || value[0] != version {
		return Place{}, window.Reading{}, errMalformed
	}
	in := varints{rest: value[1:]}
	place := Place{Partition: int(in.int()), Offset: in.int(), Index: int(in.int())}
	reading := window.Reading{Series: string(key), Time: in.time(), Repeat: time.Duration(in.int()), Value: in.float()}
	reading.Counter, reading.CounterStart = in.int() == 1, in.time()
	for range in.count() {
		covariate := window.Covariate{Value: in.float()}
		for range in.count() {
			covariate.Ahead = append(covariate.Ahead, in.float())
		}
		reading.Covariates = append(reading.Covariates, covariate)
	}
	if in.failed || len(in.rest) > 0 {
		return Place{}, window.Reading{}, errMalformed
	}
	return place, reading, nil
}

type varints struct {
	rest   []byte
	failed bool
}

func (v *varints) int() int64 {
	value, width := binary.Varint(v.rest)
	if width <= 0 {
		v.failed = true
		return 0
	}
	v.rest = v.rest[width:]
	return value
}

func (v *varints) float() float64  { return math.Float64frombits(uint64(v.int())) }
func (v *varints) time() time.Time { return time.Unix(v.int(), v.int()).UTC() }

func (v *varints) count() int64 {
	count := v.int()
	if count < 0 || count > int64(len(v.rest)) {
		v.failed = true
		return 0
	}
	return count
}
