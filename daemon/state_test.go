package daemon

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidecast/daemon/internal/rig"
	"tidecast/window"
)

// damage flips a bit in the newest snapshot of a series.
func damage(k *rig.Kafka, series string) {
	for _, record := range slices.Backward(k.Read(k.Changelog())) {
		if bytes.HasSuffix(record.Key, []byte(series)) && record.Value != nil {
			record.Value[len(record.Value)/2] ^= 1
			k.Produce(&kgo.Record{Topic: record.Topic, Key: record.Key, Value: record.Value})
			return
		}
	}
}

func TestAStaleOwnersLateWriteChangesNothing(t *testing.T) {
	k, cfg := setUp(t, rig.NewFake, 1)
	readings := rig.Readings(1, 2, 90)
	runThrough(t, k, cfg, rig.Records(readings[:60])).stop()
	stale := k.Read(k.Changelog())
	runThrough(t, k, cfg, rig.Records(readings[60:120])).stop()
	for _, record := range stale {
		k.Produce(&kgo.Record{Topic: record.Topic, Key: record.Key, Value: record.Value})
	}
	k.Fake.Compact()
	runThrough(t, k, cfg, rig.Records(readings[120:]))
	audit(t, k, cfg, 0, readings)
}

func TestADamagedSnapshotCostsOneSeriesItsHistory(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	readings := rig.Readings(2, 2, 60)
	runThrough(t, k, cfg, rig.Records(readings[:60])).stop()
	damage(k, "meter-1")

	for _, want := range []float64{1, 0} {
		d := runThrough(t, k, cfg, nil)
		if n := d.metric("tidecast_damaged_snapshots_total"); n != want {
			t.Errorf("%v snapshots were reported as damaged; want %v", n, want)
		}
		d.stop()
	}
	runThrough(t, k, cfg, rig.Records(readings[60:]))
	warmUps := map[string]int{}
	previous := map[string]bool{}
	for _, record := range k.Read(k.Out()) {
		series, warming := string(record.Key), !bytes.Contains(record.Value, []byte(`"forecast"`))
		if warming && !previous[series] {
			warmUps[series]++
		}
		previous[series] = warming
	}
	if warmUps["meter-0"] != 1 || warmUps["meter-1"] != 2 {
		t.Errorf("the series warmed up %v times", warmUps)
	}
}

// midIncident is how many of one simulated series' readings end within its first jump.
const midIncident = 303

func TestAnIncidentIsClosedWhateverChangesInACrash(t *testing.T) {
	for name, change := range map[string]func(*instance){
		"model":    func(d *instance) { d.config.Streams[0].Model = "cnp" },
		"settings": func(d *instance) { d.config.Streams[0].Horizon, d.config.Streams[0].MinDeviation = 7, 1e6 },
		"patterns": func(d *instance) { d.config.Streams[0].Exclude = []string{"meter-*"} },
	} {
		t.Run(name, func(t *testing.T) {
			k, cfg := setUp(t, rig.New, 1)
			readings := rig.Readings(3, 1, 600)
			d := runThrough(t, k, cfg, rig.Records(readings[:midIncident]))
			d.crash()
			if _, open := incidents(t, k); len(open) != 1 {
				t.Fatalf("%d incidents are open before the change", len(open))
			}
			change(d)
			runThrough(t, k, cfg, rig.Records(readings[midIncident:]))
			if opened, open := incidents(t, k); len(open) > 0 {
				t.Errorf("of %d incidents, %d were never closed", len(opened), len(open))
			}
			warming := func(r *kgo.Record) bool { return bytes.Contains(r.Value, []byte(`"warming"`)) }
			if slices.ContainsFunc(k.Read(k.Out())[midIncident-1:], warming) {
				t.Error("the series warmed up again")
			}
		})
	}
}

func TestAnIncidentIsClosedThoughItsSnapshotIsDamaged(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	runThrough(t, k, cfg, rig.Records(rig.Readings(3, 1, midIncident))).stop()
	damage(k, "meter-0")
	runThrough(t, k, cfg, nil).stop()
	requireOneClosedIncident(t, k)
}

func TestAnAlertThatWasSavedButNotSentIsSentAfterACrash(t *testing.T) {
	k, cfg := setUp(t, rig.NewFake, 1)
	refusal := k.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: k.Out() + ".alerts", Err: kerr.TopicAuthorizationFailed, Count: -1})
	readings := rig.Readings(4, 1, midIncident)
	k.Produce(rig.Records(readings)...)
	d := start(t, cfg)
	d.logged.Await(t, "stalled")
	d.crash()
	refusal.Remove()
	runThrough(t, k, cfg, nil)
	if _, alerts := audit(t, k, cfg, 0, readings); !alerts.Sound() {
		t.Errorf("alerts: %v", alerts)
	}
}

func TestAPartitionsSilenceIsOneIncidentAcrossACrash(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	cfg.Streams[0].SilentAfter = time.Millisecond
	readings := rig.Readings(5, 2, 20)
	d := runThrough(t, k, cfg, rig.Records(readings[:30]))
	var opened map[string]bool
	rig.Eventually(t, "the silence", func() bool {
		_, opened = incidents(t, k)
		return len(opened) == 1
	})
	d.crash()
	cfg.Streams[0].SilentAfter = time.Hour
	runThrough(t, k, cfg, nil)
	if _, open := incidents(t, k); fmt.Sprint(open) != fmt.Sprint(opened) {
		t.Errorf("before the crash %v was open, and after it %v", opened, open)
	}
	k.Produce(rig.Records(readings[30:])...)
	k.AwaitCommit(k.In())
	if _, open := incidents(t, k); len(open) > 0 {
		t.Errorf("%v is open though records came", open)
	}
}

func TestAFloodOfOneOffSeriesLeavesTheSteadyOnesAndNoState(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	cfg.Streams[0].MaxSeries, cfg.State.SnapshotInterval = 50, time.Millisecond
	var flooded []window.Reading
	for i, reading := range rig.Readings(6, 5, 100) {
		flooded = append(flooded, reading)
		for j := 0; i >= 100 && j < 5; j++ {
			flooded = append(flooded, window.Reading{Series: fmt.Sprint("once-", i, "-", j), Time: reading.Time, Value: 1})
		}
	}
	d := start(t, cfg)
	for part := range slices.Chunk(flooded, 100) {
		k.Produce(rig.Records(part)...)
	}
	k.AwaitCommit(k.In())
	if evicted := d.metric("tidecast_evictions_total"); evicted < 1000 {
		t.Errorf("%v series were evicted", evicted)
	}
	d.stop()

	d = runThrough(t, k, cfg, nil)
	if restored := d.metric("tidecast_restored_series_total"); restored > 50 {
		t.Errorf("%v series were restored", restored)
	}
	for i := range 5 {
		if view, _ := d.group.all()[0].restoredEngine().Inspect(fmt.Sprint("meter-", i), 0); view.Points != 100 {
			t.Errorf("steady series %d has %d points", i, view.Points)
		}
	}
}
