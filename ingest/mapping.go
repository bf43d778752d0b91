package ingest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tidecast/ingest/literal"
)

// Mapping says where a stream's payloads keep their readings. The zero value reads
// {"series":…,"time":…,"value":…}. Fields are given by path (see docs/inputs.md); in a CSV file,
// by the column's name or number.
type Mapping struct {
	// Format is the payload's encoding or the name of its producer; json by default.
	Format string `toml:"format"`
	// Each is the array whose elements are the events. Other paths then start at an event.
	Each string `toml:"each"`
	// Where keeps only the events in which every given field has one of its given values.
	Where map[string]List `toml:"where"`
	// Series lists the fields whose values, joined by slashes, name the series.
	Series List `toml:"series"`
	// Labels lists fields, or objects of fields, that join the name as {key=value}.
	Labels List `toml:"labels"`
	// Time is the field with the reading's time.
	Time string `toml:"time"`
	// TimeFormat is an epoch unit (s, ms, us, ns), day-first, month-first or a layout.
	TimeFormat string `toml:"time_format"`
	// Value lists the fields to forecast.
	Value List `toml:"value"`
	// Booleans makes true and false the readings 1 and 0.
	Booleans bool `toml:"booleans"`
	// DecimalScale names the fields that are Kafka Connect decimals without their schema.
	DecimalScale map[string]int `toml:"decimal_scale"`
	// Chunk describes a block of channels by samples, which takes the place of Value.
	Chunk Chunk `toml:"chunk"`
	// Covariates lists the fields that travel with each reading and may explain it.
	Covariates List `toml:"covariates"`
	// Ahead gives, for a covariate, the array or the fields with its values 1, 2, … steps later.
	Ahead map[string]List `toml:"ahead"`
	// Counters are patterns for the series that only ever accumulate.
	Counters List `toml:"counters"`
}

// List is a list of strings. The configuration may give one item alone, and numbers or booleans as items.
type List []string

// UnmarshalTOML implements toml.Unmarshaler.
func (l *List) UnmarshalTOML(data any) error {
	items, ok := data.([]any)
	if !ok {
		items = []any{data}
	}
	*l = make(List, len(items))
	for i, item := range items {
		switch item.(type) {
		case string, int64, float64, bool:
			(*l)[i] = fmt.Sprint(item)
		default:
			return fmt.Errorf("want a string or a list of strings, not %v (put a key with points in quotes)", item)
		}
	}
	return nil
}

// The formats. All but influx and otlp become a JSON tree, to which the mapping's paths apply.
const (
	FormatJSON       = "json"
	FormatTelegraf   = "telegraf"
	FormatPrometheus = "prometheus"
	FormatConnect    = "connect"
	FormatDebezium   = "debezium"
	FormatInflux     = "influx"
	FormatOTLP       = "otlp"
	FormatAvro       = "avro"
	FormatProtobuf   = "protobuf"
	FormatJSONSchema = "json-schema"
)

var formats = []string{
	FormatJSON, FormatTelegraf, FormatPrometheus, FormatConnect, FormatDebezium,
	FormatInflux, FormatOTLP, FormatAvro, FormatProtobuf, FormatJSONSchema,
}

// Unkeyed reports whether the format's producers, as they come, spread one series over all
// partitions, so that its readings must be repartitioned by series.
func (m Mapping) Unkeyed() bool {
	return m.Format == FormatPrometheus || m.Format == FormatOTLP || m.Format == FormatDebezium
}

// NeedsRegistry reports whether the format cannot be read without a schema registry.
func (m Mapping) NeedsRegistry() bool { return m.Format == FormatAvro || m.Format == FormatProtobuf }

// withPreset fills in what the format implies and the user left open.
func (m Mapping) withPreset() Mapping {
	var preset Mapping
	switch m.Format {
	case FormatTelegraf:
		preset = Mapping{Series: List{"name"}, Labels: List{"tags"}, Time: "timestamp", Value: List{"fields.*"}}
	case FormatPrometheus:
		preset = Mapping{
			Series: List{"name"}, Labels: List{"labels"}, Time: "timestamp", Value: List{"value"},
			Counters: List{"*_total", "*_count", "*_sum", "*_bucket"},
		}
	}
	return m.OrElse(preset)
}

// OrElse takes from other the fields that m does not name.
func (m Mapping) OrElse(other Mapping) Mapping {
	for _, setting := range [...]struct{ own, other *List }{
		{&m.Series, &other.Series}, {&m.Labels, &other.Labels}, {&m.Value, &other.Value}, {&m.Counters, &other.Counters},
	} {
		if *setting.own == nil {
			*setting.own = *setting.other
		}
	}
	if m.Time == "" {
		m.Time = other.Time
	}
	return m
}

// Validate reports the first setting that makes no sense, by its key in the configuration.
func (m Mapping) Validate() error {
	if m.Format != "" && !slices.Contains(formats, m.Format) {
		return fmt.Errorf("format: %q is none of %s", m.Format, strings.Join(formats, ", "))
	}
	if err := literal.CheckTimeFormat(m.TimeFormat); err != nil {
		return fmt.Errorf("time_format: %w", err)
	}
	if key := m.foreignKey(); key != "" {
		return fmt.Errorf("%s: has no meaning for format %q; choose series with include and exclude", key, m.Format)
	}
	if m.Format == FormatDebezium && m.Time == "" {
		return errors.New(`time: name the row's own time column, or "$timestamp" for the time of the change`)
	}
	for _, covariate := range slices.Sorted(maps.Keys(m.Ahead)) {
		if !slices.Contains(m.Covariates, covariate) {
			return fmt.Errorf("ahead: %q is not among the covariates %q", covariate, []string(m.Covariates))
		}
	}
	for _, field := range slices.Sorted(maps.Keys(m.DecimalScale)) {
		if scale := m.DecimalScale[field]; scale < -maxDecimalScale || scale > maxDecimalScale {
			return fmt.Errorf("decimal_scale: %d for %q is not within ±%d", scale, field, maxDecimalScale)
		}
	}
	if m.Value != nil && len(m.Value) == 0 {
		return errors.New("value: the list is empty")
	}
	if m.Chunk.Given() {
		return m.Chunk.validate(m)
	}
	return nil
}

// foreignKey finds a setting that a format with a fixed structure would have to ignore.
func (m Mapping) foreignKey() string {
	if m.Format != FormatInflux && m.Format != FormatOTLP {
		return ""
	}
	otlp := m.Format == FormatOTLP
	for _, setting := range [...]struct {
		key string
		set bool
	}{
		{"each", m.Each != ""}, {"where", m.Where != nil}, {"series", m.Series != nil}, {"labels", m.Labels != nil},
		{"time", m.Time != ""}, {"decimal_scale", m.DecimalScale != nil}, {"chunk", m.Chunk.Given()}, {"ahead", m.Ahead != nil},
		{"value", otlp && m.Value != nil}, {"covariates", otlp && m.Covariates != nil}, {"time_format", otlp && m.TimeFormat != ""},
	} {
		if setting.set {
			return setting.key
		}
	}
	return ""
}
