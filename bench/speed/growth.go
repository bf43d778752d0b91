//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"tidecast/models/adapt"
)

// layout is a file's header, and the format of a row from a series' number, a time and a value.
type layout struct{ header, row string }

var (
	csvLayout  = layout{"series,time,value\n", "meter-%d,%s,%.2f\n"}
	jsonLayout = layout{"", `{"series":"meter-%d","time":%q,"value":%.2f}` + "\n"}
)

// simulate writes a file of noisy daily cycles, a reading every five minutes.
func (s *session) simulate(l layout, series, steps int) (path string, err error) {
	file, err := os.CreateTemp(s.scratch, "readings")
	if err != nil {
		return "", err
	}
	w, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 0))
	fmt.Fprint(w, l.header)
	for step := range steps {
		at := time.Date(2026, 1, 5, 0, 5*step, 0, 0, time.UTC).Format(time.RFC3339)
		for i := range series {
			fmt.Fprintf(w, l.row, i, at, 100+10*math.Sin(2*math.Pi*float64(step)/288+float64(i))+random.NormFloat64())
		}
	}
	return file.Name(), errors.Join(w.Flush(), file.Close())
}

func (s *session) addGrowth(work, size string, usual, large cost) {
	more := byteSize(large.memory)
	if usual.memory >= negligibleBytes {
		more = fmt.Sprintf("%.1f×", large.memory/usual.memory)
	}
	s.growth.add(work, size, duration(usual.cpu), byteSize(usual.memory), fmt.Sprintf("%.1f×", large.cpu/usual.cpu), more)
}

// grow runs a command on a simulated file, and on one whose series are ten times as long.
func (s *session) grow(work string, l layout, series int, arguments ...string) error {
	steps := s.size(5000)
	var costs [2]cost
	for i, length := range []int{steps, 10 * steps} {
		file, err := s.simulate(l, series, length)
		if err != nil {
			return err
		}
		if costs[i], err = s.run(nil, nil, s.binary, append(arguments, file)...); err != nil {
			return err
		}
	}
	s.addGrowth(work, fmt.Sprintf("%d readings", series*steps), costs[0], costs[1])
	return nil
}

func (s *session) files() error {
	return errors.Join(s.grow("`forecast`, CSV", csvLayout, 20, "forecast"), s.grow("`forecast`, JSON Lines", jsonLayout, 20, "forecast"))
}

func (s *session) backtest() error { return s.grow("`backtest`", csvLayout, 4, "backtest") }

func (s *session) horizon() error {
	return s.grow("`replay --horizon 288`", csvLayout, 1, "replay", "--horizon", "288")
}

func (s *session) adapting() error {
	return s.grow("`adapt`", csvLayout, 4, "adapt", "--tasks", strconv.Itoa(s.size(adapt.DefaultTasks)), "--out", filepath.Join(s.scratch, "adapted"))
}

// growOperations adds a row for each case of a Go benchmark that runs as usual/CASE and as
// tenfold/CASE, and reports its size in the given unit.
func (s *session) growOperations(work, unit, pkg, benchmark string, cases ...string) error {
	var names []string
	for _, name := range cases {
		names = append(names, benchmark+"/usual/"+name, benchmark+"/tenfold/"+name)
	}
	results, err := s.benchmark(nil, pkg, "^Benchmark"+benchmark+"$", "200ms", names...)
	if err != nil {
		return err
	}
	operation := func(m metrics) cost { return cost{cpu: m["ns/op"] / 1e9, memory: m["B/op"]} }
	for i, name := range cases {
		usual, large := results[2*i], results[2*i+1]
		s.addGrowth(work+", "+name, fmt.Sprintf("%.0f %s", usual[unit], unit), operation(usual), operation(large))
	}
	return nil
}

func (s *session) payloads() error {
	err := s.growOperations("Decoding a record", "readings", "./ingest", "RecordSize", "JSON", "Telegraf", "Influx", "OTLP", "chunk")
	if err != nil {
		return err
	}
	formats := []string{"plain", "Avro", "Protobuf", "JSON_Schema"}
	var names []string
	for _, format := range formats {
		names = append(names, "Decode/"+format)
	}
	results, err := s.benchmark(nil, "./ingest", "^BenchmarkDecode$/^(plain|Avro|Protobuf|JSON_Schema)$", "200ms", names...)
	for i, r := range results {
		s.growth.add("Decoding a record, "+formats[i], "1 reading", duration(r["ns/op"]/1e9), byteSize(r["B/op"]), "", "")
	}
	return err
}

func (s *session) page() error {
	return s.growOperations("The page's list", "series", "./daemon/page", "List", "strangest", "search", "incidents")
}

func (s *session) restore() error {
	results, err := s.kafkaBenchmark("./daemon", "^BenchmarkRestore$/full", "Restore/10k_full", "Restore/100k_full")
	if err != nil {
		return err
	}
	restoring := func(m metrics) cost { return cost{cpu: m["restore-cpu-s"], memory: m["heap-B/series"] * m["series"]} }
	s.addGrowth("Restore after a crash", fmt.Sprintf("%.0f full series", results[0]["series"]), restoring(results[0]), restoring(results[1]))
	return nil
}

func duration(seconds float64) string { return scaled(1e9*seconds, "ns", "µs", "ms", "s") }

// negligibleBytes covers a benchmark's buffers, which grow once and are averaged over its runs.
const negligibleBytes = 1000

func byteSize(bytes float64) string {
	if bytes < negligibleBytes {
		return "under 1 kB"
	}
	return scaled(bytes, "B", "kB", "MB", "GB")
}

// scaled gives x to three digits, in units that each hold a thousand of the one before.
func scaled(x float64, units ...string) string {
	for x >= 999.5 && len(units) > 1 {
		x, units = x/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", x, units[0])
}
