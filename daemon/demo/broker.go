// Package demo owns what `tidecast demo` needs beside the daemon: an embedded broker that speaks
// Kafka's protocol, simulated streams, and a view of the forecasts for the terminal.
package demo

import (
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kfake"
)

// The topics that a new broker has.
const (
	ReadingsTopic  = "readings"
	ForecastsTopic = "forecasts"
)

// Partitions is the partition count of both topics.
const Partitions = 4

// Broker is a single in-memory broker on loopback. Tests inject faults through its Cluster.
type Broker struct {
	*kfake.Cluster
}

// StartBroker listens on port, or on a free one if port is 0. The caller must Close the broker.
// Options are applied last, so they override the demo's own.
func StartBroker(port int, options ...kfake.Opt) (*Broker, error) {
	cluster, err := kfake.NewCluster(append([]kfake.Opt{
		kfake.Ports(port),
		kfake.DefaultNumPartitions(Partitions),
		kfake.SeedTopics(Partitions, ReadingsTopic, ForecastsTopic),
	}, options...)...)
	if err != nil {
		return nil, fmt.Errorf("start the embedded broker: %w", err)
	}
	return &Broker{cluster}, nil
}

// Addr is the host and port that clients bootstrap from.
func (b *Broker) Addr() string { return b.ListenAddrs()[0] }

// StartForgetfulBroker starts a broker that keeps only the last few megabytes of each partition,
// so that an endless feed takes bounded memory.
func StartForgetfulBroker(port int, options ...kfake.Opt) (*Broker, error) {
	return StartBroker(port, append(options, kfake.BrokerConfigs(map[string]string{
		"log.retention.bytes":    strconv.Itoa(16 << 20),
		"log.segment.bytes":      strconv.Itoa(4 << 20),
		"log.cleaner.backoff.ms": "10000",
	}))...)
}

// written counts the records ever written to a topic.
func (b *Broker) written(topic string) (records int64) {
	for _, partition := range b.PartitionInfos(topic) {
		records += partition.HighWatermark
	}
	return records
}
