// Package check tries a configuration on the newest records of its topics, and tells a person what
// the daemon would make of them. It joins no group, and creates and writes nothing.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"tidecast/daemon/cluster"
	"tidecast/daemon/config"
	"tidecast/forecast"
	"tidecast/ingest"
	"tidecast/ingest/consume"
)

// How much of a topic is read, whatever the number of records asked for.
const (
	maxPartitions     = 32
	maxPartitionBytes = 4 << 20
)

// Run reports on every stream, from up to count records of each partition. It fails if the daemon
// could not start, or would forecast nothing from a topic that has records.
func Run(ctx context.Context, out io.Writer, cfg *config.Config, count int) error {
	registry, err := cfg.SchemaRegistry.Open()
	if err != nil {
		return err
	}
	var topics []string
	for _, stream := range cfg.Streams {
		topics = append(topics, stream.Topic)
	}
	client, err := cluster.Dial(cfg.Kafka.Connection, topics...)
	if err != nil {
		return err
	}
	defer client.Close()

	var faults []error
	for i := range cfg.Streams {
		c := streamCheck{out: out, config: &cfg.Streams[i], client: client, registry: registry}
		if err := c.run(ctx, count); err != nil {
			faults = append(faults, fmt.Errorf("stream %s: %w", c.config.Name, err))
			if c.unreachable {
				break
			}
		}
	}
	return errors.Join(faults...)
}

// streamCheck is the check of one stream.
type streamCheck struct {
	out      io.Writer
	config   *config.Stream
	client   *cluster.Client
	registry *ingest.Registry

	topic       consume.Topic
	unreachable bool
	records     []record
}

type record struct {
	consume.Record
	partition int
}

func (c *streamCheck) printf(format string, args ...any) { fmt.Fprintf(c.out, format, args...) }

func (c *streamCheck) run(ctx context.Context, count int) error {
	stream, err := forecast.NewStream(c.config.Settings, nil)
	if err != nil {
		return err
	}
	decoder, err := c.open(ctx, stream)
	if err != nil {
		return err
	}
	c.printf("\nStream %s: topic %s, %s on %s, model %s\n", c.config.Name, c.topic.Name,
		counted(c.topic.Partitions, "partition"), counted(c.topic.Brokers, "broker"), stream.Model().Name())
	for partition := range min(c.topic.Partitions, maxPartitions) {
		if err := c.fetchNewest(ctx, partition, count, maxPartitionBytes); err != nil {
			return err
		}
	}
	if len(c.records) == 0 {
		c.printf("The topic has no records yet, so the mapping is untried.\n")
		return nil
	}
	found, err := read(ctx, c.records, decoder, stream)
	if err != nil {
		return err
	}
	return c.report(ctx, found)
}

// open finds the topic, and returns a decoder for its records.
func (c *streamCheck) open(ctx context.Context, stream *forecast.Stream) (*ingest.Decoder, error) {
	decoder, err := ingest.NewDecoder(c.config.Mapping, stream.Rules().Zone(), c.registry)
	if err != nil {
		return nil, err
	}
	c.topic, err = c.client.Describe(ctx, c.config.Topic)
	c.unreachable = err != nil && !errors.Is(err, cluster.ErrNoTopic)
	return decoder, err
}

func (c *streamCheck) fetchNewest(ctx context.Context, partition, count, maxBytes int) error {
	first, end, err := c.client.Offsets(ctx, c.topic.Name, partition)
	if err != nil {
		return err
	}
	for offset, size := max(first, end-int64(count)), 0; offset < end && size < maxBytes; {
		page, err := c.client.Fetch(ctx, consume.Request{Topic: c.topic.Name, Partition: partition, Offset: offset})
		if err != nil {
			return err
		}
		for _, fetched := range page.Records {
			if fetched.Offset < end {
				c.records, size = append(c.records, record{fetched, partition}), size+len(fetched.Value)
			}
		}
		if page.Next <= offset {
			break // The rest belongs to a transaction that is still open.
		}
		offset = page.Next
	}
	return nil
}

func counted(count int, noun string) string {
	if count != 1 && !strings.HasSuffix(noun, "series") {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
