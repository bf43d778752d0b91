package deploy

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tidecast/sink/produce"
)

const smallest = "[[stream]]\ntopic = 'readings'\n[http]\nexport = ['*']"

func launchWithReadings(t *testing.T) *deployment {
	d := launch(t, writeTemporary(t, "config.toml", smallest), wave(0, 100))
	eventually(t, func() string {
		if metrics := fetch(d.URL() + "/metrics"); !strings.Contains(metrics, `tidecast_messages_total{stream="readings"} 100`) {
			return metrics
		}
		return ""
	})
	return d
}

func wave(first, count int) (records []produce.Record) {
	for i := first; i < first+count; i++ {
		records = append(records, produce.Record{Key: []byte("a"), Value: fmt.Appendf(nil, `{"time":%d,"value":%d}`, 1773144000+i, i%7)})
	}
	return records
}

func metricsIn(pattern, text string) (names []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestEveryMetricIsDocumentedAndEveryOneUsedExists(t *testing.T) {
	exposed := fetch(launchWithReadings(t).URL() + "/metrics")
	declared := metricsIn(`# TYPE (tidecast_\w+)`, exposed)
	if documented := metricsIn("`(tidecast_\\w+)`", read(t, "../docs/metrics.md")); !slices.Equal(documented, declared) {
		t.Errorf("docs/metrics.md has\n%v\nbut the daemon has\n%v", documented, declared)
	}
	for _, name := range metricsIn(`(tidecast_\w+)`, read(t, "grafana/dashboard.json")+read(t, "prometheus/rules.yml")) {
		if !strings.Contains(exposed, "\n"+name+"{") && !strings.Contains(exposed, "\n"+name+" ") {
			t.Errorf("the daemon has no %s", name)
		}
	}
}

func needPrometheus(t *testing.T) {
	if os.Getenv("TIDECAST_TEST_PROMETHEUS") == "" {
		t.Skip("set TIDECAST_TEST_PROMETHEUS=1, with prometheus and promtool on the PATH")
	}
}

func TestPromtool(t *testing.T) {
	needPrometheus(t)
	exposed := fetch(launchWithReadings(t).URL() + "/metrics")
	for _, args := range []string{"check metrics", "check config prometheus/prometheus.yml", "test rules prometheus/rules_test.yml"} {
		command := exec.CommandContext(t.Context(), "promtool", strings.Fields(args)...)
		command.Stdin = strings.NewReader(exposed)
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, output)
		}
	}
}

// startPrometheus returns the URL of a server that scrapes target several times a second.
func startPrometheus(t *testing.T, target string) string {
	probe := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	address := probe.Addr().String()
	_ = probe.Close()
	settings := strings.NewReplacer("127.0.0.1:9464", target, "15s", "250ms").Replace(read(t, "prometheus/prometheus.yml"))
	command := exec.CommandContext(t.Context(), "prometheus", "--log.level=warn", "--web.listen-address="+address,
		"--storage.tsdb.path="+t.TempDir(), "--config.file="+writeTemporary(t, "prometheus.yml", strings.ReplaceAll(settings, "rules.yml", "")))
	command.Stderr = t.Output()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() }) // It is killed when the test ends.
	return "http://" + address
}

func TestEveryDashboardQueryHasAnAnswer(t *testing.T) {
	needPrometheus(t)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(read(t, "grafana/dashboard.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("found %d panels: %v", len(dashboard.Panels), err)
	}
	d := launchWithReadings(t)
	prometheus := startPrometheus(t, strings.TrimPrefix(d.URL(), "http://"))
	variables := strings.NewReplacer("$job", "tidecast", "$instance", ".+", "$stream", ".+", "$__rate_interval", "5m")
	next := 100
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			eventually(t, func() string {
				d.publish(t, wave(next, 1)) // A ratio of rates needs traffic.
				next++
				answer := fetch(prometheus + "/api/v1/query?query=" + url.QueryEscape(variables.Replace(target.Expr)))
				if !strings.Contains(answer, `"value":`) || strings.Contains(answer, "NaN") {
					return target.Expr + " gives " + answer
				}
				return ""
			})
		}
	}
}
