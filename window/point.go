package window

import "time"

// Point is what a series makes of its readings: a value to score and take in, or word that a
// reading was dropped.
type Point struct {
	// Time is the reading's own, or the start of its bucket.
	Time time.Time
	// Value is the reading's own, a counter's rate per second, or a bucket's aggregate.
	Value float64
	// Drop is Kept, or else the reason why the reading that Time and Value describe goes no further.
	Drop Drop
	// Notes are the policies that applied on the way. [Series.Place] adds to them.
	Notes Notes

	covariates []Covariate
}

// Drop is a reason why a reading gives no point.
type Drop uint8

// The reasons for dropping a reading.
const (
	Kept          Drop = iota
	DropMissing        // not a finite number, or the declared code for no reading
	DropLate           // older than the series' newest reading
	DropDuplicate      // a second copy of a reading on a grid
	DropClock          // a leap in time that the next reading did not confirm
	DropGlitch         // a counter that fell and came back
	DropClosed         // outside the active hours
	Drops              // one more than the last reason
)

// String is the reason as a metric's label.
func (d Drop) String() string {
	return [Drops]string{"kept", "missing", "late", "duplicate", "clock", "counter_glitch", "closed"}[d]
}

// Note is a policy that a kept reading went through.
type Note uint8

// The policies that are counted.
const (
	NoteJitter   Note = iota // moved to the nearest slot of the grid
	NoteGap                  // follows missing slots
	NoteRepeat               // shares the previous reading's time or slot
	NoteRegrid               // changed the step
	NoteClockSet             // follows a device clock that was set back
	NoteReset                // follows a counter's restart
	NoteRollover             // follows a counter's roll-over
	NoteKinds                // one more than the last note
)

// String is the note as a metric's label.
func (n Note) String() string {
	return [NoteKinds]string{"jitter", "gap", "repeat", "regrid", "clock_set", "counter_reset", "counter_rollover"}[n]
}

// Notes is a set of notes.
type Notes uint8

// Has reports whether the set holds note.
func (n Notes) Has(note Note) bool { return n&(1<<note) != 0 }

func (n *Notes) add(note Note) { *n |= 1 << note }
