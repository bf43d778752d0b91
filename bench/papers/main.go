// Command papers repeats the experiments of the DKT, NGGP, NKN and CNP papers with tidecast's own
// tape, kernels, GP, flow and optimiser, and prints the results beside the published ones.
// docs/papers.md explains the protocols and lists the data.
package main

import (
	"fmt"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// study is one run of the command.
type study struct {
	Data string   `arg:"" type:"existingdir" help:"The folder of public data that docs/papers.md describes."`
	Only []string `enum:"${experiments}" default:"${experiments}" help:"The experiments to run."`
	Out  string   `default:"papers-out" help:"The folder for plots and checkpoints."`
	Seed uint64   `default:"1" help:"Decides starting weights, tasks and splits."`
	Full bool     `help:"Train as long as the authors did, which is slow. Run it again to resume."`

	results, progress io.Writer
	unmet             []string
}

var experiments = []struct {
	name string
	run  func(*study) error
}{
	{"sines", (*study).standardSines},
	{"mixed", (*study).mixedSines},
	{"branches", (*study).branches},
	{"power", (*study).power},
	{"nasdaq", (*study).nasdaq},
	{"eeg", (*study).eeg},
	{"cnp", (*study).neuralProcess},
	{"airline", (*study).airline},
	{"yacht", yacht.run},
	{"boston", boston.run},
	{"energy", energy.run},
	{"concrete", concrete.run},
	{"wine", wine.run},
}

func (s *study) run() error {
	if err := os.MkdirAll(s.Out, 0o750); err != nil {
		return err
	}
	for _, experiment := range experiments {
		if !slices.Contains(s.Only, experiment.name) {
			continue
		}
		if err := experiment.run(s); err != nil {
			return fmt.Errorf("%s: %w", experiment.name, err)
		}
	}
	if len(s.unmet) > 0 {
		return fmt.Errorf("not reproduced: %s", strings.Join(s.unmet, "; "))
	}
	return nil
}

// random returns a generator for one purpose, so that no result depends on what else was run.
func (s *study) random(purpose ...any) *rand.Rand {
	hash := fnv.New64a()
	fmt.Fprintln(hash, purpose...)
	return rand.New(rand.NewPCG(s.Seed, hash.Sum64()))
}

// choose returns a setting of the default run, or the authors' own.
func choose[V any](s *study, short, authors V) V {
	if s.Full {
		return authors
	}
	return short
}

func main() {
	var names []string
	for _, experiment := range experiments {
		names = append(names, experiment.name)
	}
	s := &study{results: os.Stdout, progress: os.Stderr}
	command := kong.Parse(s, kong.Vars{"experiments": strings.Join(names, ",")},
		kong.Description("Reproduce the published results that tidecast rests on."))
	command.FatalIfErrorf(s.run())
}
