package config

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"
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
	return &file.Config, checkUnits(tables)
}

// keys yields each key below a struct, as a dotted path after prefix, with the field that it sets.
func keys(prefix string, table reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for field, value := range table.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			switch {
			case name == "-" || !field.IsExported():
			case value.Kind() == reflect.Struct:
				inner := prefix
				if name != "" {
					inner += name + "."
				}
				for key, leaf := range keys(inner, value) {
					if !yield(key, leaf) {
						return
					}
				}
			case !yield(prefix+name, value):
				return
			}
		}
	}
}

// knownKeys gives the type of every key, those of a stream under "stream".
func knownKeys() map[string]reflect.Type {
	known := map[string]reflect.Type{}
	for prefix, table := range map[string]any{"": Config{}, "stream.": Stream{}} {
		for key, field := range keys(prefix, reflect.ValueOf(table)) {
			known[key] = field.Type()
		}
	}
	return known
}

func unknownKey(key toml.Key) error {
	const maxTypos = 2
	name, nearest, best := key.String(), "", maxTypos+1
	for known := range knownKeys() {
		distance := levenshtein.ComputeDistance(name, known)
		if strings.HasSuffix(known, "."+key[len(key)-1]) { // The right key in the wrong block.
			distance = min(distance, maxTypos)
		}
		if distance < best || distance == best && known < nearest {
			nearest, best = known, distance
		}
	}
	if nearest == "" {
		return fmt.Errorf("unknown key %s; docs/configuration.md lists the keys", name)
	}
	return fmt.Errorf("unknown key %s; did you mean %s?", name, nearest)
}

var durationType = reflect.TypeFor[time.Duration]()

// checkUnits refuses a duration written as a bare number, which the decoder takes for nanoseconds.
func checkUnits(tables map[string]any) error {
	known := knownKeys()
	var faults []error
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, inner := range value {
				visit(strings.TrimPrefix(key+"."+strings.ToLower(name), "."), inner)
			}
		case []map[string]any:
			for _, table := range value {
				visit(key, table)
			}
		case []any:
			for _, element := range value {
				visit(key, element)
			}
		case int64:
			if value != 0 && known[key] == durationType {
				faults = append(faults, fmt.Errorf(`%s is %d: want a unit, as in "%[2]ds"`, key, value))
			}
		}
	}
	visit("", tables)
	return errors.Join(faults...)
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
