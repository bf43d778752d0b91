package forecast

import (
	"tidecast/forecast/detect"
	"tidecast/window"
)

// Output is the result of one call to [Engine.Process]. Its zero value is ready, and reusing it
// saves allocations; all that it points to is valid until then.
type Output struct {
	// Messages and Events are in the order of the inputs that caused them.
	Messages []*Message
	Events   []detect.Event
	// Changed lists the series that changed for the first time since their last snapshot.
	Changed []Change
	// Evicted lists the series that were forgotten. One may be in Changed too, having come back.
	Evicted []Change
	// Failures are faults of the engine or the model, each confined to one series.
	Failures []Failure
	Tally

	chunks []*chunk
}

// Change names a series and a reading: in Output.Changed the first that no snapshot holds, and in
// Output.Evicted the series' last.
type Change struct {
	Series string
	Origin Origin
}

// Failure is an error that cost one series a score, a forecast or, at worst, its history.
type Failure struct {
	Series string
	Err    error
}

// Tally counts what became of the inputs. It leaves out those in [Recover] mode.
type Tally struct {
	// Dropped counts readings by reason, and Noted the policies that kept ones went through.
	Dropped [window.Drops]int
	Noted   [window.NoteKinds]int
	// Excluded readings failed the stream's patterns, and Refused ones were of a new series when the
	// engine was full.
	Excluded, Refused int
	Quality
}

// Quality sums how well readings were predicted.
type Quality struct {
	// InBand counts the Scored readings that fell within the central 80% band.
	Scored, InBand int
	// Loss and NaiveLoss sum the distance of each reading from the predicted median and from the
	// previous reading, in widths of that band.
	Loss, NaiveLoss float64
}

// Add adds another tally to this one.
func (t *Tally) Add(other *Tally) {
	for reason, n := range other.Dropped {
		t.Dropped[reason] += n
	}
	for note, n := range other.Noted {
		t.Noted[note] += n
	}
	t.Excluded += other.Excluded
	t.Refused += other.Refused
	t.Scored += other.Scored
	t.InBand += other.InBand
	t.Loss += other.Loss
	t.NaiveLoss += other.NaiveLoss
}

func (o *Output) reset() {
	*o = Output{
		Messages: o.Messages[:0], Events: o.Events[:0], Changed: o.Changed[:0], Evicted: o.Evicted[:0],
		Failures: o.Failures[:0], chunks: o.chunks[:0],
	}
}
