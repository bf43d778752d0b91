package backtest

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
)

// The methods that are compared.
const (
	byModel = iota
	byNaive
	bySeasonal
	methodCount
)

// Result is the outcome of a backtest. docs/backtest.md defines its measures.
type Result struct {
	Model   string `json:"model"`
	Horizon int    `json:"horizon"`
	Origins int    `json:"origins"`
	// Overall and Steps are means over the series, whose Pinball is in units of each one's scale.
	Overall     Scores          `json:"overall"`
	Steps       []StepScores    `json:"steps"`
	Series      []SeriesScores  `json:"series"`
	Calibration []Calibration   `json:"calibration"`
	Totals      *Totals         `json:"totals,omitempty"`
	Crossings   []Crossings     `json:"crossings,omitempty"`
	Alerts      *AlertResult    `json:"alerts,omitempty"`
	Named       []NamedIncident `json:"named_incidents,omitempty"`
	Examples    []*Example      `json:"-"`
}

// Scores compare the methods on the same points, each of them one step of one forecast.
type Scores struct {
	Points        int      `json:"points"`
	Model         Measures `json:"model"`
	Naive         Measures `json:"naive"`
	SeasonalNaive Measures `json:"seasonal_naive"`
}

// Methods lists the model's measures, then naive's, then seasonal naive's.
func (s *Scores) Methods() [methodCount]*Measures {
	return [...]*Measures{&s.Model, &s.Naive, &s.SeasonalNaive}
}

// Measures say how well one method did.
type Measures struct {
	Pinball Number `json:"pinball"`
	MASE    Number `json:"mase"`
	// Coverage is the share of readings within the 80% band.
	Coverage Number `json:"coverage"`
}

// Number is a measure. It is NaN, and null in JSON, where there is nothing to measure or to divide by.
type Number float64

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// Known reports whether n is finite.
func (n Number) Known() bool { return math.Abs(float64(n)) <= math.MaxFloat64 }

// StepScores are the scores at one step ahead.
type StepScores struct {
	Step int `json:"step"`
	Scores
}

// SeriesScores are the scores of one series. Its Pinball is in its own units.
type SeriesScores struct {
	Series string `json:"series"`
	// Scale is the mean absolute change from one reading to the next.
	Scale Number `json:"scale"`
	Scores
}

// Calibration is the share of readings that fell below each method's quantile at a level.
type Calibration struct {
	Level         float64 `json:"level"`
	Model         Number  `json:"model"`
	Naive         Number  `json:"naive"`
	SeasonalNaive Number  `json:"seasonal_naive"`
}

// Result sums up the messages so far.
func (b *Backtest) Result() *Result {
	r := &Result{Model: b.model, Horizon: b.settings.Horizon}
	var overall meanScores
	steps, below := make([]meanScores, r.Horizon), make([]mean, methodCount*len(b.levels))
	for _, name := range slices.Sorted(maps.Keys(b.series)) {
		s := b.series[name]
		scale := s.naive.absolute / s.naive.count
		var total sums
		for step := range s.steps {
			total.add(&s.steps[step])
			steps[step].add(s.steps[step].scores(scale, scale))
		}
		overall.add(total.scores(scale, scale))
		for i, count := range s.below {
			below[i].add(Number(count / float64(total.points)))
		}
		r.Origins += s.origins
		r.Series = append(r.Series, SeriesScores{name, Number(scale), total.scores(1, scale)})
		if s.example != nil && total.points > 0 {
			r.Examples = append(r.Examples, s.example)
		}
	}
	r.Overall = overall.scores()
	r.Totals, r.Crossings = b.horizons.result()
	for step := range steps {
		r.Steps = append(r.Steps, StepScores{step + 1, steps[step].scores()})
	}
	for i, level := range b.levels {
		share := func(method int) Number { return below[method*len(b.levels)+i].value() }
		r.Calibration = append(r.Calibration, Calibration{level, share(byModel), share(byNaive), share(bySeasonal)})
	}
	return r
}

func (s *sums) add(other *sums) {
	s.points += other.points
	for i, method := range other.methods {
		s.methods[i].pinball += method.pinball
		s.methods[i].absolute += method.absolute
		s.methods[i].inBand += method.inBand
	}
}

func (s *sums) scores(pinballUnit, scale float64) Scores {
	scores, n := Scores{Points: s.points}, float64(s.points)
	for i, measures := range scores.Methods() {
		sum := s.methods[i]
		*measures = Measures{Number(sum.pinball / n / pinballUnit), Number(sum.absolute / n / scale), Number(sum.inBand / n)}
	}
	return scores
}

// mean averages the numbers that are known.
type mean struct{ sum, count Number }

func (m *mean) add(n Number) {
	if n.Known() {
		m.sum += n
		m.count++
	}
}

func (m *mean) value() Number { return m.sum / m.count }

// meanScores averages over series.
type meanScores struct {
	points  int
	methods [methodCount]struct{ pinball, mase, coverage mean }
}

func (m *meanScores) add(s Scores) {
	m.points += s.Points
	for i, measures := range s.Methods() {
		m.methods[i].pinball.add(measures.Pinball)
		m.methods[i].mase.add(measures.MASE)
		m.methods[i].coverage.add(measures.Coverage)
	}
}

func (m *meanScores) scores() Scores {
	scores := Scores{Points: m.points}
	for i, measures := range scores.Methods() {
		means := &m.methods[i]
		*measures = Measures{means.pinball.value(), means.mase.value(), means.coverage.value()}
	}
	return scores
}
