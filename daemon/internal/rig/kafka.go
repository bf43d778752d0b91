// Package rig is what the daemon's tests share: a Kafka cluster, readings to feed it, and an account
// of what came out. It talks to Kafka through franz-go, so our own client never vouches for itself.
package rig

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"tidecast/daemon/demo"
)

// Home is the directory of the Apache Kafka cluster that .ci/kafka started, or empty.
var Home = os.Getenv("TIDECAST_TEST_KAFKA")

// Kafka is a cluster, and a group name that no other test uses.
type Kafka struct {
	Brokers []string
	// Name is the group's, and begins the names of the test's topics.
	Name string
	// Fake is nil on Apache Kafka.
	Fake  *kfake.Cluster
	Admin *kadm.Client

	t      testing.TB
	client *kgo.Client
}

// New uses Apache Kafka if there is one, and otherwise the embedded broker.
func New(t testing.TB) *Kafka {
	if Home == "" {
		return NewFake(t)
	}
	brokers, err := os.ReadFile(filepath.Join(Home, "brokers"))
	Must(t, err)
	return connect(t, strings.Split(strings.TrimSpace(string(brokers)), ","))
}

// NewFake starts an embedded broker, for a test that injects its faults.
func NewFake(t testing.TB) *Kafka {
	broker, err := demo.StartBroker(0, kfake.GroupMinSessionTimeout(100*time.Millisecond))
	Must(t, err)
	t.Cleanup(broker.Close)
	k := connect(t, []string{broker.Addr()})
	k.Fake = broker.Cluster
	return k
}

func connect(t testing.TB, brokers []string) *Kafka {
	k := &Kafka{Brokers: brokers, Name: "t" + strings.ToLower(rand.Text()[:7]), t: t}
	k.client = k.Client()
	k.Admin = kadm.NewClient(k.client)
	return k
}

// Client returns a client that is closed with the test. Its writes are idempotent.
func (k *Kafka) Client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(k.Brokers...), kgo.MetadataMinAge(50 * time.Millisecond), kgo.UnknownTopicRetries(-1),
		kgo.ProducerLinger(0), kgo.FetchMaxWait(500 * time.Millisecond),
	}, options...)...)
	Must(k.t, err)
	k.t.Cleanup(client.Close)
	return client
}

// In names the test's input topic.
func (k *Kafka) In() string { return k.Name + "-in" }

// Out names the test's output topic.
func (k *Kafka) Out() string { return k.Name + "-out" }

// Changelog names the changelog of a stream on the input topic.
func (k *Kafka) Changelog() string { return k.Name + "." + k.In() + ".changelog" }

// Create creates a topic, with settings given as names and values in turn.
func (k *Kafka) Create(topic string, partitions int, settings ...string) {
	k.t.Helper()
	configs := map[string]*string{}
	for i := 0; i < len(settings); i += 2 {
		configs[settings[i]] = &settings[i+1]
	}
	Eventually(k.t, "topic "+topic, func() bool { // One of the same name may still be going away.
		_, err := k.Admin.CreateTopic(k.t.Context(), int32(partitions), -1, configs, topic)
		return err == nil
	})
}

// Set changes one of a topic's settings.
func (k *Kafka) Set(topic, name, value string) {
	k.t.Helper()
	Eventually(k.t, "the setting "+name, func() bool {
		results, err := k.Admin.AlterTopicConfigs(k.t.Context(), []kadm.AlterConfig{{Name: name, Value: &value}}, topic)
		return err == nil && results[0].Err == nil
	})
}

// Produce writes records, to the input topic unless they name another.
func (k *Kafka) Produce(records ...*kgo.Record) {
	k.t.Helper()
	k.ProduceWith(k.client, records...)
}

// ProduceTo writes records to one partition.
func (k *Kafka) ProduceTo(partition int, records ...*kgo.Record) {
	k.t.Helper()
	for _, record := range records {
		record.Partition = int32(partition)
	}
	k.ProduceWith(k.Client(kgo.RecordPartitioner(kgo.ManualPartitioner())), records...)
}

// ProduceWith is Produce through another client.
func (k *Kafka) ProduceWith(client *kgo.Client, records ...*kgo.Record) {
	k.t.Helper()
	for _, record := range records {
		if record.Topic == "" {
			record.Topic = k.In()
		}
	}
	Must(k.t, client.ProduceSync(k.t.Context(), records...).FirstErr())
}

// Follow calls take, on one goroutine, with each record of a topic until the test ends. The function
// that it returns waits until all that the topic holds by then has been taken.
func (k *Kafka) Follow(topic string, take func(*kgo.Record)) (catchUp func()) {
	client := k.Client(kgo.ConsumeTopics(topic), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()), kgo.MetadataMaxAge(200*time.Millisecond))
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	var mu sync.Mutex
	positions := map[int32]int64{}
	following.Go(func() {
		for ctx.Err() == nil {
			fetches := client.PollFetches(ctx)
			mu.Lock()
			fetches.EachRecord(func(record *kgo.Record) {
				take(record)
				positions[record.Partition] = record.Offset + 1
			})
			mu.Unlock()
		}
	})
	k.t.Cleanup(func() {
		cancel()
		following.Wait()
	})
	return func() {
		k.t.Helper()
		ends := k.Ends(topic)
		Eventually(k.t, "the end of "+topic, func() bool {
			mu.Lock()
			defer mu.Unlock()
			for partition, end := range ends {
				if positions[partition] < end {
					return false
				}
			}
			return true
		})
	}
}

// Read returns all that a topic holds. Nothing may be writing to it.
func (k *Kafka) Read(topic string) []*kgo.Record {
	k.t.Helper()
	var mu sync.Mutex
	var records []*kgo.Record
	k.Follow(topic, func(record *kgo.Record) {
		mu.Lock()
		defer mu.Unlock()
		records = append(records, record)
	})()
	mu.Lock()
	defer mu.Unlock()
	return slices.Clip(records)
}

// Ends returns the end offset of each partition of a topic.
func (k *Kafka) Ends(topic string) map[int32]int64 {
	k.t.Helper()
	ends := map[int32]int64{}
	Eventually(k.t, "the offsets of "+topic, func() bool {
		listed, err := k.Admin.ListEndOffsets(k.t.Context(), topic)
		listed.Each(func(o kadm.ListedOffset) { ends[o.Partition] = o.Offset })
		delete(ends, -1)
		return err == nil && listed.Error() == nil && len(ends) > 0
	})
	return ends
}

// Lag counts a topic's records that the test's group has not committed.
func (k *Kafka) Lag(topic string) (lag int64) {
	ends := k.Ends(topic)
	committed, _ := k.Admin.FetchOffsets(k.t.Context(), k.Name) // With an error, it all counts as lag.
	for partition, end := range ends {
		offset, _ := committed.Lookup(topic, partition)
		lag += end - max(offset.At, 0)
	}
	return lag
}

// AwaitCommit waits until the group has committed all of each topic in turn.
func (k *Kafka) AwaitCommit(topics ...string) {
	k.t.Helper()
	for _, topic := range topics {
		Eventually(k.t, "the commit of all of "+topic, func() bool { return k.Lag(topic) == 0 })
	}
}

// Patience is how long Eventually waits. It is generous, since it matters only when a test fails.
var Patience = 2 * time.Minute

// Eventually waits for a condition that nothing signals.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
