package config

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const smallest = "[kafka]\nbrokers = [\"127.0.0.1:9092\"]\n[[stream]]\ntopic = \"readings\"\n"

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	config, err := Load(write(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestTheRootConfigurationLoadsWithEveryExampleSwitchedOn(t *testing.T) {
	text, err := os.ReadFile("../../config.toml")
	if err != nil {
		t.Fatal(err)
	}
	config := mustLoad(t, string(text))
	want := Topics{"readings", "readings", "tidecast.readings.changelog", "forecasts", "forecasts.alerts", "forecasts.dead-letters"}
	if got := config.Topics(&config.Streams[0]); got != want {
		t.Errorf("the topics are %+v", got)
	}
	t.Setenv("TIDECAST_KAFKA_SASL_PASSWORD_FILE", write(t, "secret\n"))
	config = mustLoad(t, regexp.MustCompile(`(?m)^# (\[|\w+ = )`).ReplaceAllString(string(text), "$1"))
	if config.Kafka.SASL.Password != "secret" || config.Streams[0].Timezone != "Europe/Paris" {
		t.Errorf("got %+v", config)
	}
}

func TestEachStreamHasItsOwnDefaults(t *testing.T) {
	streams := mustLoad(t, smallest+"quantiles = [0.5]\nevery = 0\n[[stream]]\ntopic = \"metrics\"\nformat = \"prometheus\"").Streams
	first, second := &streams[0], &streams[1]
	if len(first.Quantiles) != 1 || first.Every != 0 || first.Repartitioned() ||
		len(second.Quantiles) != 9 || second.Every != 1 || second.Name != "metrics" || !second.Repartitioned() {
		t.Errorf("got %+v", streams)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const secret = "hunter"
	for text, want := range map[string]string{
		"":                                                "kafka.brokers is missing",
		"[kafka]\nbrokers = [\"a\"]":                      `"a" is not host:port`,
		"[kafka]\nbrokers = [\"a:1\"]":                    "there is no stream",
		"[kafka]\nbrokers = \"a:1\"":                      "kafka.brokers: want a list in square brackets",
		"[stream]\ntopic = \"a\"":                         "double brackets",
		smallest + "horizen = 3":                          "unknown key stream.horizen; did you mean stream.horizon?",
		smallest + "group = \"g\"":                        "did you mean kafka.group?",
		smallest + "[nonsense]\nx = 1":                    "unknown key nonsense",
		smallest + "horizon = 0":                          "stream 1 (readings): horizon is 0",
		smallest + "horizon = \"many\"":                   "stream.horizon",
		smallest + "step = 60":                            "stream.step: want a duration with a unit",
		smallest + "step = \"1d\"":                        `"24h"`,
		smallest + "where = \"a = b\"":                    "stream.where: want a table",
		smallest + "floor = \"0\"":                        "stream.floor: want a number",
		smallest + "format = \"avro\"":                    "needs schema_registry.url",
		smallest + "[schema_registry]\nurl = \"x\"":       "schema_registry.url: want http",
		smallest + "[http]\nlisten = \"localhost:99999\"": "not a host and port",
		smallest + "[[streams]]":                          "did you mean stream?",
		smallest + "start = \"now\"":                      "want oldest or newest",
		smallest + "name = \"a b\"":                       `name is "a b"`,
		smallest + "output = \"readings\"":                "both read and written",
		smallest + "[[stream]]\nhorizon = 2":              "stream 2: topic is missing",

		smallest + "[[stream]]\ntopic = \"readings\"":                                   "give each its own name",
		smallest + "[[stream]]\ntopic = \"readings\"\nname = \"b\"\nrepartition = true": "must be the same",
		smallest + "[kafka.tls]\ncert_file = \"c\"":                                     "go together",
		smallest + "[kafka.sasl]\npassword = " + secret:                                 "line 6: kafka.sasl.password must be a quoted string",
		smallest + "[kafka.sasl]\npassword_file = \"absent\"":                           "kafka.sasl.password_file: open absent",
		smallest + "[http]\ntoken = \"" + secret + "\"\ntoken_file = \"t\"":             "both set",
	} {
		if _, err := Load(write(t, text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%q gives %v; want %q", text, err, want)
		}
	}
}

func TestTheEnvironmentOverridesTheFile(t *testing.T) {
	for name, value := range map[string]string{
		"KAFKA_BROKERS": "a:1, b:2", "KAFKA_TLS_ENABLED": "true", "STATE_SNAPSHOT_INTERVAL": "5m", "HTTP_LISTEN": "localhost:1",
		"STREAM_HORIZON": "6", "STREAM_2_HORIZON": "7", "STREAM_1_QUANTILES": "0.25,0.75", "STREAM_FLOOR": "0",
		"STREAM_VALUE": "kw", "ALERTMANAGER_LABELS": `{team = "grid"}`,
		"KAFKA_SERVICE_HOST": "set by Kubernetes", "LOG_FORMAT": "json",
	} {
		t.Setenv(variablePrefix+name, value)
	}
	c := mustLoad(t, smallest+"horizon = 2\n[[stream]]\ntopic = \"other\"")
	first, second := &c.Streams[0], &c.Streams[1]
	if !slices.Equal(c.Kafka.Brokers, []string{"a:1", "b:2"}) || !c.Kafka.TLS.Enabled || c.State.SnapshotInterval != 5*time.Minute ||
		c.HTTP.Listen != "localhost:1" || c.Alertmanager.Labels["team"] != "grid" || first.Horizon != 6 || second.Horizon != 7 ||
		!slices.Equal(first.Quantiles, []float64{0.25, 0.75}) || second.Floor == nil || second.Value[0] != "kw" {
		t.Errorf("got %+v", c)
	}
}

func TestABadVariableIsNamed(t *testing.T) {
	for _, name := range []string{"TIDECAST_KAFKA_BROKER", "TIDECAST_STREAM_HORIZON", "TIDECAST_STREAM_2_MODEL", "TIDECAST_STREAM_STEP"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "x")
			if _, err := Load(write(t, smallest)); err == nil || !strings.Contains(err.Error(), name) {
				t.Error(err)
			}
		})
	}
}

func TestTheManualListsEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for key := range knownKeys() {
		if name := key[strings.LastIndex(key, ".")+1:]; !regexp.MustCompile("[`.]" + name + "`").Match(manual) {
			t.Errorf("docs/configuration.md lacks %s", key)
		}
	}
}
