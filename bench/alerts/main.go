// Command alerts makes labelled series for tuning the detector, and measures its false alerts and
// the calibration of its tail probabilities.
package main

import (
	"math/rand/v2"

	"github.com/alecthomas/kong"
)

// source says which series to work on.
type source struct {
	Files  []string `arg:"" optional:"" type:"existingfile" help:"Files of real series. Without any, series are simulated."`
	Count  int      `default:"10" help:"Series from each file, or of each simulated family."`
	Length int      `default:"5000" help:"Readings in a simulated series; a real one has a quarter to four times as many."`
	Seed   uint64   `default:"1"`
}

func (s *source) load() ([]*series, *rand.Rand, error) {
	rng := rand.New(rand.NewPCG(s.Seed, 0)) //nolint:gosec // Repeatable on purpose.
	if len(s.Files) == 0 {
		return simulate(rng, s.Count, s.Length), rng, nil
	}
	var all []*series
	for _, path := range s.Files {
		some, err := excerpts(rng, path, s.Count, s.Length)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, some...)
	}
	return all, rng, nil
}

type injectCommand struct {
	source
	Out   string `required:"" placeholder:"NAME" help:"Write NAME.csv.gz and NAME.labels.csv."`
	Clean bool   `help:"Inject nothing."`
}

func (c *injectCommand) Run() error {
	all, rng, err := c.load()
	if err != nil {
		return err
	}
	for _, s := range all {
		if !c.Clean {
			inject(rng, s, len(c.Files) > 0)
		}
	}
	return write(c.Out, all)
}

func main() {
	var commands struct {
		Inject  injectCommand  `cmd:"" help:"Write series with anomalies injected, and their labels."`
		Measure measureCommand `cmd:"" help:"Count the alerts and small tail probabilities on series as they are."`
	}
	ctx := kong.Parse(&commands)
	ctx.FatalIfErrorf(ctx.Run())
}
