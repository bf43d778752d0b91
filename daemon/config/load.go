package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"strings"

	"github.com/BurntSushi/toml"
)

// Load reads a file, applies the environment's overrides, reads the secrets and validates it all.
func Load(path string) (*Config, error) {
	config, err := read(path)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(config.readSecrets(), config.Validate()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// LoadStreams is Load for the commands that never reach Kafka, and so need no brokers or secrets.
func LoadStreams(path string) ([]Stream, error) {
	config, err := read(path)
	if err != nil {
		return nil, err
	}
	if err := config.validateStreams(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config.Streams, nil
}

func read(path string) (*Config, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the configuration: %w", err)
	}
	config, err := parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, withoutSecrets(err))
	}
	if err := config.override(os.Environ()); err != nil {
		return nil, err
	}
	for i := range config.Streams {
		s := &config.Streams[i]
		s.Name = cmp.Or(s.Name, s.Topic)
	}
	return config, nil
}

func parse(text string) (*Config, error) {
	var tables map[string]any
	if _, err := toml.Decode(text, &tables); err != nil {
		return nil, err
	}
	if _, single := tables["stream"].(map[string]any); single {
		return nil, errors.New("write [[stream]], with double brackets")
	}
	if err := checkTypes(knownKeys(), "", tables); err != nil {
		return nil, err
	}
	// Streams are decoded in a second step, each over its own defaults.
	file := struct {
		Config
		Blocks []toml.Primitive `toml:"stream"`
	}{Config: *Default()}
	meta, err := toml.Decode(text, &file)
	if err != nil {
		return nil, err
	}
	for _, block := range file.Blocks {
		stream := NewStream("")
		if err := meta.PrimitiveDecode(block, &stream); err != nil {
			return nil, err
		}
		file.Streams = append(file.Streams, stream)
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return nil, unknownKey(unknown[0])
	}
	return &file.Config, nil
}

// withoutSecrets drops a syntax error's text where it might quote a secret.
func withoutSecrets(err error) error {
	syntax, ok := errors.AsType[toml.ParseError](err)
	if ok && (strings.HasSuffix(syntax.LastKey, "password") || strings.HasSuffix(syntax.LastKey, "token")) {
		return fmt.Errorf("line %d: %s must be a quoted string", syntax.Position.Line, syntax.LastKey)
	}
	return err
}

// readSecrets fills each secret whose key has a twin ending in _file from the file that this names.
func (c *Config) readSecrets() error {
	fields := maps.Collect(keys("", reflect.ValueOf(c).Elem()))
	for key, secret := range fields {
		file, ok := fields[key+"_file"]
		if !ok || file.String() == "" {
			continue
		}
		if secret.String() != "" {
			return fmt.Errorf("%s and %[1]s_file are both set; keep one", key)
		}
		content, err := os.ReadFile(file.String())
		if err != nil {
			return fmt.Errorf("%s_file: %w", key, err)
		}
		secret.SetString(strings.TrimRight(string(content), "\r\n"))
	}
	return nil
}
