package datafile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"tidecast/ingest/infer"
	"tidecast/ingest/literal"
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
func ReadLabels(path string, options Options) ([]Label, error) {
	return readLabelFile(path, &options, false)
}

// ReadNamedLabels is ReadLabels for a file that must have the column name too.
func ReadNamedLabels(path string, options Options) ([]Label, error) {
	return readLabelFile(path, &options, true)
}

func readLabelFile(path string, options *Options, named bool) (labels []Label, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text := &rewinder{}
	if text.source, err = asText(file); err == nil {
		labels, err = readLabels(text, options, named)
	}
	if err = errors.Join(err, text.kept.Close(), file.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return labels, nil
}

func readLabels(text *rewinder, options *Options, named bool) (labels []Label, err error) {
	if err := options.Mapping.Validate(); err != nil {
		return nil, err
	}
	times := literal.NewTimeParser(options.Mapping.TimeFormat, options.Zone)
	separator := findSeparator(infer.NewClassifier(options.Mapping.TimeFormat), text)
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
		return slices.IndexFunc(header, func(cell []byte) bool { return slices.Contains(names, strings.ToLower(string(cell))) })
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

func (c labelColumns) read(cells [][]byte, times *literal.TimeParser) (Label, error) {
	read := func(cell []byte) (time.Time, error) {
		at, err := times.Read(cell)
		if err != nil {
			err = fmt.Errorf("time %s: %w%s", literal.Excerpt(cell), err, flagFor(err))
		}
		return at.First, err
	}
	start, err := read(infer.CellAt(cells, c.start))
	label := Label{Start: start, End: start}
	if err == nil && c.end >= 0 && len(infer.CellAt(cells, c.end)) > 0 {
		label.End, err = read(cells[c.end])
	}
	if err != nil {
		return Label{}, err
	}
	if label.End.Before(label.Start) {
		return Label{}, errors.New("the incident ends before it starts")
	}
	if c.series >= 0 {
		label.Series = string(infer.CellAt(cells, c.series))
	}
	if c.name >= 0 {
		label.Name = string(infer.CellAt(cells, c.name))
	}
	return label, nil
}
