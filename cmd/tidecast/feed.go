package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"tidecast/daemon/cluster"
	"tidecast/daemon/config"
	"tidecast/ingest"
	"tidecast/ingest/datafile"
)

type feedCommand struct {
	File       string        `arg:"" help:"CSV or JSON Lines, gzipped or not; - for standard input."`
	Config     string        `env:"TIDECAST_CONFIG" placeholder:"FILE" help:"Take the brokers, their credentials and a stream's topic, zone and step from this configuration."`
	Stream     string        `placeholder:"NAME" help:"The stream's name or topic, if the configuration has several."`
	Brokers    []string      `placeholder:"HOST:PORT" help:"The brokers (default: 127.0.0.1:9092)."`
	Topic      string        `placeholder:"NAME" help:"The topic (default: readings). It is created if it does not exist."`
	Partitions int           `default:"4" placeholder:"N" help:"Partitions of a topic that has to be created (default: 4)."`
	Rate       float64       `placeholder:"N" help:"Readings a second; flat out unless given."`
	Timezone   string        `group:"File" placeholder:"ZONE" help:"Zone of times without an offset, such as Europe/Paris. UTC unless given."`
	Step       time.Duration `group:"File" placeholder:"DURATION" help:"Spacing of the rows, if the file has no times."`

	fileFlags `embed:""`
}

func (*feedCommand) Help() string {
	return `Publishes each reading as {"series":…,"time":…,"value":…}, keyed by series, which a stream reads with no mapping.

Examples:

	tidecast feed meters.csv
	tidecast feed meters.csv --config config.toml --rate 100
	tail -f readings.jsonl | tidecast feed - --as-arrived --brokers kafka-1:9092 --topic meters`
}

func (c *feedCommand) Validate() error {
	switch {
	case !(c.Rate >= 0):
		return fmt.Errorf("--rate is %v: want readings a second, or 0 for flat out", c.Rate)
	case c.Partitions < 1:
		return fmt.Errorf("--partitions is %d: want at least 1", c.Partitions)
	case c.Stream != "" && c.Config == "":
		return fmt.Errorf("--stream %q needs --config", c.Stream)
	}
	return nil
}

func (c *feedCommand) Run(ctx context.Context) error {
	kafka, stream, err := c.destination()
	if err != nil {
		return err
	}
	// A read from standard input cannot be interrupted, so nothing waits for the feed after Ctrl-C.
	done := make(chan error, 1)
	go func() { done <- c.feed(ctx, kafka, &stream) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// destination lays the flags over the configuration, or over the demo's broker and topic.
func (c *feedCommand) destination() (kafka config.Kafka, stream config.Stream, err error) {
	kafka.Brokers, stream = []string{"127.0.0.1:9092"}, config.NewStream("readings")
	if c.Config != "" {
		cfg, err := config.Load(c.Config)
		if err != nil {
			return kafka, stream, err
		}
		kafka = cfg.Kafka
		if stream, err = chooseStream(cfg.Streams, c.Config, c.Stream); err != nil {
			return kafka, stream, err
		}
		if topic := cmp.Or(c.Topic, stream.Topic); topic == stream.Topic && !stream.ReadsPlain() {
			return kafka, stream, fmt.Errorf("stream %s would not understand plain readings on %q; name another topic with --topic", stream.Name, topic)
		}
	}
	if len(c.Brokers) > 0 {
		kafka.Brokers = c.Brokers
	}
	stream.Topic, stream.Timezone, stream.Step = cmp.Or(c.Topic, stream.Topic), cmp.Or(c.Timezone, stream.Timezone), cmp.Or(c.Step, stream.Step)
	return kafka, stream, kafka.Validate()
}

func (c *feedCommand) feed(ctx context.Context, kafka config.Kafka, stream *config.Stream) error {
	rules, err := stream.Compile()
	if err != nil {
		return err
	}
	options := c.options(stream.Mapping, rules.Zone(), stream.Step)
	file, err := datafile.Open(c.File, options)
	if err != nil {
		return err
	}
	defer file.Close()
	client, err := cluster.Dial(kafka.Connection, stream.Topic)
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err = client.Describe(ctx, stream.Topic); errors.Is(err, cluster.ErrNoTopic) {
		warn("creating the topic %s", stream.Topic)
		_, err = client.Ensure(ctx, cluster.TopicSpec{Name: stream.Topic, Partitions: c.Partitions, Replicas: kafka.Replicas})
	}
	if err != nil {
		return err
	}
	count, err := publish(ctx, client, stream.Topic, file, ingest.NewEncoder(options.Mapping), c.Rate)
	if err != nil && count > 0 {
		return fmt.Errorf("after %d readings: %w", count, err)
	} else if err != nil {
		return err
	}
	warn("published %d readings to %s", count, stream.Topic)
	return nil
}
