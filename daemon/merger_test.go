package daemon

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidecast/daemon/internal/rig"
	"tidecast/window"
)

// scattered spreads readings without keys over partitions, most of them to the first.
func scattered(readings []window.Reading) (partitions [3][]*kgo.Record) {
	for i, record := range rig.Records(readings) {
		record.Key = nil
		p := max(i%7-4, 0)
		partitions[p] = append(partitions[p], record)
	}
	return partitions
}

func scatter(k *rig.Kafka, readings []window.Reading) {
	for p, records := range scattered(readings) {
		k.ProduceTo(p, records...)
	}
}

func TestUnkeyedInputIsNoticedAndTheSettingMendsIt(t *testing.T) {
	k, cfg := setUp(t, rig.New, 3)
	readings := rig.Readings(1, 4, 100)
	partitions := scattered(readings)
	k.ProduceTo(0, partitions[0]...)
	d := runThrough(t, k, cfg, nil)
	k.ProduceTo(1, partitions[1]...)
	k.ProduceTo(2, partitions[2]...)
	d.awaitFailure("not keyed by series", "repartition = true")

	cfg.Streams[0].Repartition, cfg.Streams[0].Output = new(true), k.Out()+"2"
	start(t, cfg)
	k.AwaitCommit(k.In(), cfg.Topics(&cfg.Streams[0]).Input)
	audit(t, k, cfg, 0, readings)
}

func TestAStrayRecordIsReportedAndStopsNothing(t *testing.T) {
	k, cfg := setUp(t, rig.New, 2)
	records := rig.Records(rig.Readings(2, 1, 40))
	k.ProduceTo(0, records[:39]...)
	d := runThrough(t, k, cfg, nil)
	k.ProduceTo(1, records[39])
	d.logged.Await(t, "repartition = true")
	k.AwaitCommit(k.In())
	d.stop()
}

func TestABacklogReadUnevenlyIsMergedByTime(t *testing.T) {
	k, cfg := setUp(t, rig.NewFake, 3)
	cfg.Streams[0].Repartition, cfg.Streams[0].Every = new(true), 50
	readings := rig.Readings(3, 40, 600)
	scatter(k, readings)
	slow := k.Fake.Fault(kfake.Fault{
		Keys: []kmsg.Key{kmsg.Fetch}, Topic: k.In(), Partitions: []int32{2}, Err: kerr.NotLeaderForPartition, Count: 5,
	})
	start(t, cfg)
	k.AwaitCommit(k.In(), cfg.Topics(&cfg.Streams[0]).Input)
	if slow.Hits() != 5 {
		t.Errorf("the slow partition failed %d times", slow.Hits())
	}
	audit(t, k, cfg, 0, readings)
}

func TestWhatAMergerRepeatsIsDropped(t *testing.T) {
	k, cfg := setUp(t, rig.New, 3)
	cfg.Streams[0].Repartition = new(true)
	keyed := cfg.Topics(&cfg.Streams[0]).Input
	readings := rig.Readings(4, 4, 150)
	scatter(k, readings[:400])
	d := start(t, cfg)
	k.AwaitCommit(k.In(), keyed)
	d.stop()

	// As if the merger had died before its first commit.
	var rewound kadm.Offsets
	for partition := range int32(3) {
		rewound.AddOffset(k.In(), partition, 0, -1)
	}
	rig.Eventually(t, "the rewind", func() bool { return k.Admin.CommitAllOffsets(t.Context(), k.Name, rewound) == nil })
	scatter(k, readings[400:])
	d = start(t, cfg)
	k.AwaitCommit(k.In(), keyed)
	audit(t, k, cfg, 0, readings)
	if n := d.metric("tidecast_dropped_total"); n > 0 {
		t.Errorf("%v repeated readings reached the engine", n)
	}
}

func TestARepartitionedSourceMayGrow(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	cfg.Streams[0].Repartition = new(true)
	readings := rig.Readings(5, 2, 20)
	runThrough(t, k, cfg, rig.Records(readings[:20]))
	_, err := k.Admin.CreatePartitions(t.Context(), 1, k.In())
	rig.Must(t, err)
	rig.Eventually(t, "the new partition", func() bool { return len(k.Ends(k.In())) == 2 })
	k.ProduceTo(1, rig.Records(readings[20:])...)
	k.AwaitCommit(k.In(), cfg.Topics(&cfg.Streams[0]).Input)
	audit(t, k, cfg, 0, readings)
}
