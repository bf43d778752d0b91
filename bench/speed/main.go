//go:build linux

// Command speed times tidecast through the interfaces that users call, and prints Markdown tables
// of ratios. It runs from the repository's root; docs/speed.md gives the method.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/prometheus/procfs"

	"tidecast/models/vector"
)

type options struct {
	Sketch string   `arg:"" type:"existingdir" help:"Folder of the PyTorch prototype, with speed.py and train.py."`
	Python string   `arg:"" help:"Python that runs the prototype."`
	Data   string   `arg:"" type:"existingdir" help:"Folder that holds eval/ and train/."`
	Rows   []string `enum:"${rows}" default:"${rows}" help:"Rows to measure, of ${rows}."`
	Peers  bool     `help:"Also run the peers afresh, which takes minutes, and redraw their chart."`
	Small  bool     `help:"Use a tenth of each size, to try the command."`
}

// A measurement adds rows to the tables.
type measurement struct {
	name    string
	measure func(*session) error
}

// Those that need Kafka come last, so that its JVM disturbs no other.
var measurements = []measurement{
	{"replay", (*session).replay},
	{"avx2", (*session).avx2},
	{"scores", (*session).scores},
	{"cores", (*session).cores},
	{"train", (*session).train},
	{"start", (*session).start},
	{"files", (*session).files},
	{"backtest", (*session).backtest},
	{"horizon", (*session).horizon},
	{"adapt", (*session).adapting},
	{"payloads", (*session).payloads},
	{"page", (*session).page},
	{"run", (*session).daemon},
	{"latency", (*session).latency},
	{"idle", (*session).idle},
	{"restore", (*session).restore},
}

func main() {
	var names []string
	for _, m := range measurements {
		names = append(names, m.name)
	}
	var o options
	parser := kong.Parse(&o, kong.Vars{"rows": strings.Join(names, ",")})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := measureAll(ctx, o)
	stop()
	parser.FatalIfErrorf(err)
}

// measureAll goes on after a failure, and prints whatever it could measure.
func measureAll(ctx context.Context, o options) error {
	s, err := newSession(ctx, o)
	if err != nil {
		return err
	}
	defer s.close()
	heading, err := describeMachine()
	if err != nil {
		return err
	}
	var failed []string
	for _, m := range measurements {
		if !slices.Contains(o.Rows, m.name) || ctx.Err() != nil {
			continue
		}
		began := time.Now()
		if err := m.measure(s); err != nil {
			failed = append(failed, m.name)
			fmt.Fprintln(os.Stderr, err)
		}
		fmt.Fprintf(os.Stderr, "%s: %.0f s\n", m.name, time.Since(began).Seconds())
	}
	fmt.Println(heading)
	s.targets.print("work", "measured", "result", "target")
	s.growth.print("work", "usual size", "time", "memory", "time at 10×", "memory at 10×")
	if o.Peers {
		if err := s.peers(); err != nil {
			failed = append(failed, "peers")
			fmt.Fprintln(os.Stderr, err)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("failed: %s", strings.Join(failed, ", "))
	}
	return ctx.Err()
}

// peers prints the table of bench/peers, with no result taken from an earlier run.
func (s *session) peers() error {
	if err := s.kafka("stop"); err != nil {
		return err
	}
	fmt.Println()
	_, err := s.run(os.Stdout, []string{"PYTHONDONTWRITEBYTECODE=1"}, s.Python, "bench/peers/compare.py", s.binary, filepath.Join(s.Data, "eval"),
		"--cache", filepath.Join(s.scratch, "peers.json"))
	return err
}

func describeMachine() (string, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", err
	}
	cpus, err := proc.CPUInfo()
	if err != nil {
		return "", err
	}
	load, err := proc.LoadAvg()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s, %d cores, %s, %s; load average %.1f at the start.",
		cpus[0].ModelName, runtime.NumCPU(), vector.InstructionSet(), runtime.Version(), load.Load1), nil
}

type table [][]string

func (t *table) add(cells ...string) { *t = append(*t, cells) }

func (t table) print(header ...string) {
	if len(t) == 0 {
		return
	}
	fmt.Println()
	for _, cells := range slices.Concat(table{header, slices.Repeat([]string{"---"}, len(header))}, t) {
		fmt.Println("|", strings.Join(cells, " | "), "|")
	}
}

func (o *options) dataSet(folder, name string) string {
	return filepath.Join(o.Data, folder, name+".csv.gz")
}

// size is n, or less for a trial.
func (o *options) size(n int) int {
	if o.Small {
		return n / 10
	}
	return n
}
