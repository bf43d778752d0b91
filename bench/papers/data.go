package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"tidecast/ingest/datafile"
	"tidecast/window"
)

// readSeries returns one series of a file in the data folder, if it has enough readings.
func (s *study) readSeries(file, series string, atLeast int) ([]window.Reading, error) {
	readings, err := datafile.Read(filepath.Join(s.Data, file), datafile.Options{})
	if err != nil {
		return nil, err
	}
	readings = slices.DeleteFunc(readings, func(r window.Reading) bool { return r.Series != series })
	if len(readings) < atLeast {
		return nil, fmt.Errorf("%s has %d readings of series %q, and at least %d are needed", file, len(readings), series, atLeast)
	}
	return readings, nil
}

func values(readings []window.Reading) []float64 {
	all := make([]float64, len(readings))
	for i, r := range readings {
		all[i] = r.Value
	}
	return all
}

// readTable returns the numbers under the header of a CSV file in the data folder.
func (s *study) readTable(file string) (*mat.Dense, error) {
	source, err := os.Open(filepath.Join(s.Data, file))
	if err != nil {
		return nil, err
	}
	defer source.Close()
	rows, err := csv.NewReader(source).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	const fewestRows = 20
	if len(rows) <= fewestRows || len(rows[0]) < 2 {
		return nil, fmt.Errorf("%s needs a header and at least %d rows, each of inputs and then a target", file, fewestRows)
	}
	table := mat.NewDense(len(rows)-1, len(rows[0]), nil)
	for i, row := range rows[1:] {
		for j, cell := range row {
			if table.RawRowView(i)[j], err = strconv.ParseFloat(cell, 64); err != nil {
				return nil, fmt.Errorf("%s, row %d: %w", file, i+2, err)
			}
		}
	}
	return table, nil
}
