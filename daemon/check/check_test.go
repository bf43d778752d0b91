package check_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"tidecast/daemon/check"
	"tidecast/daemon/cluster"
	"tidecast/daemon/config"
	"tidecast/daemon/demo"
	"tidecast/forecast"
	"tidecast/sink/produce"
)

// topic is a broker whose topic "readings" holds some records.
type topic struct {
	*testing.T
	broker *demo.Broker
}

// newTopic writes a record for each of 30 minutes, from a layout with the epoch second and a value.
// Spread records take the partitions in turn.
func newTopic(t *testing.T, layout string, spread bool) topic {
	broker, err := demo.StartBroker(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	client, err := cluster.Dial(cluster.Config{Brokers: []string{broker.Addr()}})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	buffer := produce.NewBuffer(demo.ReadingsTopic, demo.Partitions)
	for minute := 0; minute < 30 && layout != ""; minute++ {
		partition := 0
		if spread {
			partition = minute % demo.Partitions
		}
		value := []byte(layout)
		if strings.Contains(layout, "%") {
			value = fmt.Appendf(nil, layout, 1777881600+60*minute, float64(minute)+0.5)
		}
		buffer.AddTo(partition, produce.Record{Value: value})
	}
	if err := client.Flush(t.Context(), buffer); err != nil {
		t.Fatal(err)
	}
	for _, key := range []kmsg.Key{kmsg.JoinGroup, kmsg.OffsetCommit, kmsg.Produce, kmsg.CreateTopics} {
		broker.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			t.Errorf("the check sent %s", key.Name())
			return nil, nil, false
		})
	}
	return topic{t, broker}
}

// configured loads a configuration of the broker and a [[stream]] block.
func (t topic) configured(stream string) *config.Config {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, fmt.Appendf(nil, "[kafka]\nbrokers = [%q]\n%s", t.broker.Addr(), stream), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// check returns the report on a [[stream]] block, after testing it and its verdict against patterns.
func (t topic) check(stream string, patterns ...string) string {
	t.Helper()
	var out strings.Builder
	verdict := check.Run(t.Context(), &out, t.configured(stream), 20)
	for _, pattern := range patterns {
		if report := fmt.Sprintf("%sverdict: %v", &out, verdict); !regexp.MustCompile(pattern).MatchString(report) {
			t.Errorf("no %s in:\n%s", pattern, report)
		}
	}
	return out.String()
}

const (
	readings = "[[stream]]\ntopic = 'readings'\n"
	plain    = `{"series":"m","time":%d,"value":%g}`
	passes   = "verdict: <nil>"
)

func TestItShowsSeriesTimeValueAndStep(t *testing.T) {
	newTopic(t, plain, false).check(readings, "20 records: 20 readings of 1 series", `m +20 +2026-05-04T08:29:00Z +29.5 +1m0s`, passes)
}

func TestItsProposalWorks(t *testing.T) {
	for _, layout := range []string{`{"meter":"m","ts":%d,"load":{"kw":%g}}`, "meter,id=m kw=%[2]g %[1]d"} {
		topic := newTopic(t, layout, false)
		report := topic.check(readings, "20 records would be dead letters", `value: .*meter`, "verdict: .*does not fit")
		_, proposal, _ := strings.Cut(report, "[[stream]]")
		topic.check("[[stream]]"+proposal, `29.5 +1m0s`, passes)
	}
}

func TestItShowsAvroAsJSONAndProposesItsFields(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"schema":%q}`, `{"type":"record","name":"R","fields":[{"name":"meter","type":"string"},{"name":"kw","type":"int"}]}`)
	}))
	topic := newTopic(t, "\x00\x00\x00\x00\x01\x02m\x0e", false)
	config := fmt.Sprintf("[schema_registry]\nurl = %q\n%sformat = 'avro'", registry.URL, readings)
	topic.check(config, `value: \{"kw":7,"meter":"m"\}`, `format = "avro"\nseries = \["meter"\]\nvalue = \["kw"\]`)
	registry.Close()
	topic.check(config, "verdict: .*schema registry unavailable")
}

func TestAMisspeltFieldFails(t *testing.T) {
	newTopic(t, plain, false).check(readings+"value = 'valeu'", "hold no reading: 20", `value = \["value"\]`, "verdict: .*does not fit")
}

func TestItNoticesATimeThatIsPassedOver(t *testing.T) {
	newTopic(t, `{"series":"m","ts":%d,"value":%g}`, false).check(readings, `set time = "ts"`, passes)
}

func TestItNoticesATopicNotKeyedBySeries(t *testing.T) {
	topic := newTopic(t, plain, true)
	topic.check(readings, "verdict: .*repartition = true")
	topic.check(readings+"repartition = true", `m +30 .* 1m0s`, passes)
}

func TestTopicsWithNothingToShow(t *testing.T) {
	newTopic(t, "", false).check(readings, "no records yet", passes)
	topic := newTopic(t, plain, false)
	topic.check("[[stream]]\ntopic = 'typo'\n"+readings, "20 readings", "verdict: stream typo: .*does not exist")
	topic.check(readings+"include = ['x*']", "verdict: .*include and exclude")
}

func TestRecordsCannotCommandTheTerminal(t *testing.T) {
	for _, layout := range []string{"\x1b[2J%d%g", `{"series":"\u001b[2J","time":%d,"value":%g}`, `{"\u001b[2J":%[2]g,"ts":%[1]d}`} {
		if report := newTopic(t, layout, false).check(readings, `\[2J`); strings.Contains(report, "\x1b") {
			t.Errorf("an escape got through: %q", report)
		}
	}
}

func TestReadingsMergesASeriesInTimeOrder(t *testing.T) {
	cfg := newTopic(t, plain, true).configured(readings)
	stream, err := forecast.NewStream(cfg.Streams[0].Settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	found, refused, err := check.Readings(t.Context(), cfg, &cfg.Streams[0], stream, 1000)
	if len(found) != 30 || refused != 0 || err != nil {
		t.Fatalf("%d readings, %d refused: %v", len(found), refused, err)
	}
	for minute, reading := range found {
		if reading.Value != float64(minute)+0.5 {
			t.Errorf("reading %d is %g", minute, reading.Value)
		}
	}
}
