package page

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"tidecast/daemon/metrics"
	"tidecast/forecast"
	"tidecast/window"
)

var start = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

// instance is a real server over real engines, one for each stream, without Kafka.
type instance struct {
	*Server
	t        testing.TB
	settings forecast.Settings
	stop     context.CancelFunc

	mu      sync.Mutex
	streams []string
	engines []*forecast.Engine
	offset  int64
	problem error
	others  []Peer
}

func serve(t testing.TB, config Config) *instance {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	in := &instance{t: t, settings: forecast.Defaults(), stop: stop}
	config.Listen = "127.0.0.1:0"
	var err error
	if in.Server, err = Listen(ctx, config, in, prometheus.NewRegistry(), slog.New(slog.DiscardHandler)); err != nil {
		t.Fatal(err)
	}
	served := make(chan error)
	go func() { served <- in.Serve(ctx) }()
	t.Cleanup(func() {
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return in
}

func (in *instance) change(edit func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	edit()
}

func (in *instance) Ready() (err error) {
	in.change(func() { err = in.problem })
	return err
}

func (in *instance) Peers(context.Context) (peers []Peer, _ error) {
	in.change(func() { peers = in.others })
	return peers, nil
}

func (in *instance) Visit(_ context.Context, fn func(string, int, *forecast.Engine)) error {
	in.change(func() {
		for i, engine := range in.engines {
			fn(in.streams[i], 0, engine)
		}
	})
	return nil
}

func (in *instance) Partitions() (partitions []metrics.Partition) {
	_ = in.Visit(context.Background(), func(stream string, number int, engine *forecast.Engine) {
		partitions = append(partitions, metrics.Partition{
			Stream: stream, Number: number, State: metrics.Running, Offset: in.offset,
			Series: engine.Len(), OpenIncidents: len(engine.OpenIncidents()),
		})
	})
	return partitions
}

// feed returns the last message that the readings gave, if any.
func (in *instance) feed(name string, readings ...window.Reading) (last *forecast.Message) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !slices.Contains(in.streams, name) {
		stream, err := forecast.NewStream(in.settings, nil)
		if err != nil {
			in.t.Fatal(err)
		}
		in.streams, in.engines = append(in.streams, name), append(in.engines, forecast.NewEngine(stream, name))
	}
	var out forecast.Output
	for batch := range slices.Chunk(readings, 1000) {
		inputs := make([]forecast.Input, len(batch))
		for i, reading := range batch {
			in.offset++
			inputs[i] = forecast.Input{Reading: reading, Origin: forecast.Origin{Offset: in.offset}}
		}
		in.engines[slices.Index(in.streams, name)].Process(inputs, &out)
		in.Record(name, out.Events)
		if len(out.Messages) > 0 {
			last = out.Messages[len(out.Messages)-1]
		}
	}
	return last
}

// noise is a reading a minute, of about 100, for the minutes from first on.
func noise(series string, first, count int) []window.Reading {
	random := rand.New(rand.NewPCG(1, uint64(first)))
	readings := make([]window.Reading, count)
	for i := range readings {
		readings[i] = at(series, first+i, 100+random.NormFloat64())
	}
	return readings
}

func at(series string, minute int, value float64) window.Reading {
	return window.Reading{Series: series, Time: start.Add(time.Duration(minute) * time.Minute), Value: value}
}

// spiking ends, at minute 500, with a reading that opens an incident.
func spiking(series string) []window.Reading {
	return append(noise(series, 0, 500), at(series, 500, 1000))
}

func (in *instance) request(path string, edit func(*http.Request)) (int, string) {
	in.t.Helper()
	request, err := http.NewRequestWithContext(in.t.Context(), http.MethodGet, in.URL()+path, nil)
	if err != nil {
		in.t.Fatal(err)
	}
	edit(request)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		in.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		in.t.Fatal(err)
	}
	return response.StatusCode, string(body)
}

// text makes a request with the instance's token, and insists on a status.
func (in *instance) text(path string, status int) string {
	in.t.Helper()
	got, body := in.request(path, bearer(in.config.Token))
	if got != status {
		in.t.Fatalf("GET %s: status %d, want %d: %s", path, got, status, body)
	}
	return body
}

func get[T any](in *instance, path string, status int) (answer T) {
	in.t.Helper()
	if err := json.Unmarshal([]byte(in.text("/api/v1/"+path, status)), &answer); err != nil {
		in.t.Fatalf("GET %s: %v", path, err)
	}
	return answer
}

func bearer(token string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) }
}
