//go:build linux

package main

import (
	"bytes"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"tidecast/models/vector"
)

// baseline is a plain replay of real meters, which other rows are set against.
type baseline struct {
	cost
	forecasts float64
}

func (b baseline) microseconds(c cost) float64 { return 1e6 * c.cpu / b.forecasts }

// forecastCounter counts the forecasts in the JSON Lines written to it.
type forecastCounter struct {
	count   int
	partial []byte
}

func (c *forecastCounter) Write(p []byte) (int, error) {
	c.partial = append(c.partial, p...)
	whole := bytes.LastIndexByte(c.partial, '\n') + 1
	c.count += bytes.Count(c.partial[:whole], []byte(`"quantiles":`))
	c.partial = slices.Delete(c.partial, 0, whole)
	return len(p), nil
}

func (s *session) replayArguments(flags ...string) []string {
	if s.Small {
		flags = append(flags, "--include", "ETTh1.OT")
	}
	return append([]string{"replay", s.dataSet("eval", "power-ett")}, flags...)
}

// measureBaseline counts the forecasts in a run of its own, so that no pipe slows the timed one.
func (s *session) measureBaseline() (baseline, error) {
	var counter forecastCounter
	if _, err := s.run(&counter, nil, s.binary, s.replayArguments()...); err != nil {
		return baseline{}, err
	}
	c, err := s.run(nil, nil, s.binary, s.replayArguments()...)
	return baseline{c, float64(counter.count)}, err
}

// variant replays the baseline's file in another way.
func (s *session) variant(environment string, flags ...string) (baseline, cost, error) {
	base, err := s.baseline()
	if err != nil {
		return base, cost{}, err
	}
	c, err := s.run(nil, []string{environment}, s.binary, s.replayArguments(flags...)...)
	return base, c, err
}

func (s *session) againstPrototype(work string, ours float64, target string) error {
	theirs, err := s.prototypeForecast()
	if err != nil {
		return err
	}
	s.targets.add(work, fmt.Sprintf("%.1f µs a forecast; prototype %.0f", ours, theirs), fmt.Sprintf("%.1f× the prototype", theirs/ours), target)
	return nil
}

func (s *session) replay() error {
	base, err := s.baseline()
	if err != nil {
		return err
	}
	return s.againstPrototype("`replay`, file in and JSON out", base.microseconds(base.cost), "5×")
}

func (s *session) avx2() error {
	if set := vector.InstructionSet(); set != "AVX-512" && set != "AVX2" {
		return fmt.Errorf("this CPU runs the %s kernels: leave avx2 out of --rows", set)
	}
	base, c, err := s.variant("GODEBUG=cpu.avx512f=off")
	if err != nil {
		return err
	}
	return s.againstPrototype("The same with AVX2 only", base.microseconds(c), "3.5×")
}

func (s *session) scores() error {
	base, c, err := s.variant("GODEBUG=", "--every", "0")
	if err != nil {
		return err
	}
	s.targets.add("Scores only (`--every 0`)", fmt.Sprintf("%.1f µs a reading", base.microseconds(c)), fmt.Sprintf("%.1f× the full rate", base.cpu/c.cpu), "2×")
	return nil
}

func (s *session) cores() error {
	base, one, err := s.variant("GOMAXPROCS=1")
	two := base.cost
	if err == nil && runtime.GOMAXPROCS(0) != 2 {
		_, two, err = s.variant("GOMAXPROCS=2")
	}
	if err != nil {
		return err
	}
	s.targets.add("`replay` on two cores", fmt.Sprintf("%.0f forecasts a second; on one, %.0f", base.forecasts/two.wall, base.forecasts/one.wall),
		fmt.Sprintf("%.2f× one core", one.wall/two.wall), "1.7×")
	return nil
}

// train takes the difference of a long and a short run, which leaves out reading and validation.
func (s *session) train() error {
	theirs, err := s.number("bench/speed/prototype_train.py", s.Sketch, strconv.Itoa(s.size(100)))
	if err != nil {
		return err
	}
	const few = 2048
	more := s.size(40_960)
	var costs [2]cost
	for i, tasks := range []int{few, few + more} {
		costs[i], err = s.run(nil, []string{"GOMAXPROCS=1"}, s.binary, "train", "--tasks", strconv.Itoa(tasks), "--out", filepath.Join(s.scratch, "trained"),
			s.dataSet("train", "power-tetouan"), s.dataSet("train", "ops-web-kpis"), s.dataSet("train", "eeg-delhi"))
		if err != nil {
			return err
		}
	}
	ours := float64(more) / (costs[1].cpu - costs[0].cpu)
	s.targets.add("`train` on one core", fmt.Sprintf("%.0f tasks a second; prototype %.0f", ours, theirs), fmt.Sprintf("%.1f× the prototype", ours/theirs), "4×")
	return nil
}

func (s *session) start() error {
	file, err := s.simulate(csvLayout, 1, 200)
	if err != nil {
		return err
	}
	var cpu, wall [21]float64
	for i := range wall {
		c, err := s.run(nil, nil, s.binary, "forecast", file)
		if err != nil {
			return err
		}
		cpu[i], wall[i] = c.cpu, c.wall
	}
	s.targets.add("`forecast` of 200 readings, from process start", duration(median(cpu[:]))+" of CPU", duration(median(wall[:])), "50 ms")
	return nil
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func (s *session) daemon() error {
	const run, replay = "run-µs/reading", "replay-µs/reading"
	results, err := s.kafkaBenchmark("./daemon/e2e", "^BenchmarkRun$", "Run/meters", "Run/one_hot_series", "Run/many_slow_series")
	if err != nil {
		return err
	}
	meters := results[0]
	for i, work := range []string{"`run` against Apache Kafka, 200 series", "The same, one hot series", "The same, 100,000 slow series"} {
		r := results[i]
		result := fmt.Sprintf("%.0f%% of `replay`'s rate", 100*r[replay]/r[run])
		if i > 0 {
			result = fmt.Sprintf("%.0f%% of the rate with 200; %s", 100*meters[run]/r[run], result)
		}
		s.targets.add(work, fmt.Sprintf("%.1f µs a reading; `replay` %.1f", r[run], r[replay]), result, "80%")
	}
	return nil
}

func (s *session) latency() error {
	results, err := s.kafkaBenchmark("./daemon/e2e", "^BenchmarkLatency$", "Latency")
	if err != nil {
		return err
	}
	r := results[0]
	s.targets.add("From produce to forecast, at half load", fmt.Sprintf("median %.1f ms at %.0f readings a second", r["p50-ms"], r["offered/s"]),
		fmt.Sprintf("99%% under %.0f ms", r["p99-ms"]), "50 ms")
	return nil
}

func (s *session) idle() error {
	results, err := s.kafkaBenchmark("./daemon/e2e", "^BenchmarkIdle$", "Idle")
	if err != nil {
		return err
	}
	s.targets.add("An idle daemon", "1,000 series in 4 partitions", fmt.Sprintf("%.1f%% of a core", results[0]["%-of-a-core"]), "")
	return nil
}
