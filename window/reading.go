package window

import "time"

// Reading is one observation of one series, as its producer sent it.
type Reading struct {
	Series string
	Time   time.Time
	// Repeat is how much later a wall clock showed Time again, if the reading may be of either pass.
	Repeat time.Duration
	Value  float64
	// Counter is set when the payload itself says that Value only ever accumulates.
	Counter bool
	// CounterStart is when a counter last began at zero, if the payload says. A change marks a reset.
	CounterStart time.Time
	// Covariates are the other measurements of the same record, in the order that the stream lists them.
	Covariates []Covariate
}

// Covariate is a measurement that may explain a series, such as the temperature beside a load.
type Covariate struct {
	// Value is NaN when the record lacks it.
	Value float64
	// Ahead holds the values expected one, two, … steps later, if the record carries a forecast.
	Ahead []float64
}
