package daemon

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"tidecast/daemon/config"
	"tidecast/daemon/internal/rig"
)

func TestAMissingTopicIsWaitedFor(t *testing.T) {
	k, cfg := setUp(t, rig.New, 0)
	d := start(t, cfg)
	d.logged.Await(t, "does not exist")
	if body := rig.Get(t, d.URL()+"/readyz"); !strings.Contains(body, "not ready") {
		t.Errorf("/readyz says %q", body)
	}
	k.Create(k.In(), 2)
	readings := rig.Readings(1, 2, 10)
	k.Produce(rig.Records(readings)...)
	k.AwaitCommit(k.In())
	audit(t, k, cfg, 0, readings)
}

func TestRecordsDeletedUnreadAreReported(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	readings := rig.Readings(2, 1, 60)
	runThrough(t, k, cfg, rig.Records(readings[:20])).stop()
	k.Produce(rig.Records(readings[20:])...)
	var cut kadm.Offsets
	cut.AddOffset(k.In(), 0, 35, -1)
	_, err := k.Admin.DeleteRecords(t.Context(), cut)
	rig.Must(t, err)

	d := runThrough(t, k, cfg, nil)
	d.logged.Await(t, "deleted before they could be used")
	if n := d.metric(`tidecast_dropped_total{reason="expired"`); n != 15 {
		t.Errorf("%v records were counted as expired; want 15", n)
	}
	audit(t, k, cfg, 0, append(readings[:20:20], readings[35:]...))
}

// runThrough starts a daemon, and returns when it has committed the records.
func runThrough(t *testing.T, k *rig.Kafka, cfg *config.Config, records []*kgo.Record) *instance {
	t.Helper()
	k.Produce(records...)
	d := start(t, cfg)
	k.AwaitCommit(k.In())
	d.awaitReady()
	return d
}

func TestAChangedInputStopsTheStream(t *testing.T) {
	changes := map[string]func(*testing.T, *rig.Kafka){
		"deleted and created again": func(t *testing.T, k *rig.Kafka) {
			_, err := k.Admin.DeleteTopic(t.Context(), k.In())
			rig.Must(t, err)
			k.Create(k.In(), 2)
			// The new log is longer than the old, so offsets alone would not tell.
			k.ProduceWith(k.Client(), rig.Records(rig.Readings(3, 8, 20))...)
		},
		"series have moved": func(t *testing.T, k *rig.Kafka) {
			_, err := k.Admin.CreatePartitions(t.Context(), 1, k.In())
			rig.Must(t, err)
		},
	}
	for says, change := range changes {
		t.Run(says, func(t *testing.T) {
			k, cfg := setUp(t, rig.New, 2)
			d := runThrough(t, k, cfg, rig.Records(rig.Readings(3, 8, 5)))
			change(t, k)
			d.awaitFailure(says, "kafka.group")
			start(t, cfg).awaitFailure(says, "kafka.group")
		})
	}
}

func TestAnOffsetBeyondTheEndStopsTheStream(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	k.Produce(rig.Records(rig.Readings(4, 1, 5))...)
	var ahead kadm.Offsets
	ahead.AddOffset(k.In(), 0, 1000, -1)
	rig.Eventually(t, "the commit", func() bool { return k.Admin.CommitAllOffsets(t.Context(), k.Name, ahead) == nil })
	start(t, cfg).awaitFailure("offset 1000 is out of range")
}

func TestAnOversizedMessageStallsUntilTheLimitIsRaised(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	k.Create(k.Out(), 1, "max.message.bytes", "100")
	readings := rig.Readings(5, 2, 50)
	k.Produce(rig.Records(readings)...)
	d := start(t, cfg)
	d.logged.Await(t, "over the topic's max.message.bytes")
	if lag := k.Lag(k.In()); lag != 100 || d.Ready() == nil {
		t.Errorf("the lag is %d and the daemon's readiness %v, with nothing published", lag, d.Ready())
	}
	k.Set(k.Out(), "max.message.bytes", "3000") // Enough for a message, though not for the batch.
	k.AwaitCommit(k.In())
	d.awaitReady()
	audit(t, k, cfg, 0, readings)
}

func TestARefusedWriteHoldsBackTheOffsetAndTheReading(t *testing.T) {
	for _, topic := range []func(*rig.Kafka) string{(*rig.Kafka).Out, (*rig.Kafka).Changelog} {
		t.Run("", func(t *testing.T) {
			k, cfg := setUp(t, rig.NewFake, 1)
			d := runThrough(t, k, cfg, nil)
			refusal := k.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: topic(k), Err: kerr.TopicAuthorizationFailed, Count: -1})
			readings := rig.Readings(6, 20, 700)
			k.Produce(rig.Records(readings)...)
			d.logged.Await(t, "ACLs")
			if read := d.metric("tidecast_readings_total"); k.Lag(k.In()) == 0 || int(read) == len(readings) {
				t.Errorf("the daemon read %v readings and has a lag of %d while it cannot write", read, k.Lag(k.In()))
			}
			d.crash()
			refusal.Remove()
			runThrough(t, k, cfg, nil)
			if _, alerts := audit(t, k, cfg, 0, readings); !alerts.Sound() {
				t.Errorf("alerts: %v", alerts)
			}
		})
	}
}

func TestAWriteThatTimedOutGivesIdenticalDuplicates(t *testing.T) {
	k, cfg := setUp(t, rig.NewFake, 1)
	k.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: k.Out(), Err: kerr.RequestTimedOut, Count: 2})
	readings := rig.Readings(7, 2, 20)
	runThrough(t, k, cfg, rig.Records(readings))
	if output, _ := audit(t, k, cfg, 0, readings); output.Duplicates == 0 {
		t.Errorf("the fault had no effect: %v", output)
	}
}

func TestARefusedTopicIsSpeltOut(t *testing.T) {
	k, cfg := setUp(t, rig.NewFake, 3)
	k.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Err: kerr.PolicyViolation, Count: -1})
	start(t, cfg).awaitFailure("--create --topic "+k.Changelog()+" --partitions 3 --replication-factor 1 --config cleanup.policy=compact",
		"--create --topic "+k.Out()+".alerts")
}

func TestARegistryOutagePausesTheStream(t *testing.T) {
	k, cfg := setUp(t, rig.NewFake, 1)
	var up atomic.Bool
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(w, `{"schema":%q}`, `{"type":"record","name":"r","fields":[{"name":"value","type":"double"}]}`)
	}))
	t.Cleanup(registry.Close)
	cfg.SchemaRegistry.URL, cfg.Streams[0].Format = registry.URL, "avro"
	readings := rig.Readings(8, 2, 20)
	records := rig.Records(readings)
	for i, record := range records {
		record.Timestamp = readings[i].Time
		record.Value = binary.LittleEndian.AppendUint64([]byte{0, 0, 0, 0, 42}, math.Float64bits(readings[i].Value))
	}
	k.Produce(records...)
	d := start(t, cfg)
	d.logged.Await(t, "schema registry unavailable")
	if lag := k.Lag(k.In()); lag != 40 {
		t.Errorf("the lag is %d during the outage", lag)
	}
	up.Store(true)
	k.AwaitCommit(k.In())
	audit(t, k, cfg, 0, readings)
}
