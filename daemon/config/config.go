// Package config owns config.toml: its keys, their defaults, overrides from the environment, and
// the names of the topics that follow from it. The daemon and every command load it here.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"time"

	"tidecast/daemon/cluster"
	"tidecast/daemon/page"
	"tidecast/forecast"
	"tidecast/ingest"
	"tidecast/sink/alertmanager"
)

// Config is the whole configuration. Load it, or start from [Default] and [NewStream].
type Config struct {
	Kafka          Kafka          `toml:"kafka"`
	Streams        []Stream       `toml:"-"`
	Output         Output         `toml:"output"`
	State          State          `toml:"state"`
	SchemaRegistry SchemaRegistry `toml:"schema_registry"`
	HTTP           HTTP           `toml:"http"`
	Alertmanager   Alertmanager   `toml:"alertmanager"`
}

// Connection is the part of [Kafka] that reaches the brokers.
type Connection = cluster.Config

// Kafka is the [kafka] block.
type Kafka struct {
	Connection
	Group string `toml:"group"`
	// SessionTimeout is how long a dead instance keeps its partitions.
	SessionTimeout time.Duration `toml:"session_timeout"`
	// Replicas is the replication factor of the topics that the daemon creates; 0 for up to three.
	Replicas int `toml:"replicas"`
}

// Stream is one [[stream]] block.
type Stream struct {
	// Name tells the stream apart in ids, metrics and its own topics. It is the topic unless given.
	Name  string `toml:"name"`
	Topic string `toml:"topic"`
	// Output replaces output.topic for this stream.
	Output string `toml:"output"`
	// Start is where a new group begins: oldest or newest.
	Start string `toml:"start"`
	// Repartition is nil to follow the format, and to check that other input is keyed by series.
	Repartition *bool `toml:"repartition"`
	// SilentAfter is how long a partition may receive nothing before that is an incident; 0 for ever.
	SilentAfter time.Duration `toml:"silent_after"`

	ingest.Mapping
	forecast.Settings
}

// Output is the [output] block.
type Output struct {
	Topic string `toml:"topic"`
	// Alerts and DeadLetters are named after Topic unless given.
	Alerts      string `toml:"alerts"`
	DeadLetters string `toml:"dead_letters"`
}

// State is the [state] block.
type State struct {
	// SnapshotInterval is the longest that a change to a series goes without a snapshot.
	SnapshotInterval time.Duration `toml:"snapshot_interval"`
}

// SchemaRegistry is the [schema_registry] block.
type SchemaRegistry struct {
	URL          string      `toml:"url"`
	Username     string      `toml:"username"`
	Password     string      `toml:"password"`
	PasswordFile string      `toml:"password_file"`
	TLS          cluster.TLS `toml:"tls"`
}

// HTTP is the [http] block.
type HTTP struct {
	page.Config
	TokenFile string `toml:"token_file"`
}

// Alertmanager is the [alertmanager] block.
type Alertmanager struct {
	alertmanager.Config
	BearerTokenFile string `toml:"bearer_token_file"`
}

// Default returns the configuration of an empty file, which lacks brokers and streams.
func Default() *Config {
	return &Config{
		Kafka:  Kafka{Group: "tidecast", SessionTimeout: 30 * time.Second},
		Output: Output{Topic: "forecasts"},
		State:  State{SnapshotInterval: 30 * time.Minute},
		HTTP:   HTTP{Config: page.Config{Listen: page.DefaultListen}},
	}
}

// NewStream returns a stream with the default settings.
func NewStream(topic string) Stream {
	return Stream{Name: topic, Topic: topic, Start: "oldest", Settings: forecast.Defaults()}
}

// Repartitioned reports whether the stream's readings pass through a topic keyed by series.
func (s *Stream) Repartitioned() bool {
	if s.Repartition != nil {
		return *s.Repartition
	}
	return s.Unkeyed()
}

// Open returns a client of the registry, or nil if none is configured.
func (r *SchemaRegistry) Open() (*ingest.Registry, error) {
	if r.URL == "" {
		return nil, nil
	}
	tls, err := r.TLS.Load()
	if err != nil {
		return nil, fmt.Errorf("schema_registry.%w", err)
	}
	return ingest.NewRegistry(ingest.RegistryOptions{URL: r.URL, Username: r.Username, Password: r.Password, TLS: tls})
}

// Topics names the topics of one stream.
type Topics struct {
	// Source is the user's topic. Input is the one whose partitions own series: the same, unless
	// the stream is repartitioned.
	Source, Input                          string
	Changelog, Output, Alerts, DeadLetters string
}

// Written lists the topics that the daemon writes to.
func (t Topics) Written() []string {
	written := []string{t.Output, t.Alerts, t.DeadLetters, t.Changelog}
	if t.Input != t.Source {
		written = append(written, t.Input)
	}
	return written
}

// Topics names a stream's topics.
func (c *Config) Topics(s *Stream) Topics {
	own := c.Kafka.Group + "." + s.Name
	topics := Topics{
		Source:      s.Topic,
		Input:       s.Topic,
		Output:      cmp.Or(s.Output, c.Output.Topic),
		Alerts:      cmp.Or(c.Output.Alerts, c.Output.Topic+".alerts"),
		DeadLetters: cmp.Or(c.Output.DeadLetters, c.Output.Topic+".dead-letters"),
	}
	if s.Repartitioned() {
		own += ".keyed"
		topics.Input = own
	}
	topics.Changelog = own + ".changelog"
	return topics
}

// Validate names each key that the daemon could not work with.
func (c *Config) Validate() error {
	faults := []error{c.Kafka.Validate(), c.HTTP.Validate(), c.Alertmanager.Validate(), c.validateStreams(), c.validateTopics(), c.validateRegistry()}
	require := func(ok bool, key string, value any, want string) {
		if !ok {
			faults = append(faults, fmt.Errorf("%s is %v: want %s", key, value, want))
		}
	}
	require(c.Kafka.SessionTimeout >= 100*time.Millisecond && c.Kafka.SessionTimeout <= time.Hour,
		"kafka.session_timeout", c.Kafka.SessionTimeout, `a duration that the brokers allow, by default "6s" to "30m"`)
	require(c.Kafka.Replicas >= 0, "kafka.replicas", c.Kafka.Replicas, "a replication factor, such as 3")
	require(c.State.SnapshotInterval > 0, "state.snapshot_interval", c.State.SnapshotInterval, `a duration such as "30m"`)
	return errors.Join(faults...)
}

func (c *Config) validateStreams() error {
	if len(c.Streams) == 0 {
		return errors.New(`there is no stream; add a [[stream]] block with a line such as topic = "readings"`)
	}
	var faults []error
	for i := range c.Streams {
		s := &c.Streams[i]
		err := errors.Join(s.Mapping.Validate(), s.Settings.Validate())
		if s.Start != "oldest" && s.Start != "newest" {
			err = errors.Join(err, fmt.Errorf("start is %q: want oldest or newest", s.Start))
		}
		if s.SilentAfter < 0 {
			err = errors.Join(err, fmt.Errorf(`silent_after is %v: want a duration such as "10m"`, s.SilentAfter))
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("stream %d (%s): %w", i+1, s.Name, err))
		}
	}
	return errors.Join(faults...)
}

func (c *Config) validateRegistry() error {
	if url := c.SchemaRegistry.URL; url != "" {
		if _, err := ingest.NewRegistry(ingest.RegistryOptions{URL: url}); err != nil {
			return fmt.Errorf("schema_registry.%w", err)
		}
		return nil
	}
	for i, s := range c.Streams {
		if s.NeedsRegistry() {
			return fmt.Errorf("stream %d: format %q needs schema_registry.url", i+1, s.Format)
		}
	}
	return nil
}

// The length is checked apart, since a counted repeat would take milliseconds to compile at each start.
const longestTopicName = 249

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

func (c *Config) validateTopics() error {
	names, sources := map[string]bool{}, map[string]*Stream{}
	for i, s := range c.Streams {
		if s.Topic == "" {
			return fmt.Errorf("stream %d: topic is missing", i+1)
		}
		if names[s.Name] {
			return fmt.Errorf("stream %d: an earlier stream is also called %q; give each its own name", i+1, s.Name)
		}
		if other := sources[s.Topic]; other != nil && other.Repartitioned() != s.Repartitioned() {
			return fmt.Errorf("stream %d: repartition must be the same for all streams of topic %q", i+1, s.Topic)
		}
		names[s.Name], sources[s.Topic] = true, &s
	}
	for i := range c.Streams {
		s := &c.Streams[i]
		topics := c.Topics(s)
		for _, name := range [][2]string{
			{"topic", s.Topic}, {"name", s.Name}, {"kafka.group", c.Kafka.Group}, {"the output topic", topics.Output},
			{"output.alerts", topics.Alerts}, {"output.dead_letters", topics.DeadLetters}, {"the changelog topic", topics.Changelog},
		} {
			if len(name[1]) > longestTopicName || !topicName.MatchString(name[1]) {
				return fmt.Errorf("stream %d: %s is %q: want up to 249 letters, digits, dots, dashes and underscores", i+1, name[0], name[1])
			}
		}
		for _, topic := range topics.Written() {
			if sources[topic] != nil {
				return fmt.Errorf("stream %d: topic %q would be both read and written, which never ends", i+1, topic)
			}
		}
	}
	return nil
}
