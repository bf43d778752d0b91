package deploy

import (
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"tidecast/daemon"
	"tidecast/daemon/cluster"
	"tidecast/daemon/config"
	"tidecast/daemon/demo"
	"tidecast/sink/produce"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func read(t *testing.T, path string) string { return string(must(os.ReadFile(path))(t)) }

func writeTemporary(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// eventually waits for check to find nothing to complain of.
func eventually(t *testing.T, check func() (complaint string)) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for complaint := check(); complaint != ""; complaint = check() {
		if time.Now().After(deadline) {
			t.Fatal(complaint)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// fetch returns the body, or the error's text.
func fetch(url string) string {
	response, err := http.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return string(body)
}

// deployment is a daemon on an embedded broker of its own.
type deployment struct {
	*daemon.Daemon
	config *config.Config
	kafka  *cluster.Client
}

// launch runs a configuration, whatever its brokers and its address, until the test ends. Its
// input topic already holds the backlog.
func launch(t *testing.T, path string, backlog []produce.Record) *deployment {
	broker := must(demo.StartBroker(0))(t)
	t.Cleanup(broker.Close)
	t.Setenv("TIDECAST_KAFKA_BROKERS", broker.Addr())
	t.Setenv("TIDECAST_HTTP_LISTEN", "127.0.0.1:0")
	cfg := must(config.Load(path))(t)
	for _, stream := range cfg.Streams {
		if broker.TopicInfo(stream.Topic) == nil {
			if err := broker.CreateTopic(stream.Topic, demo.Partitions, nil); err != nil {
				t.Fatal(err)
			}
		}
	}
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	d := &deployment{must(daemon.New(t.Context(), cfg, "test", log))(t), cfg, must(cluster.Dial(cfg.Kafka.Connection))(t)}
	d.publish(t, backlog)
	stopped := make(chan error)
	go func() { stopped <- d.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
		d.kafka.Close()
	})
	return d
}

// publish writes to the first stream's topic. Records without a key go to each partition in turn.
func (d *deployment) publish(t *testing.T, records []produce.Record) {
	buffer := produce.NewBuffer(d.config.Streams[0].Topic, demo.Partitions)
	for i, record := range records {
		if record.Key == nil {
			buffer.AddTo(i%demo.Partitions, record)
		} else {
			buffer.Add(record)
		}
	}
	if err := d.kafka.Flush(t.Context(), buffer); err != nil {
		t.Fatal(err)
	}
}
