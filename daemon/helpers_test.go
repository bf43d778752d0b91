package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"tidecast/daemon/config"
	"tidecast/daemon/internal/rig"
	"tidecast/forecast"
	"tidecast/sink"
	"tidecast/window"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// setUp returns a cluster with an input topic, and a configuration that reads it.
func setUp(t *testing.T, connect func(testing.TB) *rig.Kafka, partitions int) (*rig.Kafka, *config.Config) {
	t.Parallel()
	k := connect(t)
	if partitions > 0 {
		k.Create(k.In(), partitions)
	}
	return k, testConfig(k)
}

func testConfig(k *rig.Kafka) *config.Config {
	cfg := config.Default()
	cfg.Kafka.Brokers, cfg.Kafka.Group, cfg.Output.Topic, cfg.HTTP.Listen = k.Brokers, k.Name, k.Out(), "127.0.0.1:0"
	cfg.Kafka.SessionTimeout = 1500 * time.Millisecond
	cfg.Streams = []config.Stream{config.NewStream(k.In())}
	cfg.Streams[0].Horizon = 3
	return cfg
}

type instance struct {
	*Daemon
	t      *testing.T
	logged *rig.Log
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

func start(t *testing.T, cfg *config.Config) *instance {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	i := &instance{t: t, logged: rig.NewLog(t), cancel: cancel, done: make(chan struct{})}
	var err error
	i.Daemon, err = New(ctx, cfg, "test", slog.New(slog.NewTextHandler(i.logged, nil)))
	rig.Must(t, err)
	go func() {
		defer close(i.done)
		i.err = i.Run(ctx)
	}()
	t.Cleanup(i.crash)
	return i
}

func (i *instance) stop() {
	i.t.Helper()
	i.cancel()
	<-i.done
	rig.Must(i.t, i.err)
}

// crash stops the instance with nothing drained or saved.
func (i *instance) crash() {
	for _, s := range i.streams {
		s.halt(errors.New("crashed"))
	}
	for _, w := range i.group.all() {
		<-w.done
	}
	i.cancel()
	<-i.done
}

func (i *instance) awaitReady() {
	i.t.Helper()
	rig.Eventually(i.t, "readiness", func() bool { return i.Ready() == nil })
}

// awaitFailure waits for Run to return an error that says all of the given.
func (i *instance) awaitFailure(says ...string) {
	i.t.Helper()
	select {
	case <-i.done:
	case <-time.After(rig.Patience):
		i.t.Fatal("the daemon is still running")
	}
	for _, text := range says {
		if i.err == nil || !strings.Contains(i.err.Error(), text) {
			i.t.Errorf("the error is %q; want it to say %q", i.err, text)
		}
	}
}

func (i *instance) metric(prefix string) float64 { return rig.Metric(i.t, i.URL(), prefix) }

// audit compares the output and the alerts with those of one engine that takes all the readings.
func audit(t *testing.T, k *rig.Kafka, cfg *config.Config, stream int, readings []window.Reading) (output, alerts rig.Verdict) {
	t.Helper()
	settings, topics := cfg.Streams[stream].Settings, cfg.Topics(&cfg.Streams[stream])
	forecaster, err := forecast.NewStream(settings, sink.AppendMessage)
	rig.Must(t, err)
	inputs := make([]forecast.Input, len(readings))
	for i := range readings {
		inputs[i] = forecast.Input{Reading: readings[i], Origin: forecast.Origin{Offset: int64(i)}}
	}
	var out forecast.Output
	forecast.NewEngine(forecaster, "unbroken").Process(inputs, &out)

	var messages, events rig.Audit
	for _, message := range out.Messages {
		messages.Expect(message.Encoded)
	}
	for i := range out.Events {
		events.Expect(sink.AppendAlert(nil, &out.Events[i]))
	}
	for _, record := range k.Read(topics.Output) {
		messages.Got(record.Value)
	}
	for _, record := range k.Read(topics.Alerts) {
		events.Got(record.Value)
	}
	if output = messages.Verdict(); !output.Sound() {
		t.Errorf("output: %v", output)
	}
	return output, events.Verdict()
}

type alert struct{ Series, Incident, State, Kind string }

func readAlerts(t *testing.T, k *rig.Kafka) (alerts []alert) {
	t.Helper()
	for _, record := range k.Read(k.Out() + ".alerts") {
		var a alert
		rig.Must(t, json.Unmarshal(record.Value, &a))
		alerts = append(alerts, a)
	}
	return alerts
}

// incidents lists the ids that were opened, and those of them that were not closed.
func incidents(t *testing.T, k *rig.Kafka) (opened, open map[string]bool) {
	t.Helper()
	opened, open = map[string]bool{}, map[string]bool{}
	alerts := readAlerts(t, k)
	for _, a := range alerts {
		if a.State == "opened" {
			opened[a.Incident], open[a.Incident] = true, true
		}
	}
	for _, a := range alerts {
		if a.State == "closed" {
			delete(open, a.Incident)
		}
	}
	return opened, open
}

func requireOneClosedIncident(t *testing.T, k *rig.Kafka) {
	t.Helper()
	if opened, open := incidents(t, k); len(opened) != 1 || len(open) > 0 {
		t.Errorf("%d incidents were opened, and %d are still open", len(opened), len(open))
	}
}
