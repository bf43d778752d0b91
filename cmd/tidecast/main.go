// Command tidecast forecasts Kafka streams and files. It owns flags and wiring, a file a command.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	completion "github.com/jotaen/kong-completion"

	"tidecast/daemon/config"
)

// version is set by the release build.
var version string

// commandLine lists the commands. Each has a method Run(context.Context) error, whose context ends
// on Ctrl-C or SIGTERM, and a method Help that gives examples.
type commandLine struct {
	Demo  demoCommand  `cmd:"" help:"Try it: a broker, a feed, the daemon and its page, with nothing to install."`
	Run   runCommand   `cmd:"" help:"Forecast Kafka topics, as a daemon."`
	Check checkCommand `cmd:"" help:"Try a configuration on its topics' newest records."`
	Feed  feedCommand  `cmd:"" help:"Publish a file's readings to a topic."`

	LogFormat string           `enum:"text,json" default:"text" env:"TIDECAST_LOG_FORMAT" help:"Form of the logs on standard error: text or json."`
	LogLevel  slog.Level       `default:"info" env:"TIDECAST_LOG_LEVEL" placeholder:"LEVEL" help:"Least level that is logged: debug, info, warn or error."`
	Version   kong.VersionFlag `help:"Show the version."`

	Forecast forecastCommand `cmd:"" help:"Forecast each series of a file."`
	Replay   replayCommand   `cmd:"" help:"Print the messages that the daemon would publish for a file."`
	Backtest backtestCommand `cmd:"" help:"Measure accuracy and calibration on a file, beside naive forecasts."`
	Name     nameCommand     `cmd:"" help:"Learn the names of incidents from a few past examples."`
	Train    trainCommand    `cmd:"" help:"Meta-train a model on files and synthetic series."`
	Adapt    adaptCommand    `cmd:"" help:"Adapt a model to your own series, without forgetting."`

	Completion completion.Completion `cmd:"" help:"Set up tab completion for bash, zsh or fish."`
}

// Exit statuses, beside 0 for success.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 128 + int(syscall.SIGINT)
)

func main() {
	// Collecting garbage while the model loads would be a third of the cost of a small forecast.
	usual := debug.SetGCPercent(800)
	time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(usual) })
	os.Exit(execute(os.Args[1:]))
}

func execute(args []string) int {
	var cli commandLine
	parser := kong.Must(&cli,
		kong.Name("tidecast"),
		kong.Description("Forecasts and anomaly scores for Kafka streams and for files."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
		kong.WithHyphenPrefixedParameters(true), // --missing -200
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(readDuration)),
		kong.Vars{"version": "tidecast " + buildVersion()},
	)
	completion.Register(parser)
	if len(args) == 0 || args[0] == "help" {
		args = append(slices.Clone(args[min(len(args), 1):]), "--help")
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "tidecast: %v\nTry '%s --help'.\n", err, commandOf(err))
		return exitUsage
	}
	slog.SetDefault(slog.New(cli.logHandler()))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.
	command.BindTo(ctx, (*context.Context)(nil))
	switch err := command.Run(); {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		return exitInterrupted
	default:
		fmt.Fprintln(os.Stderr, "tidecast:", err)
		return exitFailure
	}
}

// readDuration differs from the parser's own in saying what it would accept.
func readDuration(flag *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := flag.Scan.PopValueInto("duration", &text); err != nil {
		return err
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		return fmt.Errorf("%q is not %s", text, config.WantDuration)
	}
	target.SetInt(int64(duration))
	return nil
}

// commandOf names the command whose arguments could not be parsed.
func commandOf(err error) string {
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil && parse.Context.Selected() != nil {
		return parse.Context.Selected().FullPath()
	}
	return "tidecast"
}

func (c *commandLine) logHandler() slog.Handler {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.NewJSONHandler(os.Stderr, options)
	}
	return slog.NewTextHandler(os.Stderr, options)
}

// buildVersion is the release's version, or else the one that Go derived from the repository.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
