package main

import (
	"fmt"

	"github.com/alecthomas/kong"

	"tidecast/daemon/config"
	"tidecast/forecast"
	"tidecast/ingest"
)

// streamFlags are the flags that are also settings of a stream.
type streamFlags struct {
	Config   string            `placeholder:"FILE" help:"Take a stream's settings from this configuration. Flags override them."`
	Stream   string            `placeholder:"NAME" help:"The stream's name or topic, if the configuration has several."`
	Settings forecast.Settings `embed:""`

	mapping ingest.Mapping
}

// BeforeApply lays down the settings that the flags on the command line then override.
func (f *streamFlags) BeforeApply(command *kong.Context) error {
	f.Settings = forecast.Defaults()
	path, name := flagText(command, "config"), flagText(command, "stream")
	if path == "" {
		if name != "" {
			return fmt.Errorf("--stream %q needs --config", name)
		}
		return nil
	}
	streams, err := config.LoadStreams(path)
	if err != nil {
		return err
	}
	stream, err := chooseStream(streams, path, name)
	f.Settings, f.mapping = stream.Settings, stream.Mapping
	return err
}

// chooseStream finds a configuration's stream by its name or topic, or its only one.
func chooseStream(streams []config.Stream, path, name string) (config.Stream, error) {
	var names []string
	for _, stream := range streams {
		if stream.Name == name || stream.Topic == name || name == "" && len(streams) == 1 {
			return stream, nil
		}
		names = append(names, stream.Name)
	}
	return config.Stream{}, fmt.Errorf("%s has the streams %q: choose one with --stream", path, names)
}

// flagText is the value of a flag that has been parsed but not yet stored.
func flagText(command *kong.Context, name string) (text string) {
	for _, flag := range command.Flags() {
		if flag.Name == name {
			text, _ = command.FlagValue(flag).(string)
		}
	}
	return text
}

// stream loads the model. A file ends, so none of its series is refused or evicted.
func (f *streamFlags) stream(encode forecast.Encoder) (*forecast.Stream, error) {
	settings := f.Settings
	settings.MaxSeries, settings.EvictAfter = 0, 0
	return forecast.NewStream(settings, encode)
}
