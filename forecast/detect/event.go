package detect

import (
	"fmt"
	"hash/fnv"
	"strings"
	"time"
)

// Kind says what an alert saw.
type Kind uint8

// The kinds. Their numbers are stored, so new ones go last.
const (
	None Kind = iota
	Spike
	Drop
	LevelShift
	Drift
	Variance
	MissedPeak
	Stuck
	Valley
	WillExceed
	WillFallBelow
	Silence
	PartitionSilence
	kinds
)

var kindNames = [kinds]string{
	"", "spike", "drop", "level_shift", "drift", "variance", "missed_peak", "stuck", "valley",
	"will_exceed", "will_fall_below", "silence", "partition_silence",
}

// String is the kind's name in messages.
func (k Kind) String() string { return kindNames[k] }

// The families of kinds.
const (
	AnomalyType  = "anomaly"
	ForecastType = "forecast"
	SilenceType  = "silence"
)

// Type is the family of a kind: anomaly, forecast or silence. An incident's kind may be revised as
// it unfolds, but its type never is.
func (k Kind) Type() string {
	switch {
	case k >= Silence:
		return SilenceType
	case k >= WillExceed:
		return ForecastType
	default:
		return AnomalyType
	}
}

// State is the stage of an incident that an Event announces.
type State string

// An incident opens once, is updated when it gets markedly worse or changes kind, and closes once.
const (
	Opened  State = "opened"
	Updated State = "updated"
	Closed  State = "closed"
)

// Event is one message of the alerts topic.
type Event struct {
	Series string
	State  State
	Kind   Kind
	// Start is when the incident began, and Time when this event happened; both in event time.
	Start, Time time.Time
	// Step is the series' step, by which an event may trail the clock and still be news.
	Step time.Duration
	// Peak is the strangest reading so far. Only anomalies have one.
	Peak Peak
	// Crossing is what a forecast alert foresees.
	Crossing Crossing
	// Name is that of the examples that an anomaly resembles, or "unknown", and Confidence is its
	// probability. The engine sets them, and only in a stream with prototypes.
	Name       string
	Confidence float64
}

// Peak is a reading beside what was expected of it.
type Peak struct {
	Time                   time.Time
	Value, Score, Expected float64
	// Low and High bound the band that should have held the reading 99 times in 100.
	Low, High float64
}

// Crossing is the chance that a series passes a threshold within the horizon.
type Crossing struct {
	// Kind is WillExceed or WillFallBelow.
	Kind                   Kind
	Threshold, Probability float64
	// At is when the crossing is expected, if it happens.
	At time.Time
}

// ID names the incident. It is the same in all its events, in a replay and after a restart.
func (e *Event) ID() string {
	family := e.Kind
	if family < WillExceed {
		family = None
	}
	hash := fnv.New64a()
	_, _ = fmt.Fprintf(hash, "%d %d %d %s", family, e.Start.Unix(), e.Start.Nanosecond(), e.Series)
	return fmt.Sprintf("%016x", hash.Sum64())
}

// Summary says what happened in one line, for a person.
func (e *Event) Summary() string {
	switch p, c := &e.Peak, &e.Crossing; e.Kind {
	case Silence, PartitionSilence:
		return fmt.Sprintf("%s: no readings since %s", e.Series, e.Start.UTC().Format(time.RFC3339))
	case WillExceed, WillFallBelow:
		return fmt.Sprintf("%s: %s %.6g by about %s, with probability %.2f",
			e.Series, e.Kind.words(), c.Threshold, c.At.UTC().Format(time.RFC3339), c.Probability)
	case Stuck:
		return fmt.Sprintf("%s: stuck at %.6g", e.Series, p.Value)
	default:
		return fmt.Sprintf("%s: %s, %.6g where %.6g (%.6g to %.6g) was expected",
			e.Series, e.Kind.words(), p.Value, p.Expected, p.Low, p.High)
	}
}

func (k Kind) words() string { return strings.ReplaceAll(k.String(), "_", " ") }
