package consume

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// metadataVersion is the first version of the metadata request that gives a topic's id (Kafka 2.8).
const metadataVersion = 10

// Topic is what the brokers say of a topic.
type Topic struct {
	Name string
	// ID tells a topic from an earlier one of the same name. It is zero on brokers too old to say.
	ID                   [16]byte
	Partitions, Replicas int
	// Brokers counts the cluster's live brokers. It is set even when the topic does not exist.
	Brokers int
}

// Describe asks a broker about a topic. kafka-go would answer from its cache, and without the id.
func Describe(ctx context.Context, client *kafka.Client, name string) (Topic, error) {
	topic := Topic{Name: name}
	response, err := metadata(ctx, client, name)
	if err == nil {
		found := response.Topics[0]
		topic.ID, topic.Partitions, topic.Brokers = found.TopicID, len(found.Partitions), len(response.Brokers)
		for _, partition := range found.Partitions {
			topic.Replicas = max(topic.Replicas, len(partition.Replicas))
		}
		err = brokerError(found.ErrorCode)
	}
	if err != nil {
		return topic, fmt.Errorf("describe topic %q: %w", name, err)
	}
	return topic, nil
}

func metadata(ctx context.Context, client *kafka.Client, name string) (*kmsg.MetadataResponse, error) {
	versions, err := client.ApiVersions(ctx, &kafka.ApiVersionsRequest{})
	if err != nil {
		return nil, err
	}
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}}
	for _, api := range versions.ApiKeys {
		if api.ApiKey == int(request.Key()) {
			request.Version = int16(max(api.MinVersion, min(api.MaxVersion, metadataVersion)))
		}
	}
	answer, err := (&exchange{ctx: ctx, request: request}).do(client, 0)
	if err != nil {
		return nil, err
	}
	response := answer.(*kmsg.MetadataResponse)
	if len(response.Topics) != 1 {
		return nil, fmt.Errorf("the broker described %d topics", len(response.Topics))
	}
	return response, nil
}

func brokerError(code int16) error {
	if code == 0 {
		return nil
	}
	return kafka.Error(code)
}
