package alertmanager

import (
	"fmt"
	"testing"
	"time"

	"tidecast/forecast/detect"
	"tidecast/sink/alertmanager/pagertest"
)

// TestRealAlertmanager follows an incident to a pager, through an Alertmanager that starts late.
func TestRealAlertmanager(t *testing.T) {
	pager := pagertest.New(t)
	config := Config{URLs: []string{pager.URL()}, Labels: map[string]string{"team": "grid"}}
	n := start(t, config)
	n.Notify("backlog", spike(detect.Opened, 24*time.Hour))
	opened := spike(detect.Opened, 0)
	n.Notify("readings", opened)
	pager.Start()

	p := pager.Next()
	want := map[string]string{
		"alertname": "TidecastAnomaly", "stream": "readings", "series": `meter "7"`, "incident": opened[0].ID(), "team": "grid",
	}
	if p.Status != "firing" || fmt.Sprint(p.Labels) != fmt.Sprint(want) ||
		p.Annotations["summary"] != `meter "7": spike, 90 where 17 (15 to 19) was expected` {
		t.Errorf("first page: %+v", p)
	}

	// Another process, as after a restart, resolves it.
	start(t, config).Notify("readings", spike(detect.Closed, 0))
	if p = pager.Next(); p.Status != "resolved" || p.Labels["incident"] != opened[0].ID() {
		t.Errorf("second page: %+v", p)
	}
}
