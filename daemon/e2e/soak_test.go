//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"tidecast/daemon/internal/rig"
	"tidecast/window"
)

var soak = flag.Duration("soak", 0, "length of the soak test, which is skipped unless this is set")

// TestSoak keeps 200 series alive, each for 500 steps, beside 20 ids a step that are seen once. A
// second instance comes and goes. Memory and goroutines in the last third must match the middle one.
func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("set -soak")
	}
	const (
		alive, life, oneOffs = 200, 500, 20
		stepEvery            = 200 * time.Millisecond
		samples              = 30
	)
	k := rig.New(t)
	k.Create(k.In(), 4)
	config := writeConfig(t, k, "horizon = 4\nquantiles = [0.1, 0.5, 0.9]\nmax_series = 2000\nevict_after = \"2h\"\n[state]\nsnapshot_interval = \"1m\"")
	d := start(t, binary, config)
	random := rand.New(rand.NewPCG(1, 0))
	metrics := []string{"go_goroutines", "go_memstats_next_gc_bytes", "process_resident_memory_bytes", "process_open_fds", "tidecast_series{"}
	history := make([][]float64, len(metrics))

	step, ticker := 0, time.NewTicker(stepEvery)
	for sample := range samples {
		var visitor *process
		if sample%3 == 0 {
			visitor = start(t, binary, config)
		}
		for began := time.Now(); time.Since(began) < *soak/samples; step++ {
			readings := make([]window.Reading, alive+oneOffs)
			for j := range readings {
				name := fmt.Sprintf("meter-%d-%d", j, (step+j*life/alive)/life)
				if j >= alive {
					name = fmt.Sprintf("once-%d-%d", j, step)
				}
				readings[j] = window.Reading{Series: name, Time: rig.Epoch.Add(time.Duration(step) * time.Minute), Value: random.NormFloat64()}
			}
			k.Produce(rig.Records(readings)...)
			if visitor != nil && time.Since(began) > *soak/samples/4 {
				visitor.stop()
				visitor = nil
			}
			<-ticker.C
		}
		for i, name := range metrics {
			history[i] = append(history[i], d.metric(name))
		}
	}
	k.AwaitCommit(k.In())
	t.Logf("%d readings, %v evictions, %v rebalances", step*(alive+oneOffs), d.metric("tidecast_evictions_total"), d.metric("tidecast_rebalances_total"))
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for i, name := range metrics {
		first, middle, last := median(history[i][:samples/3]), median(history[i][samples/3:2*samples/3]), median(history[i][2*samples/3:])
		t.Logf("%s, median of each third: %.0f, %.0f, %.0f", name, first, middle, last)
		if last > 1.15*middle {
			t.Errorf("%s grows: %.0f", name, history[i])
		}
	}
}
