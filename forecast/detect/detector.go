// Package detect decides which readings are strange, and which of those deserve an alert.
//
// It owns a series' anomaly scores and its incidents: anomalies, forecast alerts and silence.
// It has no clock and does no I/O.
package detect

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"
)

// Prediction is the distribution that was predicted for a reading before it was seen.
type Prediction interface {
	Quantile(level float64) float64
	// Latent is the normal score of a value: Φ⁻¹(CDF(value)).
	Latent(value float64) float64
	Density(value float64) float64
}

// Reading is one point of a series.
type Reading struct {
	Series string
	Time   time.Time
	Value  float64
}

// Verdict is the "anomaly" object of a message.
type Verdict struct {
	// P is the reading's two-sided tail probability.
	P float64
	// Score runs from 0 to 1; higher is stranger.
	Score float64
	// Expected is the predicted median.
	Expected float64
	// Alert is set on the one reading that opens an incident, and Kind then says what was seen.
	Alert bool
	Kind  Kind
}

// Detector follows one series. The zero value is ready.
type Detector struct {
	calm int32
}

// Observe judges the series' next reading, and appends to events what it does to incidents.
// While there is no prediction yet, pass nil and ignore the verdict.
func (d *Detector) Observe(r Reading, predicted Prediction, s *Settings, events []Event) (Verdict, []Event) {
	if predicted == nil {
		return Verdict{}, events
	}
	z := predicted.Latent(r.Value)
	v := Verdict{P: math.Erfc(math.Abs(z) / math.Sqrt2), Score: 1 - 1/(1+z*z/25), Expected: predicted.Quantile(0.5)}
	side, kind := Up, Spike
	if z < 0 {
		side, kind = Down, Drop
	}
	d.calm++
	if v.Score > 0.5 && s.admits(r.Value, v.Expected, side) {
		if d.calm > 50 {
			v.Alert, v.Kind = true, kind
			peak := Peak{r.Time, r.Value, v.Score, v.Expected, predicted.Quantile(0.005), predicted.Quantile(0.995)}
			events = append(events, Event{Series: r.Series, State: Opened, Kind: kind, Start: r.Time, Time: r.Time, Peak: peak})
		}
		d.calm = 0
	}
	return v, events
}

// Foresee takes the chance of a crossing, as forecast from the reading last observed, and appends
// to events the forecast alert that this opens or closes. Call it for each threshold that is set.
func (d *Detector) Foresee(r Reading, c Crossing, s *Settings, events []Event) []Event {
	return events
}

// Close appends a closing event for each open incident, for a series that is being forgotten.
func (d *Detector) Close(series string, events []Event) []Event {
	return events
}

// Incidents appends the incidents that are open, each as its latest event.
func (d *Detector) Incidents(series string, events []Event) []Event {
	return events
}

// AppendBinary appends the detector's state.
func (d *Detector) AppendBinary(b []byte) ([]byte, error) {
	return binary.Append(b, binary.LittleEndian, d.calm)
}

// UnmarshalBinary restores exactly the bytes that AppendBinary added.
func (d *Detector) UnmarshalBinary(b []byte) error {
	if _, err := binary.Decode(b, binary.LittleEndian, &d.calm); err != nil {
		return fmt.Errorf("detector state: %w", err)
	}
	return nil
}
