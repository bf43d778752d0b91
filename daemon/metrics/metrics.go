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
)

const streamLabel = "stream"

// Metrics are those of one daemon. All methods and fields are safe for concurrent use.
type Metrics struct {
	// Rebalances counts the group generations that this instance has joined.
	Rebalances prometheus.Counter

	registry    prometheus.Registerer
	partitions  *partitionCollector
	kafkaErrors *prometheus.CounterVec
	pages       *prometheus.CounterVec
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

// Outcome is what became of an alert meant for Alertmanager.
type Outcome string

// The outcomes of a notification.
const (
	Sent    Outcome = "sent"
	Failed  Outcome = "failed"
	Dropped Outcome = "dropped"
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
		pages: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tidecast_alertmanager_alerts_total",
			Help: "Alerts meant for Alertmanager, by outcome.",
		}, []string{"outcome"}),
	}
	for _, operation := range []Operation{Fetch, Produce, Commit, Join, Admin} {
		m.KafkaErrors(operation)
	}
	for _, outcome := range []Outcome{Sent, Failed, Dropped} {
		m.Notifications(outcome)
	}
	registry.MustRegister(m.partitions, collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// KafkaErrors counts the failures of one operation.
func (m *Metrics) KafkaErrors(operation Operation) prometheus.Counter {
	return m.kafkaErrors.WithLabelValues(string(operation))
}

// Notifications counts the alerts for Alertmanager that had one outcome.
func (m *Metrics) Notifications(outcome Outcome) prometheus.Counter {
	return m.pages.WithLabelValues(string(outcome))
}
