//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"tidecast/daemon/internal/rig"
)

func cpuTime(state *os.ProcessState) time.Duration { return state.UserTime() + state.SystemTime() }

// BenchmarkRun sets the CPU time of the daemon, from its start to its exit, against that of replay
// on the same readings. The exit includes a snapshot of every series.
func BenchmarkRun(b *testing.B) {
	rig.Patience = 20 * time.Minute
	for _, shape := range []struct {
		name                      string
		series, steps, partitions int
	}{{"meters", 200, 2500, 4}, {"one_hot_series", 1, 500_000, 1}, {"many_slow_series", 100_000, 20, 4}} {
		b.Run(shape.name, func(b *testing.B) {
			if testing.Short() && shape.series > shape.steps {
				shape.series /= 10
			} else if testing.Short() {
				shape.steps /= 10
			}
			readings := rig.Readings(1, shape.series, shape.steps)
			file := writeCSV(b, readings)
			var replayTime, runTime time.Duration
			for b.Loop() {
				k := rig.New(b)
				k.Create(k.In(), shape.partitions)
				config := writeConfig(b, k, "")
				replay := exec.CommandContext(b.Context(), binary, "replay", file)
				rig.Must(b, replay.Run())
				replayTime += cpuTime(replay.ProcessState)

				for part := range slices.Chunk(readings, 50_000) {
					k.Produce(rig.Records(part)...)
				}
				d := start(b, binary, config)
				rig.Eventually(b, "all messages", func() bool { time.Sleep(time.Second); return k.Lag(k.In()) == 0 })
				runTime += cpuTime(d.stop())
				_, _ = k.Admin.DeleteTopics(b.Context(), k.In(), k.Out(), k.Changelog()) // Only to free the disk.
			}
			total := float64(b.N * len(readings))
			b.ReportMetric(1e6*replayTime.Seconds()/total, "replay-µs/reading")
			b.ReportMetric(1e6*runTime.Seconds()/total, "run-µs/reading")
			b.ReportMetric(100*replayTime.Seconds()/runTime.Seconds(), "%-of-replay's-rate")
		})
	}
}

// BenchmarkLatency times each reading from its produce to its message's arrival at a consumer. It
// first finds the rate at which this machine gets a backlog to the consumer, and then offers half.
func BenchmarkLatency(b *testing.B) {
	const series, backlog, seconds = 200, 1000 * 200, 10
	for b.Loop() {
		k := rig.New(b)
		k.Create(k.In(), 4)
		d := start(b, binary, writeConfig(b, k, ""))
		d.awaitReady()

		// A series' messages come in the order of its readings, so a queue of times matches them up.
		var mu sync.Mutex
		sent, delays := map[string][]time.Time{}, []time.Duration(nil)
		k.Follow(k.Out(), func(record *kgo.Record) {
			mu.Lock()
			defer mu.Unlock()
			queue := sent[string(record.Key)]
			delays, sent[string(record.Key)] = append(delays, time.Since(queue[0])), queue[1:]
		})
		producer := k.Client(kgo.DefaultProduceTopic(k.In()), kgo.ProducerBatchCompression(kgo.NoCompression()))
		offer := func(records []*kgo.Record, rate float64) time.Duration {
			began := time.Now()
			for i, record := range records {
				if wait := time.Until(began.Add(time.Duration(float64(i) / rate * 1e9))); wait > 0 {
					time.Sleep(max(wait, time.Millisecond))
				}
				mu.Lock()
				sent[string(record.Key)] = append(sent[string(record.Key)], time.Now())
				mu.Unlock()
				producer.Produce(b.Context(), record, nil)
			}
			rig.Eventually(b, "all messages", func() bool {
				mu.Lock()
				defer mu.Unlock()
				return len(delays) == len(records)
			})
			return time.Since(began)
		}
		readings := rig.Readings(1, series, 10_000)
		rate := backlog / offer(rig.Records(readings[:backlog]), 1e9).Seconds() / 2
		delays = delays[:0]
		offer(rig.Records(readings[backlog:min(backlog+int(seconds*rate), len(readings))]), rate)
		slices.Sort(delays)
		b.ReportMetric(rate, "offered/s")
		b.ReportMetric(1e3*delays[len(delays)/2].Seconds(), "p50-ms")
		b.ReportMetric(1e3*delays[len(delays)*99/100].Seconds(), "p99-ms")
		d.stop()
	}
}

// BenchmarkIdle measures a daemon that holds 1,000 series in 4 partitions and receives nothing.
func BenchmarkIdle(b *testing.B) {
	const spell, cpu = 10 * time.Second, "process_cpu_seconds_total"
	k := rig.New(b)
	k.Create(k.In(), 4)
	k.Produce(rig.Records(rig.Readings(1, 1000, 20))...)
	d := start(b, binary, writeConfig(b, k, ""))
	k.AwaitCommit(k.In())
	before := d.metric(cpu)
	for b.Loop() {
		time.Sleep(spell)
	}
	b.ReportMetric(100*(d.metric(cpu)-before)/b.Elapsed().Seconds(), "%-of-a-core")
}
