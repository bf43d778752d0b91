package ingest

// Mapping says where a stream's payloads keep their readings. The zero value reads
// {"series":…,"time":…,"value":…}. In a CSV file, paths are column names.
type Mapping struct {
	// Format is the payload's encoding or the name of its producer; json by default.
	Format string `toml:"format"`
	// Series lists the fields whose values, joined by slashes, name the series.
	Series List `toml:"series"`
	// Time is the field with the reading's time.
	Time string `toml:"time"`
	// TimeFormat is an epoch unit (s, ms, us, ns), day-first, month-first or a layout.
	TimeFormat string `toml:"time_format"`
	// Value lists the fields to forecast.
	Value List `toml:"value"`
	// Covariates lists the fields that travel with each reading and may explain it.
	Covariates List `toml:"covariates"`
}

// List is a list of strings that the configuration may also give as one string.
type List []string

// Unkeyed reports whether the format's producers, as they come, spread one series over all
// partitions, so that its readings must be repartitioned by series.
func (m Mapping) Unkeyed() bool {
	return m.Format == "prometheus" || m.Format == "otlp" || m.Format == "debezium"
}

// Validate reports the first setting that makes no sense, by its key in the configuration.
func (m Mapping) Validate() error {
	_, err := NewDecoder(m, nil, nil)
	return err
}
