package window

// Calendar relates a history's slots to the local clock. Slots are counted from the newest one:
// 1 is the next, and -1 the one before.
type Calendar interface {
	// Step is the length of a slot in seconds.
	Step() float64
	// Period is a season that the user declared or that the step implies (12 months), in slots, or 0.
	Period() float64
	// Back says how many slots before slot the local clock showed the same time, the given number of
	// comparable days earlier, and for how many slots from there on (at least 1) the same lag holds.
	// The lag is 0 when days mean nothing to the series.
	Back(slot, days int) (lag, run int)
	// WeekPhase is the share of the local week, in [0, 1), that has passed at slot, or NaN when
	// weeks mean nothing to the series.
	WeekPhase(slot int) float64
}
