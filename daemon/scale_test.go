package daemon

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"log/slog"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"tidecast/daemon/changelog"
	"tidecast/daemon/internal/rig"
	"tidecast/forecast"
	"tidecast/window"
)

// BenchmarkRestore times an instance from its start until it is ready, when it takes over from one
// that crashed, and measures the heap that it then holds. Run it on Apache Kafka: the embedded
// broker would hold its log in the same heap.
func BenchmarkRestore(b *testing.B) {
	rig.Patience = 20 * time.Minute
	for _, c := range []struct {
		name                      string
		series, history, replayed int
	}{
		// At a reading a minute and the default interval, a snapshot is 15 readings old on average.
		{"10k_full", 10_000, 5000, 15}, {"100k_full", 100_000, 5000, 15},
		{"100k_young", 100_000, 14, 2}, {"1M_young", 1_000_000, 14, 2},
	} {
		b.Run(c.name, func(b *testing.B) {
			if testing.Short() {
				c.series /= 10
			}
			k := rig.New(b)
			cfg := testConfig(k)
			cfg.Kafka.SessionTimeout, cfg.Streams[0].MaxSeries = time.Minute, 0
			snapshotBytes := leaveState(b, k, c.series, rig.Readings(1, 1, c.history+c.replayed), c.history)
			for b.Loop() {
				before, began := heap(), time.Now()
				ctx, cancel := context.WithCancel(b.Context())
				d, err := New(ctx, cfg, "test", slog.New(slog.DiscardHandler))
				rig.Must(b, err)
				i := &instance{Daemon: d, cancel: cancel, done: make(chan struct{})}
				cpu := func() float64 { return rig.Metric(b, d.URL(), "process_cpu_seconds_total") }
				go func() {
					defer close(i.done)
					i.err = d.Run(ctx)
				}()
				cpuBefore := cpu()
				rig.Eventually(b, "readiness", func() bool { return d.Ready() == nil })
				b.ReportMetric(time.Since(began).Seconds(), "restore-s")
				b.ReportMetric(cpu()-cpuBefore, "restore-cpu-s")
				began = time.Now()
				b.ReportMetric(rig.Metric(b, d.URL(), "tidecast_restored_series_total"), "series")
				b.ReportMetric(1000*time.Since(began).Seconds(), "scrape-ms")
				b.ReportMetric((heap()-before)/float64(c.series), "heap-B/series")
				b.ReportMetric(float64(snapshotBytes), "snapshot-B")
				i.crash()
			}
			_, _ = k.Admin.DeleteTopics(b.Context(), k.In(), k.Changelog()) // Only to free the disk.
		})
	}
}

func heap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// leaveState fills the topics as if many series had all had these readings, the first of them in a
// snapshot and the rest committed. To get there through the daemon would take hours, so one series'
// snapshot is copied under other names.
func leaveState(b *testing.B, k *rig.Kafka, series int, readings []window.Reading, saved int) (snapshotBytes int) {
	const partitions, template = 4, "meter-XXXXXXX"
	forecaster, err := forecast.NewStream(forecast.Defaults(), nil)
	rig.Must(b, err)
	engine := forecast.NewEngine(forecaster, "")
	for i, reading := range readings[:saved] {
		reading.Series = template
		engine.Process([]forecast.Input{{Reading: reading, Origin: forecast.Origin{Index: i}}}, new(forecast.Output))
	}
	state, origin, err := engine.Snapshot(nil, template)
	rig.Must(b, err)
	nameAt, checksumAt := bytes.Index(state, []byte(template)), len(state)-crc32.Size

	k.Create(k.In(), partitions)
	k.Create(k.Changelog(), partitions, "cleanup.policy", "compact")
	producer := k.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MaxBufferedBytes(64<<20))
	send := func(topic string, i int, key, value []byte) {
		producer.Produce(b.Context(), &kgo.Record{Topic: topic, Partition: int32(i % partitions), Key: slices.Clone(key), Value: slices.Clone(value)}, nil)
	}
	name := func(i int) string { return fmt.Sprintf("meter-%07d", i) }
	ledger := changelog.NewLedger(new(changelog.Contents), time.Hour, nil)
	for i := range series {
		copy(state[nameAt:], name(i))
		binary.LittleEndian.PutUint32(state[checksumAt:], crc32.Checksum(state[:checksumAt], crc32.MakeTable(crc32.Castagnoli)))
		ledger.Save(&changelog.Snapshot{Series: name(i), Origin: origin, State: state}, func(key, value []byte) { send(k.Changelog(), i, key, value) })
	}
	for _, reading := range readings[saved:] {
		for i := range series {
			reading.Series = name(i)
			record := rig.Records([]window.Reading{reading})[0]
			send(k.In(), i, record.Key, record.Value)
		}
	}
	rig.Must(b, producer.Flush(b.Context()))
	var committed kadm.Offsets
	for partition, end := range k.Ends(k.In()) {
		committed.AddOffset(k.In(), partition, end, -1)
	}
	rig.Eventually(b, "the commit", func() bool { return k.Admin.CommitAllOffsets(b.Context(), k.Name, committed) == nil })
	return len(state)
}
