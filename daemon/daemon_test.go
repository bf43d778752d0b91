package daemon

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"tidecast/daemon/config"
	"tidecast/daemon/internal/rig"
	"tidecast/daemon/metrics"
)

func TestOutputEqualsAnUnbrokenRunAcrossRestarts(t *testing.T) {
	for name, end := range map[string]func(*instance){"clean": (*instance).stop, "crash": (*instance).crash} {
		t.Run(name, func(t *testing.T) {
			k, cfg := setUp(t, rig.New, 3)
			readings := rig.Readings(1, 6, 480)
			// The second run ends in the middle of incidents.
			for part := range slices.Chunk(readings, 6*152) {
				d := start(t, cfg)
				k.Produce(rig.Records(part)...)
				k.AwaitCommit(k.In())
				d.awaitReady()
				end(d)
			}
			output, alerts := audit(t, k, cfg, 0, readings)
			if !alerts.Sound() || output.Duplicates+alerts.Duplicates > 0 {
				t.Errorf("output: %v; alerts: %v", output, alerts)
			}
		})
	}
}

func TestEveryCompressionIsRead(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	readings := rig.Readings(2, 2, 100)
	for i, codec := range []kgo.CompressionCodec{
		kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	} {
		k.ProduceWith(k.Client(kgo.ProducerBatchCompression(codec)), rig.Records(readings[40*i:40*i+40])...)
	}
	start(t, cfg)
	k.AwaitCommit(k.In())
	audit(t, k, cfg, 0, readings)
}

func TestAbortedTransactionsAreNotRead(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	readings, aborted := rig.Readings(3, 2, 30), rig.Readings(4, 3, 40)
	producer := k.Client(kgo.TransactionalID(k.Name))
	transact := func(records []*kgo.Record, outcome kgo.TransactionEndTry) {
		rig.Must(t, producer.BeginTransaction())
		k.ProduceWith(producer, records...)
		rig.Must(t, producer.EndTransaction(t.Context(), outcome))
	}
	transact(rig.Records(aborted[:30]), kgo.TryAbort)
	transact(rig.Records(readings[:20]), kgo.TryCommit)
	transact(rig.Records(aborted[30:60]), kgo.TryAbort)
	k.Produce(rig.Records(readings[20:40])...)
	start(t, cfg)
	transact(rig.Records(readings[40:]), kgo.TryCommit)
	transact(rig.Records(aborted[60:]), kgo.TryAbort)
	k.AwaitCommit(k.In())
	audit(t, k, cfg, 0, readings)
}

func TestBadRecordsGoToTheDeadLetterTopicOnce(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	readings := rig.Readings(5, 2, 20)
	bad := &kgo.Record{Key: []byte("k"), Value: []byte(`{"value":`), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("7")}}}
	empty := &kgo.Record{Key: []byte("k"), Value: []byte(`{"value":"NaN"}`)}
	k.Produce(slices.Insert(rig.Records(readings[:30]), 11, bad, empty)...)
	d := start(t, cfg)
	k.AwaitCommit(k.In())
	for _, reason := range []string{"malformed", "empty"} {
		if n := d.metric(`tidecast_dropped_total{reason="` + reason); n != 1 {
			t.Errorf("%v records were counted as %s", n, reason)
		}
	}
	d.crash()
	start(t, cfg)
	k.Produce(rig.Records(readings[30:])...)
	k.AwaitCommit(k.In())
	audit(t, k, cfg, 0, readings)

	letters := k.Read(k.Out() + ".dead-letters")
	if len(letters) != 1 || !bytes.Equal(letters[0].Value, bad.Value) || !bytes.Equal(letters[0].Key, bad.Key) {
		t.Fatalf("the dead letters are %v", letters)
	}
	headers := map[string]string{}
	for _, header := range letters[0].Headers {
		headers[header.Key] = string(header.Value)
	}
	for key, want := range map[string]string{
		"trace": "7", "tidecast.reason": "malformed", "tidecast.topic": k.In(), "tidecast.partition": "0", "tidecast.offset": "11",
	} {
		if headers[key] != want {
			t.Errorf("header %s is %q; want %q", key, headers[key], want)
		}
	}
}

func TestARecordTooLargeForTheDeadLetterTopicStallsNothing(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	k.Create(k.Out()+".dead-letters", 1, "max.message.bytes", "10000")
	runThrough(t, k, cfg, []*kgo.Record{{Value: make([]byte, 9000)}, {Value: make([]byte, 20_000)}})
	letters := k.Read(k.Out() + ".dead-letters")
	if len(letters) != 2 || len(letters[0].Value) != 9000 || letters[1].Headers[len(letters[1].Headers)-1].Key != "tidecast.omitted" {
		t.Errorf("there are %d dead letters, or not the right ones", len(letters))
	}
}

func TestStreamsShareATopicWithTheirOwnSettings(t *testing.T) {
	k, cfg := setUp(t, rig.New, 2)
	second := config.NewStream(k.In())
	second.Name, second.Output, second.Include, second.Quantiles = "second", k.Out()+"2", []string{"*-1"}, []float64{0.5}
	cfg.Streams = append(cfg.Streams, second)
	readings := rig.Readings(6, 4, 30)
	k.Produce(rig.Records(readings)...)
	start(t, cfg)
	k.AwaitCommit(k.In())
	for stream, want := range []int{120, 30} {
		if output, _ := audit(t, k, cfg, stream, readings); output.Expected != want {
			t.Errorf("stream %d: %v; want %d", stream, output, want)
		}
	}
}

func TestANewGroupMayStartAtTheNewestRecord(t *testing.T) {
	k, cfg := setUp(t, rig.New, 2)
	cfg.Streams[0].Start = "newest"
	readings := rig.Readings(7, 4, 40)
	k.Produce(rig.Records(readings[:80])...)
	d := start(t, cfg)
	k.AwaitCommit(k.In())
	d.crash()
	k.Produce(rig.Records(readings[80:])...)
	start(t, cfg)
	k.AwaitCommit(k.In())
	audit(t, k, cfg, 0, readings[80:])
}

func TestAnAddedInstanceTakesOnlyItsShareWithTheState(t *testing.T) {
	k, cfg := setUp(t, rig.New, 4)
	cfg.Kafka.SessionTimeout = 6 * time.Second // An expulsion would restore more.
	readings := rig.Readings(8, 20, 60)
	first := start(t, cfg)
	k.Produce(rig.Records(readings[:400])...)
	k.AwaitCommit(k.In())

	second := start(t, cfg)
	for part := range slices.Chunk(readings[400:], 40) {
		k.Produce(rig.Records(part)...)
	}
	rig.Eventually(t, "an even split", func() bool {
		return len(first.Partitions()) == 2 && len(second.Partitions()) == 2 && second.Ready() == nil
	})
	k.AwaitCommit(k.In())
	const restores = "tidecast_restore_duration_seconds_count"
	if a, b := first.metric(restores), second.metric(restores); a != 4 || b != 2 {
		t.Errorf("the instances restored %v and %v partitions; want 4 and 2", a, b)
	}
	peers, err := first.Peers(t.Context())
	if err != nil || len(peers) != 1 || len(peers[0].Partitions[k.In()]) != 2 {
		t.Errorf("peers: %v, %v", peers, err)
	}
	audit(t, k, cfg, 0, readings)
}

func TestOneRecordMayHoldMoreThanABatch(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	cfg.Streams[0].Each = "readings"
	readings := rig.Readings(9, 100, 50)
	var values [][]byte
	for _, record := range rig.Records(readings) {
		values = append(values, record.Value)
	}
	for part := range slices.Chunk(values, 4500) {
		d := start(t, cfg)
		k.Produce(&kgo.Record{Value: fmt.Appendf(nil, `{"readings":[%s]}`, bytes.Join(part, []byte(",")))})
		k.AwaitCommit(k.In())
		d.crash()
	}
	audit(t, k, cfg, 0, readings)
}

func TestOneStreamStopsAndTheOtherGoesOn(t *testing.T) {
	k, cfg := setUp(t, rig.New, 1)
	broken := config.NewStream(k.In() + "2")
	cfg.Streams = append(cfg.Streams, broken)
	k.Create(broken.Topic, 1)
	k.Create(cfg.Topics(&broken).Changelog, 1, "cleanup.policy", "delete")
	readings := rig.Readings(10, 2, 10)
	k.Produce(rig.Records(readings)...)
	d := start(t, cfg)
	k.AwaitCommit(k.In())
	audit(t, k, cfg, 0, readings)
	if p := d.Partitions()[1]; p.State != metrics.Stopped || !strings.Contains(p.Problem, "cleanup.policy=delete") || d.Ready() == nil {
		t.Errorf("the broken stream's report is %+v", p)
	}
}
