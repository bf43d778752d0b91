package metrics

import (
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

// State is what an instance is doing with a partition that it owns.
type State string

// A partition is restored from the changelog, then runs. It is stalled while it waits for something
// that should come back, such as a broker, and stopped when only an operator can help.
const (
	Restoring State = "restoring"
	Running   State = "running"
	Stalled   State = "stalled"
	Stopped   State = "stopped"
)

// Merger stands in for a partition's number in the report on a repartitioned stream's source topic.
// One instance reads that whole, and reports sums over its partitions.
const Merger = -1

// Partition is a report on one input partition that this instance owns.
type Partition struct {
	Stream string `json:"stream"`
	Number int    `json:"partition"`
	State  State  `json:"state"`
	// Problem says why the partition is stalled or stopped. It is shown on the page.
	Problem string `json:"problem,omitempty"`
	// Offset is that of the next record to read, and Lag the number of records from there to the end.
	Offset int64 `json:"offset"`
	Lag    int64 `json:"lag"`
	// Series counts all series held, Warming included.
	Series        int `json:"series"`
	Warming       int `json:"warming"`
	OpenIncidents int `json:"open_incidents"`
}

var (
	partitionsDesc = prometheus.NewDesc("tidecast_partitions",
		"Input partitions owned by this instance, by state.", []string{streamLabel, "state"}, nil)
	lagDesc = prometheus.NewDesc("tidecast_lag_records",
		"Records not yet read, over all partitions owned by this instance.", []string{streamLabel}, nil)
	partitionLagDesc = prometheus.NewDesc("tidecast_partition_lag_records",
		"Records not yet read in one owned partition.", []string{streamLabel, "partition"}, nil)
	seriesDesc = prometheus.NewDesc("tidecast_series",
		"Series held in memory, by status.", []string{streamLabel, "status"}, nil)
	openIncidentsDesc = prometheus.NewDesc("tidecast_open_incidents",
		"Incidents open now.", []string{streamLabel}, nil)
)

// partitionCollector derives gauges from the reports at each scrape, so a partition that moves to
// another instance leaves nothing stale behind.
type partitionCollector struct {
	report func() []Partition

	mu      sync.Mutex
	streams []string
}

func (c *partitionCollector) addStream(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.streams = append(c.streams, name)
}

func (c *partitionCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{partitionsDesc, lagDesc, partitionLagDesc, seriesDesc, openIncidentsDesc} {
		out <- desc
	}
}

func (c *partitionCollector) Collect(out chan<- prometheus.Metric) {
	partitions := c.report()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, stream := range c.streams {
		collectStream(out, stream, partitions)
	}
}

func collectStream(out chan<- prometheus.Metric, stream string, partitions []Partition) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{stream}, labels...)...)
	}
	var total Partition
	states := map[State]int{Restoring: 0, Running: 0, Stalled: 0, Stopped: 0}
	for _, p := range partitions {
		if p.Stream != stream {
			continue
		}
		gauge(partitionLagDesc, float64(p.Lag), strconv.Itoa(p.Number))
		states[p.State]++
		total.Lag += p.Lag
		total.Series += p.Series
		total.Warming += p.Warming
		total.OpenIncidents += p.OpenIncidents
	}
	for state, count := range states {
		gauge(partitionsDesc, float64(count), string(state))
	}
	gauge(lagDesc, float64(total.Lag))
	gauge(seriesDesc, float64(total.Series-total.Warming), "ok")
	gauge(seriesDesc, float64(total.Warming), "warming")
	gauge(openIncidentsDesc, float64(total.OpenIncidents))
}
