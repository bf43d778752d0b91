package deploy

import (
	"errors"
	"io"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"tidecast/daemon/config"
)

const token = "0123456789abcdef"

func TestComposeConfiguresTheDaemon(t *testing.T) {
	var compose struct {
		Services map[string]struct{ Environment map[string]string }
	}
	if err := yaml.Unmarshal([]byte(read(t, "compose.yaml")), &compose); err != nil {
		t.Fatal(err)
	}
	for name, value := range compose.Services["tidecast"].Environment {
		if strings.HasPrefix(value, "${") {
			value = token
		}
		t.Setenv(name, value)
	}
	cfg := must(config.Load("../config.toml"))(t)
	listeners := compose.Services["kafka"].Environment["KAFKA_ADVERTISED_LISTENERS"]
	if !strings.Contains(listeners, "INTERNAL://"+cfg.Kafka.Brokers[0]) || cfg.HTTP.Token != token {
		t.Errorf("the daemon has brokers %v and token %q; Kafka has %s", cfg.Kafka.Brokers, cfg.HTTP.Token, listeners)
	}
}

func TestKubernetesConfiguresTheDaemon(t *testing.T) {
	// Each document of the manifest fills in its own part.
	var manifest struct {
		Data map[string]string
		Spec struct {
			Template struct {
				Spec struct {
					Containers []struct {
						Env []struct{ Name, Value string }
					}
				}
			}
		}
	}
	documents := yaml.NewDecoder(strings.NewReader(read(t, "kubernetes.yaml")))
	for err := documents.Decode(&manifest); !errors.Is(err, io.EOF); err = documents.Decode(&manifest) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, variable := range manifest.Spec.Template.Spec.Containers[0].Env {
		if variable.Value == "" {
			variable.Value = token
		}
		t.Setenv(variable.Name, strings.ReplaceAll(variable.Value, "$(POD_IP)", "127.0.0.2"))
	}
	cfg := must(config.Load(writeTemporary(t, "config.toml", manifest.Data["config.toml"])))(t)
	if cfg.HTTP.Advertise != "http://127.0.0.2:9464" || cfg.HTTP.Token != token {
		t.Errorf("got %+v", cfg.HTTP)
	}
}
