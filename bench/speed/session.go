//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"tidecast/models/adapt"
)

// session runs programs and keeps the tables. What several rows share, it measures once.
type session struct {
	options
	ctx             context.Context
	scratch, binary string
	targets, growth table

	prototypeForecast func() (float64, error)
	baseline          func() (baseline, error)
	startKafka        func() error
}

func newSession(ctx context.Context, o options) (*session, error) {
	scratch, err := os.MkdirTemp("", "tidecast-speed")
	if err != nil {
		return nil, err
	}
	s := &session{options: o, ctx: ctx, scratch: scratch, binary: filepath.Join(scratch, "tidecast")}
	s.prototypeForecast = sync.OnceValues(func() (float64, error) { return s.number(filepath.Join(s.Sketch, "speed.py")) })
	s.baseline = sync.OnceValues(s.measureBaseline)
	s.startKafka = sync.OnceValue(func() error { return s.kafka("start") })
	if _, err := s.run(nil, nil, "go", "build", "-o", s.binary, "./cmd/tidecast"); err != nil {
		_ = os.RemoveAll(scratch) // It is empty.
		return nil, err
	}
	return s, nil
}

func (s *session) close() {
	s.ctx = context.WithoutCancel(s.ctx)
	if err := s.kafka("stop"); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(s.scratch) // The system clears what is left.
}

func (s *session) kafkaHome() []string {
	return []string{"TIDECAST_TEST_KAFKA=" + filepath.Join(s.scratch, "kafka")}
}

func (s *session) kafka(verb string) error {
	_, err := s.run(nil, s.kafkaHome(), ".ci/kafka", verb)
	return err
}

// cost is what a process or an operation took, in seconds and bytes.
type cost struct{ cpu, wall, memory float64 }

// run runs a program to its end. A nil stdout is the null device.
func (s *session) run(stdout io.Writer, environment []string, program string, arguments ...string) (cost, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(s.ctx, program, arguments...)
	command.Stdout, command.Stderr, command.Env = stdout, &stderr, append(os.Environ(), environment...)
	began := time.Now()
	// Adapting fails, after all its work, when it gains nothing. On simulated series that is usual.
	if err := command.Run(); err != nil && !strings.Contains(stderr.String(), adapt.ErrNoBetter.Error()) {
		return cost{}, fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	state := command.ProcessState
	return cost{
		cpu: (state.UserTime() + state.SystemTime()).Seconds(), wall: time.Since(began).Seconds(),
		memory: 1024 * float64(state.SysUsage().(*syscall.Rusage).Maxrss),
	}, nil
}

// number runs a Python script that prints one number.
func (s *session) number(script string, arguments ...string) (float64, error) {
	var stdout strings.Builder
	if _, err := s.run(&stdout, []string{"PYTHONDONTWRITEBYTECODE=1"}, s.Python, append([]string{script}, arguments...)...); err != nil {
		return 0, err
	}
	return strconv.ParseFloat(strings.TrimSpace(stdout.String()), 64)
}

// metrics are one benchmark's results, by unit.
type metrics map[string]float64

// benchmark runs a package's Go benchmarks, and returns the results of the named ones in order.
func (s *session) benchmark(environment []string, pkg, pattern, benchtime string, names ...string) ([]metrics, error) {
	var stdout strings.Builder
	_, err := s.run(&stdout, environment, "go", "test", pkg, "-vet=off", "-run=^$", "-bench="+pattern,
		"-benchtime="+benchtime, "-benchmem", "-short="+strconv.FormatBool(s.Small))
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, &stdout)
	}
	found := parseBenchmarks(stdout.String())
	results := make([]metrics, len(names))
	for i, name := range names {
		if results[i] = found[name]; results[i] == nil {
			return nil, fmt.Errorf("%s has no benchmark %s:\n%s", pkg, name, &stdout)
		}
	}
	return results, nil
}

// kafkaBenchmark runs benchmarks once each against Apache Kafka.
func (s *session) kafkaBenchmark(pkg, pattern string, names ...string) ([]metrics, error) {
	if err := s.startKafka(); err != nil {
		return nil, err
	}
	return s.benchmark(s.kafkaHome(), pkg, pattern, "1x", names...)
}

// parseBenchmarks reads lines such as "BenchmarkRun/meters-2  1  5 ns/op  7 B/op".
func parseBenchmarks(output string) map[string]metrics {
	found := map[string]metrics{}
	for line := range strings.Lines(output) {
		rest, ok := strings.CutPrefix(line, "Benchmark")
		fields := strings.Fields(rest)
		if !ok || len(fields) < 4 {
			continue
		}
		name, _, _ := strings.Cut(fields[0], "-")
		found[name] = metrics{}
		for i := 2; i+1 < len(fields); i += 2 {
			if value, err := strconv.ParseFloat(fields[i], 64); err == nil {
				found[name][fields[i+1]] = value
			}
		}
	}
	return found
}
