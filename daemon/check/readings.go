package check

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"tidecast/daemon/cluster"
	"tidecast/daemon/config"
	"tidecast/forecast"
	"tidecast/window"
)

// maxSampleBytes is the most of a topic that Readings holds in memory.
const maxSampleBytes = 256 << 20

// Readings returns what the daemon would find in about so many of a topic's newest records, series
// by series, and the number of records that it would refuse.
func Readings(ctx context.Context, cfg *config.Config, source *config.Stream, stream *forecast.Stream, count int) (readings []window.Reading, refused int, err error) {
	c := streamCheck{config: source}
	if c.registry, err = cfg.SchemaRegistry.Open(); err != nil {
		return nil, 0, err
	}
	if c.client, err = cluster.Dial(cfg.Kafka.Connection, source.Topic); err != nil {
		return nil, 0, err
	}
	defer c.client.Close()
	decoder, err := c.open(ctx, stream)
	if err != nil {
		return nil, 0, err
	}
	for partition := range c.topic.Partitions {
		if err := c.fetchNewest(ctx, partition, (count-1)/c.topic.Partitions+1, maxSampleBytes/c.topic.Partitions); err != nil {
			return nil, 0, err
		}
	}
	found, err := read(ctx, c.records, decoder, stream)
	if err != nil {
		return nil, 0, err
	}
	if found.readings == 0 {
		return nil, 0, fmt.Errorf("the %s read from topic %s gave no readings: try 'tidecast check'", counted(len(c.records), "record"), source.Topic)
	}
	for _, name := range slices.Sorted(maps.Keys(found.series)) {
		readings = append(readings, found.series[name].readings...)
	}
	for _, refusal := range found.refusals {
		refused += refusal.count
	}
	return readings, refused, nil
}
