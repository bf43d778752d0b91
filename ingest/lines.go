package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

const readSize = 64 << 10

// lineReader gives lines, whichever of LF, CRLF and CR ends them.
type lineReader struct {
	scanner  *bufio.Scanner
	number   int
	afterCR  bool
	searched int // of the line so far, so that a long one is searched once
	// bareCR is set once a CR alone has ended a line. Till then, looking for LF first is faster.
	bareCR bool
	more   bool // input is waiting beyond the last line
}

func newLineReader(source io.Reader) *lineReader {
	l := &lineReader{scanner: bufio.NewScanner(source)}
	l.scanner.Buffer(make([]byte, readSize), MaxRecordBytes)
	l.scanner.Split(l.split)
	return l
}

func (l *lineReader) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if l.afterCR && len(data) > 0 && data[0] == '\n' {
		advance, data = 1, data[1:]
	}
	end := l.lineEnd(data[l.searched:])
	switch {
	case end >= 0:
		end, l.searched = end+l.searched, 0
		l.afterCR, l.more = data[end] == '\r', len(data)-end > len("\r\n")
		return advance + end + 1, data[:end], nil
	case atEOF && len(data) > 0:
		l.searched = 0
		return advance + len(data), data, nil
	}
	l.searched = len(data)
	return 0, nil, nil
}

func (l *lineReader) lineEnd(data []byte) int {
	if l.bareCR {
		return bytes.IndexAny(data, "\r\n")
	}
	end := bytes.IndexByte(data, '\n')
	if end >= 0 {
		data = data[:end]
	}
	if cr := bytes.IndexByte(data, '\r'); cr >= 0 {
		l.bareCR = cr < len(data)-1
		return cr
	}
	return end
}

// next gives a line, which lasts until the next call.
func (l *lineReader) next() ([]byte, error) {
	l.number++
	// After a failed read the scanner still gives the part of a line that it has, which may be a cut number.
	if l.scanner.Scan() && l.scanner.Err() == nil {
		return l.scanner.Bytes(), nil
	}
	switch err := l.scanner.Err(); {
	case err == nil:
		return nil, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s is longer than %d bytes", l.position(), MaxRecordBytes)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("the compressed file is cut short near %s", l.position())
	default:
		return nil, err
	}
}

// nextContent passes over blank lines, code fences and comments after //.
func (l *lineReader) nextContent() ([]byte, error) {
	for {
		line, err := l.next()
		line = bytes.TrimSpace(line)
		if err != nil || len(line) > 0 && !bytes.HasPrefix(line, []byte("```")) && !bytes.HasPrefix(line, []byte("//")) {
			return line, err
		}
	}
}

func (l *lineReader) position() string { return "line " + strconv.Itoa(l.number) }

func (l *lineReader) buffered() bool { return l.more }

// Separators that are no single character.
const (
	noSeparator    = '\n'
	spaceSeparator = ' ' // any run of spaces
)

// maxColumns bounds the work of inferring a layout.
const maxColumns = 1 << 16

// cellReader splits lines into cells as RFC 4180 does, but trims them and allocates nothing.
type cellReader struct {
	*lineReader
	separator byte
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
	start := r.number
	r.cells, r.detached, r.unquoted = r.cells[:0], 0, r.unquoted[:0]
	filled := 0
	for more := true; more; {
		var cell []byte
		if line = skipPadding(line); len(line) > 0 && line[0] == '"' {
			if cell, line, err = r.quoted(line[1:]); err != nil {
				return nil, fmt.Errorf("line %d: %w", start, err)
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
		if r.cells = append(r.cells, bytes.TrimSpace(rest)); len(r.cells) > maxColumns {
			return nil, fmt.Errorf("line %d has more than %d columns", start, maxColumns)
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
		if line, err = r.next(); errors.Is(err, io.EOF) || len(r.unquoted) > MaxRecordBytes {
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
