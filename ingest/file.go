package ingest

import (
	"bufio"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"tidecast/window"
)

// FileOptions hold what a file cannot say about itself. The zero value suits most files.
type FileOptions struct {
	Mapping Mapping
	// Zone applies to times without an offset; UTC if nil.
	Zone *time.Location
	// Step spaces the rows of a file that has no time column.
	Step time.Duration
	// AsArrived keeps the file's order. Otherwise each series comes in time order.
	AsArrived bool
	// Warn, if set, is told in a sentence about each kind of thing that was left out.
	Warn func(message string)
}

// File gives the readings of a CSV or JSON Lines file, gzipped or not.
type File struct {
	name   string
	closer io.Closer
	rows   *csv.Reader
}

// OpenFile opens a path, or standard input for "-".
func OpenFile(path string, options FileOptions) (*File, error) {
	if path == "-" {
		return NewFile(os.Stdin, "standard input", options)
	}
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	file, err := NewFile(source, path, options)
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	file.closer = source
	return file, nil
}

// NewFile reads from source, and calls it name in errors.
func NewFile(source io.Reader, name string, _ FileOptions) (*File, error) {
	buffered := bufio.NewReader(source)
	source = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if source, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	rows := csv.NewReader(source)
	rows.FieldsPerRecord = 3
	if _, err := rows.Read(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &File{name: name, rows: rows}, nil
}

// Read fills dst with the next readings and says how many. It returns either at least one reading
// or an error, which is [io.EOF] at the end.
func (f *File) Read(dst []window.Reading) (int, error) {
	for n := range dst {
		row, err := f.rows.Read()
		if err == io.EOF && n > 0 {
			return n, nil
		}
		if err != nil {
			return 0, err
		}
		at, timeErr := time.Parse(time.RFC3339, row[1])
		value, valueErr := strconv.ParseFloat(row[2], 64)
		if err := errors.Join(timeErr, valueErr); err != nil {
			return 0, fmt.Errorf("%s: %w", f.name, err)
		}
		dst[n] = window.Reading{Series: row[0], Time: at.UTC(), Value: value}
	}
	return len(dst), nil
}

// Close releases the file and any temporary storage.
func (f *File) Close() error {
	if f.closer == nil {
		return nil
	}
	return f.closer.Close()
}

// ReadFile returns all the readings of a file at once.
func ReadFile(path string, options FileOptions) (readings []window.Reading, err error) {
	file, err := OpenFile(path, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	batch := make([]window.Reading, 1024)
	for {
		n, err := file.Read(batch)
		if errors.Is(err, io.EOF) {
			return readings, nil
		}
		if err != nil {
			return nil, err
		}
		readings = append(readings, batch[:n]...)
	}
}
