// Package detect decides which readings are strange, and which of those deserve an alert.
//
// It owns a series' anomaly scores and its incidents: anomalies, forecast alerts and silence.
// It has no clock and does no I/O.
//
// A reading passes through three stages. The scorer derives a few signals from it (its level, its
// error against the prediction, its roughness, …) and smooths each at a few time scales. Each such
// channel has a tail, which learns from the series' own past a fence that ordinary readings do not
// reach. The anomaly tracker turns readings beyond a fence into incidents; only it sees the Settings.
//
// The fields of unexported types are exported where encoding/binary stores them.
package detect

import "time"

// Prediction is the distribution that was predicted for a reading before it was seen.
type Prediction interface {
	// Latent is the normal score of a value, Φ⁻¹(CDF(value)), and Value is its inverse.
	Latent(value float64) float64
	Value(z float64) float64
}

// Reading is one point of a series.
type Reading struct {
	Series string
	// Time should be in the stream's time zone, whose clock the daily profile follows.
	Time  time.Time
	Value float64
	// Step is the series' usual distance between readings, or 0 while that is unknown.
	Step time.Duration
}

// Verdict is the "anomaly" object of a message.
type Verdict struct {
	// P is the reading's two-sided tail probability.
	P float64
	// Score runs from 0 to 1; higher is stranger, and 0.5 alerts at the default sensitivity.
	Score float64
	// Expected is the predicted median.
	Expected float64
	// Alert is set on the one reading that opens an incident, and Kind then says what was seen.
	Alert bool
	Kind  Kind

	// alerts has a bit for each sensitivity.
	alerts uint8
}

// AlertsAt says whether Alert would be set at another sensitivity. It needs Settings.CompareSensitivities.
func (v *Verdict) AlertsAt(sensitivity int) bool { return v.alerts&(1<<sensitivity) != 0 }

// Detector follows one series. The zero value is ready. It must not be copied once in use.
type Detector struct {
	clock clock
	// mature is nil until the first prediction, so that a series seen once costs little.
	mature *mature
	// rivals follow the series at each sensitivity, for a backtest. They are not stored.
	rivals *[MaxSensitivity + 1]anomaly
}

// clock is what a detector knows of its series from the first reading on.
type clock struct {
	Started  bool
	Newest   instant
	Step     time.Duration
	Schedule schedule
	// Silent is set while a silence incident is open, and Checked is when that was last confirmed.
	Silent  bool
	Checked instant
}

type mature struct {
	Scorer      scorer
	Calibration calibration
	Anomaly     anomaly
	Outlooks    [2]outlook
}

// Observe judges the series' next reading, and appends to events what it does to incidents.
// While there is no prediction yet, pass nil and ignore the verdict.
func (d *Detector) Observe(r Reading, predicted Prediction, s *Settings, events []Event) (Verdict, []Event) {
	steps, events := d.clock.advance(&r, events)
	if predicted == nil {
		return Verdict{}, events
	}
	var seen sighting
	verdict := d.score(&r, steps, predicted, &seen)
	if state := d.mature.Anomaly.follow(&r, predicted, &seen, s); state != "" {
		events = append(events, d.stamp(r.Series, state, d.mature.Anomaly.event()))
		if state == Opened {
			verdict.Alert, verdict.Kind = true, d.mature.Anomaly.Kind
		}
	}
	if s.CompareSensitivities {
		verdict.alerts = d.compare(&r, predicted, &seen, *s)
	}
	return verdict, d.dropUnwanted(r.Series, s, events)
}

func (d *Detector) compare(r *Reading, predicted Prediction, seen *sighting, s Settings) (alerts uint8) {
	if d.rivals == nil {
		d.rivals = new([MaxSensitivity + 1]anomaly)
	}
	for s.Sensitivity = MinSensitivity; s.Sensitivity <= MaxSensitivity; s.Sensitivity++ {
		if d.rivals[s.Sensitivity].follow(r, predicted, seen, &s) == Opened {
			alerts |= 1 << s.Sensitivity
		}
	}
	return alerts
}

// score does the part of Observe that no setting affects.
func (d *Detector) score(r *Reading, steps float64, predicted Prediction, seen *sighting) Verdict {
	if d.mature == nil {
		d.mature = new(mature)
	}
	expected, z := predicted.Value(0), clamp(predicted.Latent(r.Value), maxLatent)
	d.mature.Scorer.see(r, steps, expected, z, seen)
	return Verdict{P: d.mature.Calibration.p(z), Score: scoreOf(seen.strength), Expected: expected}
}

// advance moves the clock to a reading, which ends any silence, and says how many steps that took.
func (c *clock) advance(r *Reading, events []Event) (float64, []Event) {
	now, steps := instantOf(r.Time), 1.0
	if c.Silent {
		events = append(events, c.silence(r.Series, Closed, now))
		c.Silent = false
	}
	if !c.Started {
		c.Started, c.Newest = true, now
		c.Schedule.begin(now)
	}
	if r.Step > 0 {
		steps = max(1, now.since(c.Newest)/r.Step.Seconds())
	}
	c.Schedule.pass(c.Newest, now, steps)
	c.Newest, c.Step = now, r.Step
	return steps, events
}

// stamp completes an event that happens at the newest reading.
func (d *Detector) stamp(series string, state State, e Event) Event {
	e.Series, e.State, e.Time, e.Step = series, state, d.clock.Newest.time(), d.clock.Step
	return e
}

// Incidents appends the incidents that are open, each as an update.
func (d *Detector) Incidents(series string, events []Event) []Event {
	return d.report(series, Updated, events)
}

// Close appends a closing event for each open incident, for a series that is being forgotten.
func (d *Detector) Close(series string, events []Event) []Event {
	return d.report(series, Closed, events)
}

func (d *Detector) report(series string, state State, events []Event) []Event {
	if d.clock.Silent {
		events = append(events, d.clock.silence(series, state, d.clock.Checked))
	}
	if d.mature == nil {
		return events
	}
	if d.mature.Anomaly.Stage == open {
		events = append(events, d.stamp(series, state, d.mature.Anomaly.event()))
	}
	for i := range d.mature.Outlooks {
		if o := &d.mature.Outlooks[i]; o.Kind != None {
			events = append(events, d.stamp(series, state, o.event()))
		}
	}
	return events
}

// clamp keeps x within ±limit, and turns NaN into 0.
func clamp(x, limit float64) float64 {
	switch {
	case x > limit:
		return limit
	case x >= -limit:
		return x
	case x < -limit:
		return -limit
	default:
		return 0
	}
}
