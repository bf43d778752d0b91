package window

import (
	"fmt"
	"math"
	"time"
	_ "time/tzdata" // Zones must resolve in a container that has no zone files.
)

// Options are a stream's settings about time and meaning. The zero value infers everything.
type Options struct {
	Step        time.Duration `toml:"step" placeholder:"DURATION" help:"Spacing of the readings, such as 1m. Inferred unless given."`
	Aggregate   string        `toml:"aggregate" placeholder:"HOW" help:"Put readings into buckets of one step: last, mean, sum, min or max."`
	Counter     bool          `toml:"counter" help:"Values only accumulate; forecast their rate per second."`
	CounterWrap float64       `toml:"counter_wrap" placeholder:"VALUE" help:"Value at which a counter rolls over to 0. Powers of two and ten are recognised unless given."`
	Timezone    string        `toml:"timezone" placeholder:"ZONE" help:"Zone of the local clock, such as Europe/Paris. UTC unless given."`
	Hours       string        `toml:"hours" placeholder:"HOURS" help:"Active hours on the local clock, such as 'Mon-Fri 09:30-16:00'."`
	Holidays    []string      `toml:"holidays" placeholder:"DATE" help:"Local dates unlike other days, such as 2026-12-25. With active hours they are closed."`
	Period      time.Duration `toml:"period" placeholder:"DURATION" help:"A season other than the day and the week, such as 7m. Found in the data unless given."`
	Floor       *float64      `toml:"floor" placeholder:"VALUE" help:"No forecast goes below this."`
	Ceiling     *float64      `toml:"ceiling" placeholder:"VALUE" help:"No forecast goes above this."`
	Missing     *float64      `toml:"missing" placeholder:"VALUE" help:"A code that means no reading, such as -200."`
}

// Rules are Options checked and made ready for use. They are safe to share between goroutines.
type Rules struct {
	options Options
	zone    *time.Location
}

// Compile checks the options. An error names the setting, its value and what would be accepted.
func (o Options) Compile() (*Rules, error) {
	zone, err := time.LoadLocation(o.Timezone)
	if err != nil {
		return nil, fmt.Errorf("timezone %q is unknown: want an IANA name such as Europe/Paris", o.Timezone)
	}
	return &Rules{options: o, zone: zone}, nil
}

// Zone is the zone of the local clock.
func (r *Rules) Zone() *time.Location { return r.zone }

// Bounds are the floor and the ceiling for forecasts, infinite where none is declared.
func (r *Rules) Bounds() (floor, ceiling float64) {
	floor, ceiling = math.Inf(-1), math.Inf(1)
	if r.options.Floor != nil {
		floor = *r.options.Floor
	}
	if r.options.Ceiling != nil {
		ceiling = *r.options.Ceiling
	}
	return floor, ceiling
}

// OpenSeconds is the active time between two instants, negative if to comes first.
func (r *Rules) OpenSeconds(from, to time.Time) float64 { return to.Sub(from).Seconds() }
