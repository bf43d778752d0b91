package datafile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"tidecast/ingest"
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
	l.scanner.Buffer(make([]byte, readSize), ingest.MaxRecordBytes)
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
		return nil, fmt.Errorf("%s is longer than %d bytes", l.position(), ingest.MaxRecordBytes)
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
