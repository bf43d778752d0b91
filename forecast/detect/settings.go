package detect

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// The sensitivities that a stream may choose from.
const (
	MinSensitivity     = 1
	DefaultSensitivity = 3
	MaxSensitivity     = 5
)

// Direction says on which side of its expected value a reading lies, or may lie to raise an alert.
type Direction string

// The directions.
const (
	Both Direction = "both"
	Up   Direction = "up"
	Down Direction = "down"
)

// Settings say what raises an alert. They never change a reading's p or score.
// Start from Defaults, and Validate before use.
type Settings struct {
	Sensitivity          int           `toml:"sensitivity" placeholder:"1-5" help:"How readily to alert, from 1 (fewest alerts) to 5 (most). 3 unless given."`
	Direction            Direction     `toml:"direction" placeholder:"SIDE" help:"Alert on departures up, down or both. Both unless given."`
	MinDeviation         float64       `toml:"min_deviation" placeholder:"VALUE" help:"Alert only this far from the expected value, in the units of the series."`
	MinRelativeDeviation float64       `toml:"min_relative_deviation" placeholder:"SHARE" help:"Alert only this far from the expected value, as a share of it, such as 0.2."`
	MinDuration          time.Duration `toml:"min_duration" placeholder:"DURATION" help:"Alert only once an anomaly has lasted this long."`

	// AlertAbove and AlertBelow raise a forecast alert when the series will cross them within the
	// horizon with a probability above AlertProbability.
	AlertAbove       *float64 `toml:"alert_above" placeholder:"VALUE" help:"Alert when the forecast is likely to rise above this."`
	AlertBelow       *float64 `toml:"alert_below" placeholder:"VALUE" help:"Alert when the forecast is likely to fall below this."`
	AlertProbability float64  `toml:"alert_probability" placeholder:"P" help:"How likely a crossing must be to alert. 0.8 unless given."`

	// SilentSteps is how many of its own steps a series may miss before it is silent; 0 for any number.
	SilentSteps int `toml:"silent_steps" kong:"-"`

	// CompareSensitivities makes verdicts tell what every sensitivity would do; see [Verdict.AlertsAt].
	CompareSensitivities bool `toml:"-" kong:"-"`
}

// Defaults returns the settings of a stream that states none.
func Defaults() Settings {
	return Settings{Sensitivity: DefaultSensitivity, Direction: Both, AlertProbability: 0.8}
}

// Validate names each setting that is out of range, and what would be accepted.
func (s *Settings) Validate() error {
	var faults []error
	check := func(ok bool, key string, found any, wanted string) {
		if !ok {
			faults = append(faults, fmt.Errorf("%s is %v; it must be %s", key, found, wanted))
		}
	}
	check(s.Sensitivity >= MinSensitivity && s.Sensitivity <= MaxSensitivity,
		"sensitivity", s.Sensitivity, "from 1 (fewest alerts) to 5 (most)")
	check(s.Direction == Both || s.Direction == Up || s.Direction == Down,
		"direction", fmt.Sprintf("%q", s.Direction), "both, up or down")
	check(finite(s.MinDeviation) && s.MinDeviation >= 0, "min_deviation", s.MinDeviation, "0 or more")
	check(finite(s.MinRelativeDeviation) && s.MinRelativeDeviation >= 0,
		"min_relative_deviation", s.MinRelativeDeviation, "0 or more, such as 0.2 for 20%")
	check(s.MinDuration >= 0, "min_duration", s.MinDuration, "0 or more")
	if s.AlertAbove != nil {
		check(finite(*s.AlertAbove), "alert_above", *s.AlertAbove, "a finite number")
	}
	if s.AlertBelow != nil {
		check(finite(*s.AlertBelow), "alert_below", *s.AlertBelow, "a finite number")
	}
	check(s.AlertProbability > 0 && s.AlertProbability < 1, "alert_probability", s.AlertProbability, "between 0 and 1")
	check(s.SilentSteps >= 0, "silent_steps", s.SilentSteps, "0 (off) or more")
	return errors.Join(faults...)
}

// admits says whether a departure from the expected value is of a side and size that may alert.
func (s *Settings) admits(value, expected float64, side Direction) bool {
	deviation := math.Abs(value - expected)
	return (s.Direction == Both || s.Direction == side) &&
		deviation >= s.MinDeviation && deviation >= s.MinRelativeDeviation*math.Abs(expected)
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
