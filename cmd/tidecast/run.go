package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"tidecast/daemon"
	"tidecast/daemon/config"
)

type runCommand struct {
	Config string `default:"config.toml" env:"TIDECAST_CONFIG" placeholder:"FILE" help:"The configuration (default: config.toml)."`
}

func (*runCommand) Help() string {
	return `SIGTERM or Ctrl-C finishes what is in flight and commits it. SIGHUP loads the model files again.

Examples:

	tidecast run --config config.toml
	TIDECAST_KAFKA_BROKERS=kafka-1:9092,kafka-2:9092 tidecast run`
}

func (c *runCommand) Run(ctx context.Context) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	cfg, err := config.Load(c.Config)
	if err != nil {
		return err
	}
	d, err := daemon.New(ctx, cfg, buildVersion(), slog.Default())
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- d.Run(ctx) }()
	for {
		select {
		case <-hangups:
			d.Reload()
		case err := <-done:
			return err
		}
	}
}
