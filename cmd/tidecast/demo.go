package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"tidecast/daemon"
	"tidecast/daemon/cluster"
	"tidecast/daemon/config"
	"tidecast/daemon/demo"
	"tidecast/ingest"
	"tidecast/ingest/datafile"
)

type demoCommand struct {
	File       string  `arg:"" optional:"" type:"existingfile" help:"Readings to feed; without a file, simulated meters, EEG and trades."`
	Rate       float64 `default:"1000" placeholder:"N" help:"Readings a second from the file (default: 1000); 0 for flat out."`
	KafkaPort  uint16  `default:"9092" placeholder:"PORT" help:"The broker's port on 127.0.0.1 (default: 9092); 0 for any free one."`
	Listen     string  `default:"127.0.0.1:9464" placeholder:"ADDRESS" help:"The page's address, on loopback (default: 127.0.0.1:9464)."`
	BrokerOnly bool    `help:"Start only the broker, with the topics readings and forecasts."`

	streamFlags `embed:""`
	fileFlags   `embed:""`
}

func (*demoCommand) Help() string {
	return `Starts a broker that speaks Kafka's protocol, a feed, the daemon and its page, and serves until Ctrl-C. The broker keeps its topics in memory, which takes about 4 KB for each reading of a file.

Examples:

	tidecast demo
	tidecast demo meters.csv --rate 0 --horizon 48
	tidecast demo --broker-only`
}

func (c *demoCommand) Validate() error {
	switch {
	case c.BrokerOnly && c.File != "":
		return errors.New("--broker-only feeds nothing; leave the file out, and give it to 'tidecast feed'")
	case !(c.Rate >= 0):
		return fmt.Errorf("--rate is %v: want readings a second, or 0 for flat out", c.Rate)
	}
	return nil
}

func (c *demoCommand) Run(ctx context.Context) error {
	start := demo.StartBroker
	if c.File == "" && !c.BrokerOnly {
		start = demo.StartForgetfulBroker // A simulation never ends.
	}
	broker, err := start(int(c.KafkaPort))
	if err != nil {
		return fmt.Errorf("%w; choose another port with --kafka-port", err)
	}
	defer broker.Close()
	if c.BrokerOnly {
		warn("the broker is at %s, with the topics %s and %s; Ctrl-C stops it", broker.Addr(), demo.ReadingsTopic, demo.ForecastsTopic)
		<-ctx.Done()
		return nil
	}
	if err := c.serve(ctx, broker); ctx.Err() == nil {
		return err
	}
	return nil
}

func (c *demoCommand) serve(ctx context.Context, broker *demo.Broker) error {
	cfg := c.configure(broker)
	if cfg.HTTP.Validate() != nil {
		return fmt.Errorf("--listen is %q: want a loopback address such as 127.0.0.1:8080; 'tidecast run' can serve others", c.Listen)
	}
	d, err := daemon.New(ctx, cfg, buildVersion(), slog.New(troubleOnly{slog.Default().Handler()}))
	if listening, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%w; choose another address with --listen", listening)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Open %s for the live page. Ctrl-C stops the demo.\nKafka is at %s; try: kcat -C -b %[2]s -t %s\n",
		d.URL(), broker.Addr(), demo.ForecastsTopic)
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() { // Nothing waits for the feed, since a read from standard input cannot be interrupted.
		if err := c.feed(ctx, cfg.Kafka.Connection); err != nil {
			fail(err)
		}
	}()
	parts, running := errgroup.WithContext(ctx)
	parts.Go(func() error { return d.Run(running) })
	parts.Go(func() error { return demo.Watch(running, os.Stdout, d, broker) })
	return cmp.Or(parts.Wait(), context.Cause(ctx))
}

func (c *demoCommand) configure(broker *demo.Broker) *config.Config {
	stream := config.NewStream(demo.ReadingsTopic)
	stream.Settings, stream.Mapping = c.Settings, c.over(c.mapping).Plain()
	stream.EvictAfter = 0 // A file's series may come one after another, years apart.
	cfg := config.Default()
	cfg.Kafka.Brokers = []string{broker.Addr()}
	cfg.Streams = []config.Stream{stream}
	cfg.HTTP.Listen = c.Listen
	return cfg
}

func (c *demoCommand) feed(ctx context.Context, connection cluster.Config) error {
	client, err := cluster.Dial(connection, demo.ReadingsTopic)
	if err != nil {
		return err
	}
	defer client.Close()
	if c.File == "" {
		_, err = publish(ctx, client, demo.ReadingsTopic, demo.NewSimulation(1, time.Now()), ingest.NewEncoder(ingest.Mapping{}), 0)
		return err
	}
	rules, err := c.Settings.Compile()
	if err != nil {
		return err
	}
	file, err := datafile.Open(c.File, c.options(c.mapping, rules.Zone(), c.Settings.Step))
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = publish(ctx, client, demo.ReadingsTopic, file, ingest.NewEncoder(c.over(c.mapping)), c.Rate)
	return err
}

// troubleOnly keeps routine logs from scrolling the forecasts away, unless debugging is on.
type troubleOnly struct{ slog.Handler }

func (h troubleOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return h.Handler.Enabled(ctx, slog.LevelDebug) || level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

func (h troubleOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return troubleOnly{h.Handler.WithAttrs(attrs)}
}
