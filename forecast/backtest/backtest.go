// Package backtest measures an engine's forecasts against the readings that followed them, beside
// naive and seasonal naive forecasts from the same origins.
//
// It only listens to messages, so what it judges is exactly what the daemon would have published.
package backtest

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"tidecast/forecast"
	"tidecast/window"
)

const (
	// originsPerHorizon is how many forecasts Prepare lets overlap.
	originsPerHorizon = 24
	// MaxExamples is the most series that are kept for drawing.
	MaxExamples = 12
)

// Prepare adds to settings the levels that the measures need: the median and the 80% band, and
// the alerts of every sensitivity. For a long horizon it thins the origins, which would otherwise
// take memory in its square.
func Prepare(settings *forecast.Settings) {
	settings.Quantiles = append(slices.Clip(settings.Quantiles), 0.1, 0.5, 0.9)
	settings.CompareSensitivities = true
	settings.Every = max(settings.Every, (settings.Horizon+originsPerHorizon-1)/originsPerHorizon)
}

// Backtest follows the messages of one stream, whose settings went through [Prepare].
type Backtest struct {
	settings forecast.Settings
	model    string
	rules    *window.Rules
	levels   []float64
	// scores are the levels' normal scores, and low, median and high the places of 0.1, 0.5 and 0.9.
	scores            []float64
	low, median, high int
	series            map[string]*series
	quantiles         []float64
	spare             []*origin
	horizons          horizons
}

// series holds one series' forecasts that still await readings, and its sums so far.
type series struct {
	baselines
	open    []*origin
	origins int
	steps   []sums // by step ahead
	// below[method·levels + level] counts the readings under that quantile, ties as a half.
	below   []float64
	example *Example
}

// origin is a forecast, with what the baselines knew when it was made.
type origin struct {
	forecast.Forecast
	time                        time.Time
	value                       float64
	naiveSpread, seasonalSpread float64
	// next is the first step that no reading has been matched to.
	next int
	outcome
}

// sums add up the errors of each method over some number of points.
type sums struct {
	points  int
	methods [methodCount]struct{ pinball, absolute, inBand float64 }
}

// New starts a backtest.
func New(stream *forecast.Stream) *Backtest {
	b := &Backtest{settings: stream.Settings(), model: stream.Model().Name(), rules: stream.Rules(), series: map[string]*series{}}
	b.levels = slices.Compact(slices.Sorted(slices.Values(b.settings.Quantiles)))
	for _, level := range b.levels {
		b.scores = append(b.scores, distuv.UnitNormal.Quantile(level))
	}
	b.low, b.median, b.high = slices.Index(b.levels, 0.1), slices.Index(b.levels, 0.5), slices.Index(b.levels, 0.9)
	b.quantiles = make([]float64, len(b.levels))
	return b
}

// Add scores the earlier forecasts of a message's value, and then keeps its own forecast.
func (b *Backtest) Add(m *forecast.Message) {
	s := b.series[m.Series]
	if s == nil {
		s = &series{}
		if len(b.series) < MaxExamples {
			s.example = &Example{Series: m.Series}
		}
		b.series[m.Series] = s
	}
	s.observe(forecast.Point{Time: m.Time, Value: m.Value}, b.rules)
	s.open = slices.DeleteFunc(s.open, func(o *origin) bool {
		if b.match(s, o, m); o.next < b.settings.Horizon {
			return false
		}
		if o.steps == b.settings.Horizon {
			b.horizons.add(o, b.low, b.high)
		}
		b.spare = append(b.spare, o)
		return true
	})
	// The bound only matters in a burst of an irregular series' readings.
	if f := m.Forecast; f != nil && f.Step > 0 && m.Status == forecast.OK && len(s.open) < 2*originsPerHorizon {
		s.setStep(f.Step, &b.settings)
		s.open = append(s.open, b.newOrigin(s, m))
		s.origins++
	}
	if s.example != nil {
		s.example.add(m, b.settings.Horizon)
	}
}

func (b *Backtest) newOrigin(s *series, m *forecast.Message) *origin {
	if len(b.spare) == 0 {
		b.spare = append(b.spare, new(origin))
	}
	o := b.spare[len(b.spare)-1]
	b.spare = b.spare[:len(b.spare)-1]
	*o = origin{
		Forecast: copyPaths(o.Forecast, m.Forecast), time: m.Time, value: m.Value,
		naiveSpread: s.naive.rootMeanSquare(), seasonalSpread: s.seasonal.rootMeanSquare(),
	}
	return o
}

// copyPaths copies a forecast, but for its modes, into the memory of another.
func copyPaths(into forecast.Forecast, f *forecast.Forecast) forecast.Forecast {
	return forecast.Forecast{
		Start: f.Start, Step: f.Step, Levels: f.Levels, Labels: f.Labels,
		Times: append(into.Times[:0], f.Times...), Quantiles: append(into.Quantiles[:0], f.Quantiles...),
		Total: append(into.Total[:0], f.Total...), Crossings: append(into.Crossings[:0], f.Crossings...),
	}
}

// match scores a reading under the step nearest to it in time, unless an earlier reading was.
func (b *Backtest) match(s *series, o *origin, m *forecast.Message) {
	step := int(min(math.Round(b.rules.OpenSeconds(o.Start, m.Time)/o.Step), window.MaxHorizon))
	if step < o.next {
		return
	}
	o.next = step + 1
	horizon := b.settings.Horizon
	if step >= horizon {
		return
	}
	if s.steps == nil {
		s.steps, s.below = make([]sums, horizon), make([]float64, methodCount*len(b.levels))
	}
	s.steps[step].points++
	o.add(m.Value)

	for level := range b.quantiles {
		b.quantiles[level] = o.Quantiles[level*horizon+step]
	}
	b.score(s, step, byModel, m.Value)

	centre, spread := o.value, o.naiveSpread*math.Sqrt(float64(step+1))
	b.setNormal(centre, spread)
	b.score(s, step, byNaive, m.Value)

	if value, seasons := s.seasonsBack(o.time, b.rules.Zone()); seasons > 0 && !math.IsNaN(o.seasonalSpread) {
		centre, spread = value, o.seasonalSpread*math.Sqrt(float64(seasons))
	}
	b.setNormal(centre, spread)
	b.score(s, step, bySeasonal, m.Value)
}

// setNormal sets the quantiles of a baseline, which gets the same floor and ceiling as the model.
func (b *Backtest) setNormal(centre, spread float64) {
	floor, ceiling := b.rules.Bounds()
	for level, z := range b.scores {
		b.quantiles[level] = min(max(centre+spread*z, floor), ceiling)
	}
}

// score adds the errors of the quantiles at hand. Pinball loss is max(τ·e, (τ−1)·e) for the level τ
// and the error e, averaged over the levels.
func (b *Backtest) score(s *series, step, method int, truth float64) {
	below := s.below[method*len(b.levels):]
	var pinball float64
	for i, quantile := range b.quantiles {
		e := truth - quantile
		pinball += b.levels[i] * e
		if e < 0 {
			pinball -= e
			below[i]++
		} else if e == 0 {
			below[i] += 0.5
		}
	}
	sum := &s.steps[step].methods[method]
	sum.pinball += pinball / float64(len(b.levels))
	sum.absolute += math.Abs(truth - b.quantiles[b.median])
	if b.quantiles[b.low] <= truth && truth <= b.quantiles[b.high] {
		sum.inBand++
	}
}
