package ingest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/valyala/fastjson"
)

// Limits on one record, or one row of a file. Input past them is refused with [ReasonLimit].
const (
	MaxRecordBytes = 16 << 20
	MaxNesting     = fastjson.MaxDepth
	MaxReadings    = 1 << 20
	MaxNameBytes   = 4096
)

// Record is a Kafka record, or a line of a JSON Lines file.
type Record struct {
	Key, Value []byte
	Headers    []Header
	// Time is the record's own timestamp, or zero if it has none.
	Time time.Time
}

// Header is one header of a record.
type Header struct {
	Key   string
	Value []byte
}

// header gives the last value under a key, or nil.
func (r *Record) header(key string) []byte {
	for _, header := range slices.Backward(r.Headers) {
		if header.Key == key {
			return header.Value
		}
	}
	return nil
}

// Reason says in one word why a record cannot be read. It suits a metric's label.
type Reason string

// The reasons for refusing a record.
const (
	ReasonMalformed Reason = "malformed"
	ReasonLimit     Reason = "over_limit"
	ReasonSeries    Reason = "bad_series"
	ReasonTime      Reason = "bad_time"
	ReasonValue     Reason = "bad_value"
	ReasonSchema    Reason = "bad_schema"
)

// Reasons lists every [Reason], so that their counters can exist from start-up.
func Reasons() []Reason {
	return []Reason{ReasonMalformed, ReasonLimit, ReasonSeries, ReasonTime, ReasonValue, ReasonSchema}
}

// RecordError reports a record that no retry will make readable.
type RecordError struct {
	Reason Reason
	Err    error
}

func (e *RecordError) Error() string { return e.Err.Error() }
func (e *RecordError) Unwrap() error { return e.Err }

// Refuse makes a [*RecordError].
func Refuse(reason Reason, format string, args ...any) error {
	return &RecordError{Reason: reason, Err: fmt.Errorf(format, args...)}
}

// ErrNoTime refuses a record that gives a reading no time at all.
var ErrNoTime = Refuse(ReasonTime, "no time in the payload, and no timestamp on the record; name the field that has the time")

var errTooManyReadings = Refuse(ReasonLimit, "more than %d readings in one record", MaxReadings)

// ErrRegistryUnavailable is wrapped by the error for a record whose schema cannot be fetched now.
// Nothing is wrong with the record: wait, and decode it again.
var ErrRegistryUnavailable = errors.New("schema registry unavailable")
