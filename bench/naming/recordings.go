package main

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"tidecast/ingest/datafile"
	"tidecast/models/naming"
)

// A real kind needs enough incidents for five examples, the queries and a few more.
const (
	fewestIncidents = 10
	mostIncidents   = 100
)

// readKinds takes each appliance or metric of a file as a kind, and its sudden rises as incidents.
// Series are recordings of one kind if kindOf gives the same for their names.
func readKinds(path string, kindOf func(series string) string) (*source, error) {
	readings, err := datafile.Read(path, datafile.Options{})
	if err != nil {
		return nil, err
	}
	series := map[string][]float64{}
	for _, r := range readings {
		if !math.IsNaN(r.Value) {
			series[r.Series] = append(series[r.Series], r.Value)
		}
	}
	kinds := map[string][]naming.Excerpt{}
	for _, name := range slices.Sorted(maps.Keys(series)) {
		kinds[kindOf(name)] = append(kinds[kindOf(name)], rises(series[name])...)
	}
	s := &source{name: strings.TrimSuffix(filepath.Base(path), ".csv.gz")}
	for i, kind := range slices.Sorted(maps.Keys(kinds)) {
		if found := kinds[kind]; len(found) >= fewestIncidents {
			s.add(i, found[:min(len(found), mostIncidents)])
		}
	}
	if len(s.kinds) < ways+unlisted {
		return nil, fmt.Errorf("%s has %d kinds with %d rises or more, and an episode needs %d", path, len(s.kinds), fewestIncidents, ways+unlisted)
	}
	return s, nil
}

// rises finds the readings that exceed the four before by a tenth of the series' range, and by twice
// the range of those four.
func rises(values []float64) (found []naming.Excerpt) {
	const apart = 24
	sorted := slices.Sorted(slices.Values(values))
	least := (stat.Quantile(0.995, stat.Empirical, sorted, nil) - sorted[0]) / 10
	for i := 16; i+naming.After <= len(values); i++ {
		low, high := floats.Min(values[i-4:i]), floats.Max(values[i-4:i])
		if values[i]-high > max(least, 2*(high-low)) {
			found = append(found, naming.Cut(values, i))
			i += apart - 1
		}
	}
	return found
}
