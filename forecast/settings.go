package forecast

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"tidecast/forecast/detect"
	"tidecast/window"
)

// MaxQuantiles is the most levels that a stream may ask for.
const MaxQuantiles = 999

// Alerting holds the settings that say what raises an alert.
type Alerting = detect.Settings

// Settings are a stream's settings, and the flags of the commands that read files. Start from
// [Defaults].
type Settings struct {
	Model     string    `toml:"model" group:"Forecast" placeholder:"MODEL" help:"nggp (the default), dkt, cnp or the path of a model file."`
	Horizon   int       `toml:"horizon" group:"Forecast" placeholder:"STEPS" help:"Steps to forecast, at most 288 (default: 24)."`
	Quantiles []float64 `toml:"quantiles" group:"Forecast" placeholder:"LEVEL" help:"Quantile levels between 0 and 1 (default: 0.1,0.2,…,0.9)."`
	Every     int       `toml:"every" group:"Forecast" placeholder:"N" help:"Forecast on every Nth step (default: 1); 0 for anomaly scores alone."`
	// Modes is nil for the first and the last step, and empty for none.
	Modes []int    `toml:"modes" group:"Forecast" placeholder:"STEP" help:"Steps ahead at which to give the density's peaks (default: the first and the last)."`
	Total bool     `toml:"total" group:"Forecast" help:"Add quantiles of the sum over the horizon."`
	Above *float64 `toml:"above" group:"Forecast" placeholder:"VALUE" help:"Add the probability of rising above this within the horizon."`
	Below *float64 `toml:"below" group:"Forecast" placeholder:"VALUE" help:"Add the probability of falling below this within the horizon."`

	Include []string `toml:"include" group:"Series" sep:"none" placeholder:"PATTERN" help:"Take only series whose names match; * stands for any text. May be repeated."`
	Exclude []string `toml:"exclude" group:"Series" sep:"none" placeholder:"PATTERN" help:"Leave out series whose names match. May be repeated."`
	// MaxSeries caps the series of one engine; 0 for any number.
	MaxSeries int `toml:"max_series" kong:"-"`
	// EvictAfter is the event time without a reading after which a series is forgotten; 0 for never.
	EvictAfter time.Duration `toml:"evict_after" kong:"-"`

	Prototypes string `toml:"prototypes" group:"Alerts" placeholder:"FILE" help:"Name incidents after the examples in this file, which 'tidecast name' makes."`

	window.Options `embed:"" group:"Series"`
	Alerting       `embed:"" group:"Alerts"`
}

// Defaults returns the settings of a stream that states none.
func Defaults() Settings {
	return Settings{
		Model:      "nggp",
		Horizon:    24,
		Quantiles:  []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9},
		Every:      1,
		MaxSeries:  100_000,
		EvictAfter: 14 * 24 * time.Hour,
		Alerting:   detect.Defaults(),
	}
}

// Validate names each setting that is out of range, and what would be accepted.
func (s *Settings) Validate() error {
	var faults []error
	require := func(ok bool, key string, value any, want string) {
		if !ok {
			faults = append(faults, fmt.Errorf("%s is %v: want %s", key, value, want))
		}
	}
	require(s.Horizon >= 1 && s.Horizon <= window.MaxHorizon, "horizon", s.Horizon, fmt.Sprintf("1 to %d steps", window.MaxHorizon))
	require(len(s.Quantiles) >= 1 && len(s.Quantiles) <= MaxQuantiles, "the number of quantiles", len(s.Quantiles), fmt.Sprintf("1 to %d", MaxQuantiles))
	for _, level := range s.Quantiles {
		require(level > 0 && level < 1, "a level in quantiles", level, "a number between 0 and 1, such as 0.9")
	}
	for _, step := range s.Modes {
		require(step >= 1 && step <= s.Horizon, "a step in modes", step, fmt.Sprintf("1 to the horizon, %d", s.Horizon))
	}
	require(s.Every >= 0, "every", s.Every, "a number of steps, or 0 for anomaly scores alone")
	require(s.MaxSeries >= 0, "max_series", s.MaxSeries, "a number of series, or 0 for no cap")
	require(s.EvictAfter == 0 || s.EvictAfter >= time.Second, "evict_after", s.EvictAfter, `a duration such as "72h", or 0 for never`)
	if s.Above != nil {
		require(finite(*s.Above), "above", *s.Above, "a finite number")
	}
	if s.Below != nil {
		require(finite(*s.Below), "below", *s.Below, "a finite number")
	}
	_, err := s.Compile()
	return errors.Join(append(faults, err, s.Alerting.Validate())...)
}

// modeSteps lists the steps that get modes, in rising order.
func (s *Settings) modeSteps() []int {
	if s.Modes == nil {
		return sortedSet([]int{1, s.Horizon})
	}
	return sortedSet(s.Modes)
}

func sortedSet[T int | float64](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
