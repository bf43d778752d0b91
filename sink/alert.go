package sink

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	"tidecast/forecast/detect"
)

type alertJSON struct {
	Series     string        `json:"series"`
	Incident   string        `json:"incident"`
	State      detect.State  `json:"state"`
	Type       string        `json:"type"`
	Kind       string        `json:"kind"`
	Time       string        `json:"time"`
	Start      string        `json:"start"`
	End        string        `json:"end,omitempty"`
	Summary    string        `json:"summary"`
	Name       string        `json:"name,omitempty"`
	Confidence *float64      `json:"confidence,omitempty"`
	Peak       *peakJSON     `json:"peak,omitempty"`
	Crossing   *crossingJSON `json:"crossing,omitempty"`
}

type peakJSON struct {
	Time     string  `json:"time"`
	Value    float64 `json:"value"`
	Score    float64 `json:"score"`
	Expected float64 `json:"expected"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

type crossingJSON struct {
	Threshold   float64 `json:"threshold"`
	Probability float64 `json:"probability"`
	Time        string  `json:"time"`
}

// AppendAlert appends an event as one message of the alerts topic, without a newline.
func AppendAlert(b []byte, e *detect.Event) []byte {
	stamp := func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
	message := alertJSON{
		Series: e.Series, Incident: e.ID(), State: e.State, Type: e.Kind.Type(), Kind: e.Kind.String(),
		Time: stamp(e.Time), Start: stamp(e.Start), Summary: e.Summary(),
	}
	if e.Name != "" {
		message.Name, message.Confidence = e.Name, new(bounded(e.Confidence))
	}
	if e.State == detect.Closed {
		message.End = message.Time
	}
	switch p, c := &e.Peak, &e.Crossing; message.Type {
	case detect.AnomalyType:
		message.Peak = &peakJSON{
			stamp(p.Time), bounded(p.Value), bounded(p.Score), bounded(p.Expected), bounded(p.Low), bounded(p.High),
		}
	case detect.ForecastType:
		message.Crossing = &crossingJSON{bounded(c.Threshold), bounded(c.Probability), stamp(c.At)}
	}
	text, err := json.Marshal(&message)
	if err != nil {
		panic(fmt.Sprintf("strings and finite numbers always encode: %v", err))
	}
	return append(b, text...)
}

// bounded keeps a band that overflowed within what JSON can hold.
func bounded(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return max(-math.MaxFloat64, min(x, math.MaxFloat64))
}
