package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go"

	"tidecast/ingest/consume"
)

// ErrNoTopic marks the error for a topic that does not exist.
var ErrNoTopic = errors.New("does not exist")

// Describe asks the brokers about a topic, and does not create it.
func (c *Client) Describe(ctx context.Context, name string) (topic consume.Topic, err error) {
	missing := false
	err = c.Retry(ctx, func() error {
		topic, err = consume.Describe(ctx, c.api, name)
		if missing = errors.Is(err, kafka.UnknownTopicOrPartition); missing {
			return nil
		}
		return err
	})
	if missing {
		return topic, fmt.Errorf("topic %q %w", name, ErrNoTopic)
	}
	return topic, err
}

// Offsets returns the offset of a partition's oldest record and the one that its next record will get.
func (c *Client) Offsets(ctx context.Context, topic string, partition int) (first, end int64, err error) {
	err = c.Retry(ctx, func() error {
		found, err := c.listOffsets(ctx, topic, kafka.ReadUncommitted, kafka.FirstOffsetOf(partition), kafka.LastOffsetOf(partition))
		for _, offsets := range found {
			first, end = offsets.FirstOffset, offsets.LastOffset
		}
		return err
	})
	return first, end, err
}

// TopicSpec describes a topic to create.
type TopicSpec struct {
	Name       string
	Partitions int
	// Replicas is the replication factor; 0 is three, or as many as there are brokers if that is fewer.
	Replicas int
	Settings map[string]string
}

// Ensure creates a topic unless it exists, and describes it. If the cluster refuses, the error
// gives the command that creates it.
func (c *Client) Ensure(ctx context.Context, spec TopicSpec) (consume.Topic, error) {
	topic, err := c.Describe(ctx, spec.Name)
	if !errors.Is(err, ErrNoTopic) && !errors.Is(err, kafka.TopicAuthorizationFailed) {
		return topic, err
	}
	if spec.Replicas == 0 {
		spec.Replicas = min(3, topic.Brokers)
	}
	request := spec.request()
	err = c.Retry(ctx, func() error {
		response, err := c.api.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{request}})
		if err == nil && !errors.Is(response.Errors[spec.Name], kafka.TopicAlreadyExists) {
			err = response.Errors[spec.Name]
		}
		if err == nil { // Until the news has spread, this fails with an error that passes.
			topic, err = consume.Describe(ctx, c.api, spec.Name)
		}
		return err
	})
	if err != nil {
		return topic, fmt.Errorf("create topic %q: %w; to create it yourself: %s", spec.Name, err, c.command(request))
	}
	return topic, nil
}

func (s TopicSpec) request() kafka.TopicConfig {
	settings := map[string]string{"min.insync.replicas": strconv.Itoa(max(1, s.Replicas-1))}
	maps.Copy(settings, s.Settings)
	request := kafka.TopicConfig{Topic: s.Name, NumPartitions: s.Partitions, ReplicationFactor: s.Replicas}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		request.ConfigEntries = append(request.ConfigEntries, kafka.ConfigEntry{ConfigName: name, ConfigValue: settings[name]})
	}
	return request
}

func (c *Client) command(topic kafka.TopicConfig) string {
	var command strings.Builder
	fmt.Fprintf(&command, "kafka-topics.sh --bootstrap-server %s --create --topic %s --partitions %d --replication-factor %d",
		c.brokers[0], topic.Topic, topic.NumPartitions, topic.ReplicationFactor)
	for _, entry := range topic.ConfigEntries {
		fmt.Fprintf(&command, " --config %s=%s", entry.ConfigName, entry.ConfigValue)
	}
	return command.String()
}

// Setting returns the value of one of a topic's settings, such as cleanup.policy.
func (c *Client) Setting(ctx context.Context, topic, name string) (value string, err error) {
	err = c.Retry(ctx, func() error {
		response, err := c.api.DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{Resources: []kafka.DescribeConfigRequestResource{
			{ResourceType: kafka.ResourceTypeTopic, ResourceName: topic, ConfigNames: []string{name}},
		}})
		if err != nil {
			return err
		}
		for _, resource := range response.Resources {
			if resource.Error != nil {
				return fmt.Errorf("read the settings of topic %q: %w", topic, resource.Error)
			}
			for _, entry := range resource.ConfigEntries {
				if entry.ConfigName == name {
					value = entry.ConfigValue
				}
			}
		}
		return nil
	})
	return value, err
}

// Ends returns, for each of a topic's first partitions, the offset up to which it can be read.
func (c *Client) Ends(ctx context.Context, topic string, partitions int) ([]int64, error) {
	requests := make([]kafka.OffsetRequest, partitions)
	for partition := range requests {
		requests[partition] = kafka.LastOffsetOf(partition)
	}
	ends := make([]int64, partitions)
	err := c.Retry(ctx, func() error {
		found, err := c.listOffsets(ctx, topic, kafka.ReadCommitted, requests...)
		for _, offsets := range found {
			ends[offsets.Partition] = offsets.LastOffset
		}
		return err
	})
	return ends, err
}

func (c *Client) listOffsets(ctx context.Context, topic string, isolation kafka.IsolationLevel, requests ...kafka.OffsetRequest) (
	[]kafka.PartitionOffsets, error,
) {
	response, err := c.api.ListOffsets(ctx, &kafka.ListOffsetsRequest{
		Topics: map[string][]kafka.OffsetRequest{topic: requests}, IsolationLevel: isolation,
	})
	if err == nil {
		for _, offsets := range response.Topics[topic] {
			err = cmp.Or(err, offsets.Error)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("list the offsets of topic %q: %w", topic, err)
	}
	return response.Topics[topic], nil
}
