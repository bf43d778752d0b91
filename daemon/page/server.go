// Package page owns the daemon's HTTP side: the live page, the read-only JSON API behind it,
// /metrics and the health checks, and who may see them.
package page

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/semaphore"

	"tidecast/daemon/metrics"
	"tidecast/forecast"
	"tidecast/window"
)

const (
	readTimeout    = 10 * time.Second
	answerTimeout  = 10 * time.Second
	writeTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 32 << 10
	maxScrapes     = 8
)

//go:embed static
var static embed.FS

// Source is what the server reads from the daemon. Its methods are called concurrently.
type Source interface {
	// Ready is nil when the daemon is doing its job.
	Ready() error
	// Partitions reports on the input partitions that this instance owns.
	Partitions() []metrics.Partition
	// Peers lists the other members of the consumer group.
	Peers(ctx context.Context) ([]Peer, error)
	// Visit calls fn, in turn, with the engine of each partition that has been restored.
	Visit(ctx context.Context, fn func(stream string, partition int, engine *forecast.Engine)) error
}

// Server serves one daemon's page, API, metrics and health checks.
type Server struct {
	config   Config
	source   Source
	listener net.Listener
	http     http.Server
	turn     *semaphore.Weighted
	journal  journal
}

// Listen binds the configured address, so that a taken port fails the start. Serve releases it.
func Listen(ctx context.Context, config Config, source Source, registry *prometheus.Registry, log *slog.Logger) (*Server, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	s := &Server{config: config, source: source, turn: semaphore.NewWeighted(1)}
	chosen, err := window.AnyOf(config.Export)
	if err != nil {
		return nil, fmt.Errorf("http.export: %w", err)
	}
	if chosen != nil {
		registry.MustRegister(&exporter{s, chosen, cmp.Or(config.ExportLimit, defaultExportLimit)})
	}
	s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", config.Listen)
	if err != nil {
		return nil, fmt.Errorf("http.listen: %w", err)
	}
	s.http = http.Server{
		Handler:        s.routes(registry),
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	return s, nil
}

// URL is where the server listens, with the port that it was given.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Serve answers requests until ctx ends, and then returns nil. Every request is a read that its
// client can repeat, so none is waited for.
func (s *Server) Serve(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { _ = s.http.Close() })()
	if err := s.http.Serve(s.listener); ctx.Err() == nil {
		return fmt.Errorf("serve HTTP: %w", err)
	}
	return nil
}

func (s *Server) routes(registry *prometheus.Registry) http.Handler {
	guarded := http.NewServeMux()
	guarded.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: maxScrapes,
	}))
	guarded.Handle("GET /api/v1/status", endpoint(s.status))
	guarded.Handle("GET /api/v1/series", endpoint(s.list))
	guarded.Handle("GET /api/v1/forecast", endpoint(s.detail))
	guarded.Handle("GET /api/v1/incidents", endpoint(s.incidents))
	guarded.Handle("GET /api/v1/peers", endpoint(s.listPeers))
	guarded.HandleFunc("GET "+holdsPath, s.serveHolds)
	files, _ := fs.Sub(static, "static") // It fails only for a malformed name.
	guarded.Handle("GET /", http.FileServerFS(files))

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.serveReady)
	mux.Handle("/", s.guard(guarded))
	return withSafeHeaders(mux)
}

// serveReady is open to all, so it keeps the reason, which may name brokers and topics, to the API.
func (s *Server) serveReady(w http.ResponseWriter, _ *http.Request) {
	if s.source.Ready() != nil {
		http.Error(w, "not ready; /api/v1/status says why", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
