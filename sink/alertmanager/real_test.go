package alertmanager

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"tidecast/forecast/detect"
)

type page struct {
	Status              string
	Labels, Annotations map[string]string
}

// TestRealAlertmanager follows an incident to a pager, through an Alertmanager that starts late.
func TestRealAlertmanager(t *testing.T) {
	program := os.Getenv("TIDECAST_TEST_ALERTMANAGER")
	if program == "" {
		t.Skip("set TIDECAST_TEST_ALERTMANAGER to Alertmanager's executable")
	}
	pages := make(chan page, 16)
	pager := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var group struct{ Alerts []page }
		if err := json.NewDecoder(r.Body).Decode(&group); err != nil {
			t.Error(err)
		}
		for _, p := range group.Alerts {
			pages <- p
		}
	}))
	defer pager.Close()
	next := func() page {
		select {
		case p := <-pages:
			return p
		case <-time.After(2 * time.Minute):
			t.Fatal("nobody was paged")
			return page{}
		}
	}

	address := freeAddress(t)
	n := start(t, Config{URLs: []string{"http://" + address}, Labels: map[string]string{"team": "grid"}})
	n.Notify("backlog", spike(detect.Opened, 24*time.Hour))
	opened := spike(detect.Opened, 0)
	n.Notify("readings", opened)
	runAlertmanager(t, program, address, pager.URL)

	p := next()
	want := map[string]string{
		"alertname": "TidecastAnomaly", "stream": "readings", "series": `meter "7"`, "incident": opened[0].ID(), "team": "grid",
	}
	if p.Status != "firing" || fmt.Sprint(p.Labels) != fmt.Sprint(want) ||
		p.Annotations["summary"] != `meter "7": spike, 90 where 17 (15 to 19) was expected` {
		t.Errorf("first page: %+v", p)
	}

	// Another process, as after a restart, resolves it.
	start(t, Config{URLs: []string{"http://" + address}, Labels: map[string]string{"team": "grid"}}).
		Notify("readings", spike(detect.Closed, 0))
	if p = next(); p.Status != "resolved" || p.Labels["incident"] != opened[0].ID() {
		t.Errorf("second page: %+v", p)
	}
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func runAlertmanager(t *testing.T, program, address, pager string) {
	t.Helper()
	dir := t.TempDir()
	config := filepath.Join(dir, "alertmanager.yml")
	text := `
route: {receiver: pager, group_wait: 100ms, group_interval: 200ms}
receivers: [{name: pager, webhook_configs: [{url: "` + pager + `"}]}]`
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), program,
		"--config.file", config, "--storage.path", dir, "--web.listen-address", address, "--cluster.listen-address=")
	command.Stderr = t.Output()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
}
