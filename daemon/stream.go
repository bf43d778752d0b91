package daemon

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"tidecast/daemon/changelog"
	"tidecast/daemon/cluster"
	"tidecast/daemon/config"
	"tidecast/daemon/metrics"
	"tidecast/forecast"
	"tidecast/ingest"
	"tidecast/ingest/consume"
	"tidecast/sink"
)

// startAfresh is the way out when the stored state does not fit the input.
const startAfresh = `to start afresh, give kafka.group a new name (and the stream start = "newest" to skip what is retained)`

// largeMessage is the limit that we give topics whose records may be large. Hosted clusters allow it.
const largeMessage = "8388608"

// stream is what the partitions of one [[stream]] block share.
type stream struct {
	*config.Stream
	daemon  *Daemon
	topics  config.Topics
	log     *slog.Logger
	metrics *metrics.Stream

	forecaster atomic.Pointer[forecast.Stream]
	// outputs has an element for each core. A partition must hold one to run its engine, so memory
	// for forecasts does not grow with the number of partitions.
	outputs chan *forecast.Output
	keys    keyCheck

	// The topics as prepare found them.
	source, input, changelog, output, alerts, deadLetters consume.Topic
	deadLetterBytes                                       int

	// running ends, with the reason as its cause, when only an operator can help.
	running context.Context
	halt    context.CancelCauseFunc

	recordComplaints, seriesComplaints, keyComplaints, capComplaints, stallComplaints rate.Sometimes
}

func newStream(d *Daemon, settings *config.Stream) (*stream, error) {
	s := &stream{
		Stream: settings, daemon: d, topics: d.config.Topics(settings), log: d.log.With("stream", settings.Name),
		outputs:          make(chan *forecast.Output, runtime.GOMAXPROCS(0)),
		recordComplaints: rate.Sometimes{First: 5, Interval: complaintInterval},
		seriesComplaints: rate.Sometimes{First: 5, Interval: complaintInterval},
		stallComplaints:  rate.Sometimes{First: 5, Interval: complaintInterval},
		keyComplaints:    rate.Sometimes{Interval: complaintInterval},
		capComplaints:    rate.Sometimes{Interval: complaintInterval},
	}
	s.running, s.halt = context.WithCancelCause(context.Background())
	for range cap(s.outputs) {
		s.outputs <- new(forecast.Output)
	}
	if err := s.loadModel(); err != nil {
		return nil, err
	}
	s.metrics = d.metrics.Stream(s.Name, s.model(), dropReasons())
	return s, nil
}

func (s *stream) loadModel() error {
	forecaster, err := forecast.NewStream(s.Settings, sink.AppendMessage)
	if err == nil {
		s.forecaster.Store(forecaster)
	}
	return err
}

func (s *stream) model() string { return s.forecaster.Load().Model().Name() }

func (s *stream) newDecoder() (*ingest.Decoder, error) {
	return ingest.NewDecoder(s.Mapping, s.forecaster.Load().Rules().Zone(), s.daemon.registry)
}

// stop ends the stream's work on this instance, and the daemon with its last stream.
func (s *stream) stop(reason error) {
	if s.running.Err() != nil {
		return
	}
	s.halt(reason)
	var reasons []error
	for _, other := range s.daemon.streams {
		if other.running.Err() == nil {
			s.log.Error("stream stopped; the others go on", "error", reason)
			return
		}
		reasons = append(reasons, fmt.Errorf("stream %s: %w", other.Name, context.Cause(other.running)))
	}
	s.daemon.fail(errors.Join(reasons...))
}

// prepare finds the stream's topics, and creates those that are the daemon's to create.
func (s *stream) prepare(ctx context.Context) (err error) {
	kafka := s.daemon.kafka
	if s.source, err = kafka.Describe(ctx, s.topics.Source); err != nil {
		return err
	}
	s.input = s.source
	// Every missing topic is reported at once, with the command that creates it.
	var faults []error
	// The source's replicas count too, since some brokers may be down just now.
	replicas := cmp.Or(s.daemon.config.Kafka.Replicas, min(3, max(s.source.Brokers, s.source.Replicas)))
	ensure := func(topic *consume.Topic, name string, settings map[string]string) {
		*topic, err = kafka.Ensure(ctx, cluster.TopicSpec{
			Name: name, Partitions: s.input.Partitions, Replicas: replicas, Settings: settings,
		})
		faults = append(faults, err)
	}
	if s.Repartitioned() {
		ensure(&s.input, s.topics.Input, map[string]string{"cleanup.policy": "delete"})
		s.input.Partitions = cmp.Or(s.input.Partitions, s.source.Partitions)
	}
	hour := strconv.FormatInt(time.Hour.Milliseconds(), 10)
	ensure(&s.changelog, s.topics.Changelog, map[string]string{
		"cleanup.policy": "compact", "segment.ms": hour, "delete.retention.ms": hour, "segment.bytes": strconv.Itoa(256 << 20),
		"max.message.bytes": largeMessage,
	})
	ensure(&s.output, s.topics.Output, nil)
	ensure(&s.alerts, s.topics.Alerts, nil)
	ensure(&s.deadLetters, s.topics.DeadLetters, map[string]string{"max.message.bytes": largeMessage})
	if err := errors.Join(faults...); err != nil {
		return err
	}
	limit, err := kafka.Setting(ctx, s.deadLetters.Name, "max.message.bytes")
	if err != nil {
		return err
	}
	if s.deadLetterBytes, err = strconv.Atoi(limit); err != nil {
		s.deadLetterBytes = 1 << 20 // Kafka's default, for a broker that does not say.
	}
	return s.checkChangelog(ctx)
}

func (s *stream) checkChangelog(ctx context.Context) error {
	policy, err := s.daemon.kafka.Setting(ctx, s.changelog.Name, "cleanup.policy")
	switch {
	case err != nil:
		return err
	case policy != "compact":
		s.stop(fmt.Errorf("topic %q has cleanup.policy=%s, which would delete state; set it to compact", s.changelog.Name, policy))
	case s.changelog.Partitions < s.input.Partitions:
		s.stop(fmt.Errorf("topic %q has %d partitions but its changelog %q has %d: series have moved and their state has not; %s",
			s.input.Name, s.input.Partitions, s.changelog.Name, s.changelog.Partitions, startAfresh))
	}
	return nil
}

func identify(source, input consume.Topic) changelog.Input {
	return changelog.Input{
		Partitions: input.Partitions, TopicID: hex.EncodeToString(input.ID[:]), SourceID: hex.EncodeToString(source.ID[:]),
	}
}

// checkInput explains why state that was made from one input cannot serve another, if they differ.
func (s *stream) checkInput(was, is changelog.Input) error {
	recreated := func(was, is string) bool {
		return was != is && strings.Trim(was, "0") != "" && strings.Trim(is, "0") != ""
	}
	const replaced = "topic %q is not the one that the stored offsets refer to: it was deleted and created again; %s"
	switch {
	case recreated(was.SourceID, is.SourceID):
		return fmt.Errorf(replaced, s.topics.Source, startAfresh)
	case recreated(was.TopicID, is.TopicID):
		return fmt.Errorf(replaced, s.topics.Input, startAfresh)
	case was.Partitions != is.Partitions:
		return fmt.Errorf("topic %q went from %d to %d partitions: series have moved and their state has not; %s",
			s.topics.Input, was.Partitions, is.Partitions, startAfresh)
	}
	return nil
}

// watch stops the stream if its input is no longer what it was, and returns the source's partition
// count, or 0 if that is not known just now. The workers report topics that cannot be reached.
func (s *stream) watch(ctx context.Context) int {
	source, err := s.daemon.kafka.Describe(ctx, s.topics.Source)
	input := source
	if err == nil && s.Repartitioned() {
		input, err = s.daemon.kafka.Describe(ctx, s.topics.Input)
	}
	if err != nil {
		return 0
	}
	if err := s.checkInput(identify(s.source, s.input), identify(source, input)); err != nil {
		s.stop(err)
	}
	return source.Partitions
}
