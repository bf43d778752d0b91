package window

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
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
	Holidays    Dates         `toml:"holidays" placeholder:"DATE" help:"Local dates unlike other days, such as 2026-12-25. With active hours they are closed."`
	Period      time.Duration `toml:"period" placeholder:"DURATION" help:"A season other than the day and the week, such as 7m. Found in the data unless given."`
	Floor       *float64      `toml:"floor" placeholder:"VALUE" help:"No forecast goes below this."`
	Ceiling     *float64      `toml:"ceiling" placeholder:"VALUE" help:"No forecast goes above this."`
	Missing     *float64      `toml:"missing" placeholder:"VALUE" help:"A code that means no reading, such as -200."`
}

// Rules are Options checked and made ready for use. They are safe to share between goroutines.
type Rules struct {
	options  Options
	missing  float64 // NaN, which equals nothing, if no code is declared
	location *time.Location
	zone     zone
	holidays holidays
	hours    schedule  // when readings are accepted; nil for always
	open     *openTime // the axis that slots are laid along; nil for plain time
}

// Compile checks the options. An error names the setting, its value and what would be accepted.
func (o Options) Compile() (*Rules, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	location, err := time.LoadLocation(o.Timezone)
	if err != nil || location == time.Local { // The host's zone would make output differ between hosts.
		return nil, fmt.Errorf("timezone %q is unknown: want an IANA name such as Europe/Paris", o.Timezone)
	}
	r := &Rules{options: o, missing: orElse(o.Missing, math.NaN()), location: location, zone: newZone(location)}
	if r.holidays, err = parseHolidays(o.Holidays); err != nil {
		return nil, err
	}
	if o.Hours != "" {
		if r.hours, err = parseSchedule(o.Hours); err != nil {
			return nil, fmt.Errorf("hours %q: %w", o.Hours, err)
		}
		r.open = newOpenTime(r.hours.inWholeSteps(o.Step.Seconds()), &r.zone, &r.holidays)
	}
	return r, nil
}

func (o Options) check() error {
	floor, ceiling := o.bounds()
	switch {
	case o.Step != 0 && o.Step < time.Microsecond:
		return fmt.Errorf("step %v is too short: want a duration with a unit, from 1us up, such as \"1m\"", o.Step)
	case o.Aggregate != "" && !slices.Contains(aggregates, o.Aggregate):
		return fmt.Errorf("aggregate %q is unknown: want last, mean, sum, min or max", o.Aggregate)
	case o.Aggregate != "" && o.Step == 0:
		return errors.New(`aggregate needs a step, the length of a bucket, such as "1m"`)
	case o.Period != 0 && o.Period < 2*cmp.Or(o.Step, time.Microsecond):
		return fmt.Errorf("period %v is too short: want at least two steps", o.Period)
	case o.Hours != "" && o.Step.Seconds() > day:
		return fmt.Errorf("hours cannot apply to a step of %v: want a step of at most 24h", o.Step)
	case o.CounterWrap < 0 || !finite(o.CounterWrap):
		return fmt.Errorf("counter_wrap %v is invalid: want a positive number, such as 4294967296", o.CounterWrap)
	case !(floor < ceiling):
		return fmt.Errorf("floor %v and ceiling %v leave no room: want numbers, with the floor lower", floor, ceiling)
	}
	return nil
}

func (o Options) bounds() (floor, ceiling float64) {
	return orElse(o.Floor, math.Inf(-1)), orElse(o.Ceiling, math.Inf(1))
}

func orElse(value *float64, fallback float64) float64 {
	if value == nil {
		return fallback
	}
	return *value
}

// Zone is the zone of the local clock.
func (r *Rules) Zone() *time.Location { return r.location }

// Bounds are the floor and the ceiling for forecasts, infinite where none is declared.
func (r *Rules) Bounds() (floor, ceiling float64) { return r.options.bounds() }

// present reports whether a value is a measurement.
func (r *Rules) present(value float64) bool { return finite(value) && value != r.missing }

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
