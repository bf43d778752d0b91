// Package metrics owns the daemon's Prometheus metrics: their names, labels and help.
//
// Events are pushed into a Stream's counters, best once for each batch. State is pulled at each
// scrape from the same Partition reports that the page shows. No metric here has a label for each
// series, and every one exists from start-up, so that a rate or an absence means what it says.
package metrics

import (
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"tidecast/sink/alertmanager"
)

const streamLabel = "stream"

// Metrics are those of one daemon. All methods and fields are safe for concurrent use.
type Metrics struct {
	// Rebalances counts the group generations that this instance has joined.
	Rebalances prometheus.Counter

	registry    prometheus.Registerer
	partitions  *partitionCollector
	kafkaErrors *prometheus.CounterVec
}

// Operation is a kind of request to Kafka.
type Operation string

// The operations whose failures are counted.
const (
	Fetch   Operation = "fetch"
	Produce Operation = "produce"
	Commit  Operation = "commit"
	Join    Operation = "join"
	Admin   Operation = "admin"
)

// New registers the daemon's metrics, and the Go runtime's. Each scrape calls partitions, which
// must be quick and safe for concurrent use.
func New(registry prometheus.Registerer, version string, partitions func() []Partition) *Metrics {
	factory := promauto.With(registry)
	factory.NewGauge(prometheus.GaugeOpts{
		Name:        "tidecast_build_info",
		Help:        "Always 1; the labels describe the binary.",
		ConstLabels: prometheus.Labels{"version": version, "goversion": runtime.Version()},
	}).Set(1)
	m := &Metrics{
		registry:   registry,
		partitions: &partitionCollector{report: partitions},
		Rebalances: factory.NewCounter(prometheus.CounterOpts{
			Name: "tidecast_rebalances_total",
			Help: "Consumer group generations joined.",
		}),
		kafkaErrors: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tidecast_kafka_errors_total",
			Help: "Failed requests to Kafka, by operation.",
		}, []string{"operation"}),
	}
	for _, operation := range []Operation{Fetch, Produce, Commit, Join, Admin} {
		m.KafkaErrors(operation)
	}
	registry.MustRegister(m.partitions, collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// KafkaErrors counts the failures of one operation.
func (m *Metrics) KafkaErrors(operation Operation) prometheus.Counter {
	return m.kafkaErrors.WithLabelValues(string(operation))
}

// CountNotifications has each scrape report what became of the alerts meant for Alertmanager.
// It must be called at most once.
func (m *Metrics) CountNotifications(stats func() alertmanager.Stats) {
	for outcome, count := range map[string]func() uint64{
		"sent":    func() uint64 { return stats().Sent },
		"failed":  func() uint64 { return stats().Failures },
		"stale":   func() uint64 { return stats().Stale },
		"dropped": func() uint64 { return stats().Dropped },
	} {
		promauto.With(m.registry).NewCounterFunc(prometheus.CounterOpts{
			Name:        "tidecast_alertmanager_alerts_total",
			Help:        "Alerts meant for Alertmanager, by outcome.",
			ConstLabels: prometheus.Labels{"outcome": outcome},
		}, func() float64 { return float64(count()) })
	}
}
