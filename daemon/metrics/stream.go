package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"tidecast/window"
)

// Stream holds the metrics of one [[stream]] block. Each field's help, below, says what it counts.
type Stream struct {
	Records, Readings, DeadLetters prometheus.Counter
	Messages, Forecasts            prometheus.Counter
	Incidents, Evictions           prometheus.Counter
	Latency                        prometheus.Observer

	Snapshots, SnapshotBytes         prometheus.Counter
	RestoredSeries, DamagedSnapshots prometheus.Counter
	RestoreSeconds                   prometheus.Observer

	// The model's live quality: coverage is InBand/Scored, and loss over naive is Loss/NaiveLoss.
	Scored, InBand, Loss, NaiveLoss prometheus.Counter

	drops, adjusted *prometheus.CounterVec
	model           *prometheus.GaugeVec
}

// Stream registers the metrics of the stream called name, with a zero for each of dropReasons.
// It must be called once for each name.
func (m *Metrics) Stream(name, model string, dropReasons []string) *Stream {
	factory := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{streamLabel: name}, m.registry))
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	histogram := func(name, help string, buckets ...float64) prometheus.Observer {
		return factory.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	s := &Stream{
		Records:     counter("tidecast_records_total", "Kafka records read."),
		Readings:    counter("tidecast_readings_total", "Readings decoded from records."),
		DeadLetters: counter("tidecast_dead_letters_total", "Unreadable records written to the dead-letter topic."),
		Messages:    counter("tidecast_messages_total", "Output messages acknowledged by Kafka."),
		Forecasts:   counter("tidecast_forecasts_total", "Output messages that carried a forecast."),
		Incidents:   counter("tidecast_incidents_total", "Incidents opened."),
		Evictions:   counter("tidecast_evictions_total", "Series forgotten, for being idle or to make room."),
		Latency: histogram("tidecast_latency_seconds",
			"Time from fetching a batch of records to Kafka's acknowledgement of its messages.",
			.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 60),

		Snapshots:        counter("tidecast_snapshots_total", "Series snapshots written to the changelog."),
		SnapshotBytes:    counter("tidecast_snapshot_bytes_total", "Bytes of snapshots written to the changelog."),
		RestoredSeries:   counter("tidecast_restored_series_total", "Series restored from the changelog."),
		DamagedSnapshots: counter("tidecast_damaged_snapshots_total", "Snapshots that could not be read."),
		RestoreSeconds: histogram("tidecast_restore_duration_seconds",
			"Time taken to restore one partition.", .1, 1, 5, 15, 60, 300, 900),

		Scored: counter("tidecast_scored_readings_total", "Readings scored under a prediction made before them."),
		InBand: counter("tidecast_in_band_readings_total", "Scored readings inside the prediction's 80% band."),
		Loss: counter("tidecast_model_loss_total",
			"Summed error of the predicted median, in widths of the 80% band."),
		NaiveLoss: counter("tidecast_naive_loss_total",
			"Summed error of repeating the previous reading, in widths of the 80% band."),

		drops: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tidecast_dropped_total",
			Help: "Records and readings that were not used, by reason.",
		}, []string{"reason"}),
		adjusted: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tidecast_adjusted_readings_total",
			Help: "Readings that were kept under a policy about time or counters, by policy.",
		}, []string{"policy"}),
		model: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "tidecast_model_info",
			Help: "Always 1; the label names the model in use.",
		}, []string{"model"}),
	}
	for _, reason := range dropReasons {
		s.Dropped(reason)
	}
	for note := range window.NoteKinds {
		s.Adjusted(note.String())
	}
	s.SetModel(model)
	m.partitions.addStream(name)
	return s
}

// Dropped counts what was dropped for reason, which must come from a fixed list.
func (s *Stream) Dropped(reason string) prometheus.Counter { return s.drops.WithLabelValues(reason) }

// Adjusted counts the readings that went through the policy of a [window.Note].
func (s *Stream) Adjusted(policy string) prometheus.Counter {
	return s.adjusted.WithLabelValues(policy)
}

// SetModel records the model that now serves the stream.
func (s *Stream) SetModel(name string) {
	s.model.Reset()
	s.model.WithLabelValues(name).Set(1)
}
