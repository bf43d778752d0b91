package rig

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"tidecast/window"
)

// Epoch is the time of the first simulated readings.
var Epoch = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// Readings simulates noisy cycles, a reading a minute, in time order. Each series has a large jump,
// five readings long, about every 400 steps.
func Readings(seed uint64, series, steps int) []window.Reading {
	random := rand.New(rand.NewPCG(seed, 0))
	names := make([]string, series)
	for i := range names {
		names[i] = fmt.Sprintf("meter-%d", i)
	}
	readings := make([]window.Reading, 0, series*steps)
	for step := range steps {
		for i, name := range names {
			value := 100 + 5*math.Sin(float64(step)/10+float64(i)) + random.NormFloat64()
			if step >= 300 && (step+100-i%100)%400 < 5 {
				value += 500
			}
			readings = append(readings, window.Reading{
				Series: name, Time: Epoch.Add(time.Duration(step) * time.Minute), Value: math.Round(100*value) / 100,
			})
		}
	}
	return readings
}

// Records writes readings in the plain format, keyed by series.
func Records(readings []window.Reading) []*kgo.Record {
	records := make([]*kgo.Record, len(readings))
	for i, r := range readings {
		records[i] = &kgo.Record{
			Key:   []byte(r.Series),
			Value: fmt.Appendf(nil, `{"series":%q,"time":%q,"value":%v}`, r.Series, r.Time.Format(time.RFC3339Nano), r.Value),
		}
	}
	return records
}
