package main

import (
	"context"
	"fmt"
	"os"

	"tidecast/daemon/check"
	"tidecast/daemon/config"
)

type checkCommand struct {
	Config  string `default:"config.toml" env:"TIDECAST_CONFIG" placeholder:"FILE" help:"The configuration (default: config.toml)."`
	Records int    `default:"200" placeholder:"N" help:"How many of each partition's newest records to read (default: 200)."`
	Offline bool   `help:"Validate the file only, and reach nothing."`
}

func (*checkCommand) Help() string {
	return `Shows the series, times, values and steps that the daemon would find in each topic's newest records. If the mapping does not fit them, it proposes one and fails. It joins no group and writes nothing.

Examples:

	tidecast check --config config.toml
	tidecast check --records 2000`
}

func (c *checkCommand) Validate() error {
	if c.Records < 1 {
		return fmt.Errorf("--records is %d: want at least 1", c.Records)
	}
	return nil
}

func (c *checkCommand) Run(ctx context.Context) error {
	cfg, err := config.Load(c.Config)
	if err != nil {
		return err
	}
	fmt.Printf("%s is valid.\n", c.Config)
	if c.Offline {
		return nil
	}
	return check.Run(ctx, os.Stdout, cfg, c.Records)
}
