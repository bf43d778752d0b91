package main

import (
	"github.com/alecthomas/kong"

	"tidecast/forecast"
	"tidecast/ingest"
)

// streamFlags are the flags that are also settings of a stream.
type streamFlags struct {
	Settings forecast.Settings `embed:""`

	mapping ingest.Mapping
}

// BeforeApply lays down the settings that the flags on the command line then override.
func (f *streamFlags) BeforeApply(*kong.Context) error {
	f.Settings = forecast.Defaults()
	return nil
}

// stream loads the model. A file ends, so none of its series is refused or evicted.
func (f *streamFlags) stream(encode forecast.Encoder) (*forecast.Stream, error) {
	settings := f.Settings
	settings.MaxSeries, settings.EvictAfter = 0, 0
	return forecast.NewStream(settings, encode)
}
