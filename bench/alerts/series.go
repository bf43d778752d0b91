package main

import (
	"compress/gzip"
	"encoding/csv"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"tidecast/ingest/datafile"
)

type series struct {
	name   string
	times  []time.Time
	values []float64
	labels []label
}

type label struct {
	start, end time.Time
	kind       string
}

// excerpts returns up to count stretches of a file's series, each of a quarter to four times
// the given length.
func excerpts(rng *rand.Rand, path string, count, length int) ([]*series, error) {
	readings, err := datafile.Read(path, datafile.Options{})
	if err != nil {
		return nil, err
	}
	set, _, _ := strings.Cut(filepath.Base(path), ".")
	var all []*series
	newest, wanted := map[string]*series{}, map[*series]int{}
	for _, r := range readings {
		s := newest[r.Series]
		if s == nil || len(s.values) == wanted[s] {
			s = &series{name: set + "/" + strconv.Itoa(len(all))}
			newest[r.Series], all = s, append(all, s)
			wanted[s] = int(float64(length) * between(rng, 0.25, 4))
		}
		s.times, s.values = append(s.times, r.Time), append(s.values, r.Value)
	}
	var chosen []*series
	for _, i := range rng.Perm(len(all)) {
		if len(chosen) < count && len(all[i].values) >= length/4 {
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

// write saves series as NAME.csv.gz, and their labels as NAME.labels.csv.
func write(name string, all []*series) error {
	readings, labels := [][]string{{"series", "time", "value"}}, [][]string{{"series", "start", "end", "kind"}}
	for _, s := range all {
		for i, value := range s.values {
			readings = append(readings, []string{s.name, s.times[i].Format(time.RFC3339Nano), strconv.FormatFloat(value, 'g', -1, 64)})
		}
		for _, l := range s.labels {
			labels = append(labels, []string{s.name, l.start.Format(time.RFC3339Nano), l.end.Format(time.RFC3339Nano), l.kind})
		}
	}
	data, err := os.Create(name + ".csv.gz")
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(data)
	if err := errors.Join(csv.NewWriter(zipped).WriteAll(readings), zipped.Close(), data.Close()); err != nil {
		return err
	}
	file, err := os.Create(name + ".labels.csv")
	if err != nil {
		return err
	}
	return errors.Join(csv.NewWriter(file).WriteAll(labels), file.Close())
}
