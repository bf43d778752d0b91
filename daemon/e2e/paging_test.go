//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"tidecast/daemon/internal/rig"
	"tidecast/sink/alertmanager"
	"tidecast/sink/alertmanager/pagertest"
	"tidecast/window"
)

// nameJumps writes prototypes that give a name to the first two jumps of meter-0.
func nameJumps(t *testing.T, path, name string) {
	labels := []byte("series,time,name\n")
	for _, after := range []time.Duration{300 * time.Minute, 700 * time.Minute} {
		labels = fmt.Appendf(labels, "meter-0,%s,%s\n", rig.Epoch.Add(after).Format(time.RFC3339), name)
	}
	run(t, discard, binary, "name", writeCSV(t, rig.Readings(1, 1, 800)), "--labels", writeFile(t, "labels.csv", labels), "--out", path)
}

type alert struct{ Series, Incident, State, Name string }

func readAlerts(t *testing.T, k *rig.Kafka) []alert {
	records := k.Read(k.Out() + ".alerts")
	alerts := make([]alert, len(records))
	for i, record := range records {
		rig.Must(t, json.Unmarshal(record.Value, &alerts[i]))
	}
	return alerts
}

func TestSIGHUPTakesUpNewPrototypes(t *testing.T) {
	k, path := rig.New(t), filepath.Join(t.TempDir(), "prototypes")
	k.Create(k.In(), 1)
	nameJumps(t, path, "before")
	d := start(t, binary, writeConfig(t, k, fmt.Sprintf("prototypes = %q", path)))
	records := rig.Records(rig.Readings(1, 1, 800))
	k.Produce(records[:500]...)
	k.AwaitCommit(k.In())
	nameJumps(t, path, "after")
	d.signal(syscall.SIGHUP)
	d.log.Await(t, "loaded model")
	k.Produce(records[500:]...)
	k.AwaitCommit(k.In())

	var names []string
	for _, a := range readAlerts(t, k) {
		if a.State == "closed" {
			names = append(names, a.Name)
		}
	}
	if !slices.Equal(names, []string{"before", "after"}) {
		t.Errorf("the incidents were named %q", names)
	}
}

// A daemon catches up on twelve hours. Every series jumped seven hours ago; meter-0 is jumping now,
// meter-1 has just fallen silent, and meter-2 has been silent for three hours.
func TestAlertmanagerPagesWhatIsGoingOn(t *testing.T) {
	const steps, backlog = 703, 600
	pager := pagertest.New(t)
	pager.Start()
	k, path := rig.New(t), filepath.Join(t.TempDir(), "prototypes")
	k.Create(k.In(), 1)
	nameJumps(t, path, "surge")

	began := time.Now()
	lastStep := map[string]int{"meter-0": steps, "meter-1": 695, "meter-2": 520, "meter-3": steps, "meter-4": steps}
	var old, recent []window.Reading
	for _, r := range rig.Readings(1, len(lastStep), steps) {
		step := int(r.Time.Sub(rig.Epoch) / time.Minute)
		r.Time = began.Truncate(time.Minute).Add(time.Duration(step-steps) * time.Minute)
		switch {
		case step > lastStep[r.Series]:
		case step < backlog:
			old = append(old, r)
		default:
			recent = append(recent, r)
		}
	}
	d := start(t, binary, writeConfig(t, k, fmt.Sprintf(
		"name = \"meters\"\nsilent_steps = 3\nprototypes = %q\n[alertmanager]\nurls = [%q]\nlabels = {team = \"grid\"}", path, pager.URL())))
	for _, readings := range [][]window.Reading{old, recent} {
		k.Produce(rig.Records(readings)...)
		k.AwaitCommit(k.In())
	}

	newest := map[string]string{}
	for _, a := range readAlerts(t, k) {
		newest[a.Series] = a.Incident
	}
	want := map[string]string{"meter-0": "TidecastAnomaly", "meter-1": "TidecastSilence", "meter-2": "TidecastSilence"}
	for len(want) > 0 {
		page := pager.Next()
		series := page.Labels["series"]
		labels := map[string]string{"alertname": want[series], "stream": "meters", "series": series, "incident": newest[series], "team": "grid"}
		if page.Status != "firing" || !maps.Equal(page.Labels, labels) {
			t.Fatalf("got the page %+v; want the labels %v", page, labels)
		}
		confidence, _ := strconv.ParseFloat(page.Annotations["confidence"], 64)
		if named := page.Annotations["name"] == "surge" && confidence > 0; named != (series == "meter-0") {
			t.Errorf("%s has the annotations %v", series, page.Annotations)
		}
		delete(want, series)
	}
	if time.Since(began) > alertmanager.Refresh {
		t.Error("a page waited for the renewal of leases")
	}
	if stale := d.metric(`tidecast_alertmanager_alerts_total{outcome="stale"`); stale != 6 {
		t.Errorf("%v incidents were too old to page as they opened; want five jumps and a silence", stale)
	}
}
