package forecast_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"tidecast/forecast"
)

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestHeapOfASeries(t *testing.T) {
	for _, c := range []struct{ readings, series, budget int }{{1, 5000, 1500}, {16, 1000, 4500}, {4500, 50, 24 << 10}} {
		engine, inputs := newEngine(t, nil), wave("", c.readings)
		copy(inputs, inMode(forecast.Absorb, inputs[:max(c.readings-32, 0)]))
		fill := func(name string) {
			for i := range inputs {
				inputs[i].Series = name
			}
			process(t, engine, inputs)
		}
		fill("first")
		before := liveHeap()
		for i := range c.series {
			fill(fmt.Sprint("building-7/meter-", i))
		}
		size := (liveHeap() - before) / float64(engine.Len()-1)
		if t.Logf("%d readings: %.0f bytes", c.readings, size); size > float64(c.budget) {
			t.Errorf("want at most %d", c.budget)
		}
		runtime.KeepAlive(inputs)
	}
}

// BenchmarkProcess times a reading, from the engine's input to its JSON.
func BenchmarkProcess(b *testing.B) {
	for _, c := range []struct {
		name   string
		series int
		change func(*forecast.Settings)
	}{
		{"one series", 1, nil},
		{"512 series", 512, nil},
		{"scores only", 1, func(s *forecast.Settings) { s.Every = 0 }},
		{"scores and names", 1, withPrototypes(b)},
		{"horizon 288", 1, func(s *forecast.Settings) { s.Horizon = 288 }},
		{"total", 1, func(s *forecast.Settings) { s.Total = true }},
		{"crossing", 1, func(s *forecast.Settings) { s.Above = new(12.0) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			stream := newStream(b, c.change)
			var (
				engine, out = forecast.NewEngine(stream, "readings/0"), new(forecast.Output)
				labels      = names("meter-", c.series)
				values      = wave("", 3000)
				batch       = make([]forecast.Input, stream.BatchSize())
				n           int
			)
			feed := func(mode forecast.Mode) {
				for i := range batch {
					in, minute := &batch[i], n/c.series
					in.Series, in.Value, in.Mode = labels[n%c.series], values[minute%len(values)].Value, mode
					in.Time = epoch.Add(time.Duration(minute) * time.Minute)
					n++
				}
				engine.Process(batch, out)
			}
			for n < 4200*c.series {
				feed(forecast.Absorb)
			}
			feed(forecast.Publish)
			b.ReportAllocs()
			for b.Loop() {
				feed(forecast.Publish)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(batch)), "ns/reading")
		})
	}
}
