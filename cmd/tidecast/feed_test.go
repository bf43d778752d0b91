package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"tidecast/daemon/demo"
)

// TestScriptsWithABroker gives each script a broker of its own, at $BROKER.
func TestScriptsWithABroker(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/broker",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			broker, err := demo.StartBroker(0)
			if err != nil {
				return err
			}
			env.Defer(broker.Close)
			env.Setenv("BROKER", broker.Addr())
			env.Setenv("TIDECAST_KAFKA_BROKERS", broker.Addr())
			return nil
		},
	})
}
