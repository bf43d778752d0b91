package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"tidecast/ingest"
	"tidecast/ingest/infer"
)

// Separators that are no single character.
const (
	noSeparator    = '\n'
	spaceSeparator = ' ' // any run of spaces
)

// cellReader splits lines into cells as RFC 4180 does, but trims them and allocates nothing.
type cellReader struct {
	*lineReader
	separator byte
	first     int // the line on which the last row began
	cells     [][]byte
	detached  int // cells that no longer point into a line
	unquoted  []byte
}

// errOpenQuote is final: what follows the quote cannot be told from its content.
var errOpenQuote = errors.New("a quote is never closed")

// nextRow gives the cells of a row up to its last filled one. They last until the next call.
func (r *cellReader) nextRow() ([][]byte, error) {
	line, err := r.next()
	if err != nil {
		return nil, err
	}
	r.first = r.number
	r.cells, r.detached, r.unquoted = r.cells[:0], 0, r.unquoted[:0]
	filled := 0
	for more := true; more; {
		var cell []byte
		if line = skipPadding(line); len(line) > 0 && line[0] == '"' {
			if cell, line, err = r.quoted(line[1:]); err != nil {
				return nil, fmt.Errorf("line %d: %w", r.first, err)
			}
		}
		var rest []byte
		if end := bytes.IndexByte(line, r.separator); end >= 0 {
			rest, line = line[:end], line[end+1:]
		} else {
			rest, more = line, false
		}
		if len(cell) > 0 { // Anything after the closing quote joins the cell.
			rest = append(slices.Clip(cell), rest...)
		}
		if r.cells = append(r.cells, bytes.TrimSpace(rest)); len(r.cells) > infer.MaxColumns {
			return nil, fmt.Errorf("line %d has more than %d columns", r.first, infer.MaxColumns)
		}
		if len(r.cells[len(r.cells)-1]) > 0 {
			filled = len(r.cells)
		}
	}
	return r.cells[:filled], nil
}

func skipPadding(line []byte) []byte {
	for len(line) > 0 && line[0] == ' ' {
		line = line[1:]
	}
	return line
}

// quoted reads on from an opening quote, over line ends if it must.
func (r *cellReader) quoted(line []byte) (cell, rest []byte, err error) {
	start := len(r.unquoted)
	for {
		text, after, closed := bytes.Cut(line, []byte(`"`))
		r.unquoted = append(r.unquoted, text...)
		switch {
		case closed && !bytes.HasPrefix(after, []byte(`"`)):
			return r.unquoted[start:], after, nil
		case closed:
			r.unquoted, line = append(r.unquoted, '"'), after[1:]
			continue
		}
		r.detachCells()
		r.unquoted = append(r.unquoted, '\n')
		if line, err = r.next(); errors.Is(err, io.EOF) || len(r.unquoted) > ingest.MaxRecordBytes {
			return nil, nil, errOpenQuote
		} else if err != nil {
			return nil, nil, err
		}
	}
}

// detachCells copies the cells that point into the line, before the next line replaces it.
func (r *cellReader) detachCells() {
	for ; r.detached < len(r.cells); r.detached++ {
		r.cells[r.detached] = bytes.Clone(r.cells[r.detached])
	}
}
