// Package pagertest runs the real Alertmanager on loopback, with a pager behind it, for tests.
package pagertest

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Page is one alert as a receiver gets it.
type Page struct {
	Status              string
	Labels, Annotations map[string]string
}

// Pager is an Alertmanager that sends each alert, on its own, to the test.
type Pager struct {
	t                testing.TB
	program, address string
	pages            chan Page
}

// New picks the Alertmanager's address, or skips the test if none is installed for it.
func New(t testing.TB) *Pager {
	t.Helper()
	program := os.Getenv("TIDECAST_TEST_ALERTMANAGER")
	if program == "" {
		t.Skip("set TIDECAST_TEST_ALERTMANAGER to Alertmanager's executable")
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return &Pager{t: t, program: program, address: listener.Addr().String(), pages: make(chan Page, 256)}
}

// URL is where the Alertmanager listens once it is started.
func (p *Pager) URL() string { return "http://" + p.address }

// Start runs the Alertmanager until the test ends.
func (p *Pager) Start() {
	t := p.t
	t.Helper()
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var group struct{ Alerts []Page }
		_ = json.NewDecoder(r.Body).Decode(&group) // The test's end may cut a request short.
		for _, page := range group.Alerts {
			p.pages <- page
		}
	}))
	t.Cleanup(receiver.Close)
	dir := t.TempDir()
	config := filepath.Join(dir, "alertmanager.yml")
	text := `
route: {receiver: pager, group_by: [...], group_wait: 100ms, group_interval: 200ms}
receivers: [{name: pager, webhook_configs: [{url: "` + receiver.URL + `"}]}]`
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), p.program,
		"--config.file", config, "--storage.path", dir, "--web.listen-address", p.address, "--cluster.listen-address=")
	command.Stderr = t.Output()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
}

// Next waits for a page.
func (p *Pager) Next() Page {
	p.t.Helper()
	select {
	case page := <-p.pages:
		return page
	case <-time.After(2 * time.Minute):
		p.t.Fatal("nobody was paged")
		return Page{}
	}
}
