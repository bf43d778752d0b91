package ingest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Label is a known incident. Without a series it applies to all.
type Label struct {
	Series     string
	Start, End time.Time
	// Name says what happened. Only ReadNamedLabels sets it.
	Name string
}

// labelColumns are the places of a label's cells, or -1.
type labelColumns struct{ series, start, end, name int }

// ReadLabels reads a CSV file with the columns series, start and end, of which only start is needed.
// Of the options, the zone and the time format apply. A row that cannot be read is an error, since
// leaving it out would turn a right alert into a false one.
func ReadLabels(path string, options FileOptions) ([]Label, error) {
	return readLabelFile(path, &options, false)
}

// ReadNamedLabels is ReadLabels for a file that must have the column name too.
func ReadNamedLabels(path string, options FileOptions) ([]Label, error) {
	return readLabelFile(path, &options, true)
}

func readLabelFile(path string, options *FileOptions, named bool) (labels []Label, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text := &rewinder{source: transform.NewReader(file, unicode.BOMOverride(transform.Nop))}
	labels, err = readLabels(text, options, named)
	if err = errors.Join(err, text.kept.Close(), file.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return labels, nil
}

func readLabels(text *rewinder, options *FileOptions, named bool) (labels []Label, err error) {
	times, err := newTimeParser(options.Mapping.TimeFormat, options.Zone)
	if err != nil {
		return nil, err
	}
	separator := newClassifier(options.Mapping.TimeFormat).findSeparator(text)
	rows := cellReader{lineReader: newLineReader(text.finally()), separator: separator}
	columns := labelColumns{start: -1}
	for {
		cells, err := rows.nextRow()
		switch {
		case errors.Is(err, io.EOF) && columns.start < 0 && named:
			return nil, errors.New("found no header with columns named time and name; the usual one is series,time,name")
		case errors.Is(err, io.EOF) && columns.start < 0:
			return nil, errors.New("found no header with a column named start; the usual one is series,start,end")
		case errors.Is(err, io.EOF):
			return labels, nil
		case err != nil:
			return nil, err
		case columns.start < 0:
			columns = findLabelColumns(cells, named)
		case len(cells) > 0:
			label, err := columns.read(cells, times)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", rows.number, err)
			}
			labels = append(labels, label)
		}
	}
}

func findLabelColumns(header [][]byte, named bool) labelColumns {
	find := func(names ...string) int {
		return slices.IndexFunc(header, func(cell []byte) bool { return words(names...).has(string(cell)) })
	}
	columns := labelColumns{
		series: find("series", "name", "metric"),
		start:  find("start", "start_time", "start time", "from", "time", "timestamp"),
		end:    find("end", "end_time", "end time", "to"),
		name:   -1,
	}
	if named {
		columns.series, columns.name = find("series", "metric"), find("name", "label")
		if columns.name < 0 {
			columns.start = -1 // This row is not the header.
		}
	}
	return columns
}

func (c labelColumns) read(cells [][]byte, times *timeParser) (Label, error) {
	start, err := times.parse(cellAt(cells, c.start))
	if err != nil {
		return Label{}, err
	}
	end := start
	if c.end >= 0 && len(cellAt(cells, c.end)) > 0 {
		if end, err = times.parse(cells[c.end]); err != nil {
			return Label{}, err
		}
	}
	if end.first.Before(start.first) {
		return Label{}, errors.New("the incident ends before it starts")
	}
	label := Label{Start: start.first, End: end.first}
	if c.series >= 0 {
		label.Series = string(cellAt(cells, c.series))
	}
	if c.name >= 0 {
		label.Name = string(cellAt(cells, c.name))
	}
	return label, nil
}
