package ingest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"time"
)

// How much of a file its layout is inferred from.
const (
	sampleRows     = 1000
	sampleCells    = 20_000 // but at least minSampleRows
	minSampleRows  = 120
	sampleBytes    = 4 << 20
	separatorRows  = 60
	maxTitleRows   = 100
	maxSampleCells = 1 << 20
)

// kind is what a cell holds.
type kind uint8

const (
	kindMissing kind = iota
	kindNumber
	kindDate // with or without a time of day
	kindClock
	kindBoolean
	kindText
	kinds
)

// classifier tells the kinds of cells.
type classifier struct{ dayFirst, monthFirst, declared *timeParser }

func newClassifier(timeFormat string) *classifier {
	parser := func(format string) *timeParser {
		p, _ := newTimeParser(format, time.UTC) // The mapping has been validated.
		return p
	}
	return &classifier{dayFirst: parser(DayFirst), monthFirst: parser(MonthFirst), declared: parser(timeFormat)}
}

func (c *classifier) kind(cell []byte) kind {
	if isNumber(cell) {
		return kindNumber
	}
	if meansMissing(cell) {
		return kindMissing
	}
	if _, ok := parseBoolean(cell); ok {
		return kindBoolean
	}
	if isTimeOfDay(cell) && !c.isDate(cell) {
		return kindClock
	}
	if c.isDate(cell) {
		return kindDate
	}
	return kindText
}

func (c *classifier) isDate(cell []byte) bool {
	for _, p := range [...]*timeParser{c.dayFirst, c.monthFirst, c.declared} {
		if _, err := p.read(cell); err == nil || errors.Is(err, errForeignZone) {
			return true
		}
	}
	return false
}

func isNumber(cell []byte) bool {
	_, withPoint := parseWrittenNumber(cell, '.')
	if withPoint {
		return true
	}
	_, withComma := parseWrittenNumber(cell, ',')
	return withComma
}

// sampleRow is a row that is not blank.
type sampleRow struct {
	line  int // its last
	cells [][]byte
	kinds []kind
}

func (r *sampleRow) cell(column int) []byte { return cellAt(r.cells, column) }

func (r *sampleRow) kind(column int) kind {
	if column < len(r.kinds) {
		return r.kinds[column]
	}
	return kindMissing
}

func cellAt(cells [][]byte, column int) []byte {
	if column < len(cells) {
		return cells[column]
	}
	return nil
}

func (c *classifier) row(line int, cells [][]byte) sampleRow {
	row := sampleRow{line: line, cells: make([][]byte, len(cells)), kinds: make([]kind, len(cells))}
	text := slices.Concat(cells...)
	for i, cell := range cells {
		row.cells[i], text, row.kinds[i] = text[:len(cell):len(cell)], text[len(cell):], c.kind(cell)
	}
	return row
}

// sample reads the first rows, at most limit of them. With an error it gives those before it.
func (c *classifier) sample(source io.Reader, separator byte, limit int) (rows []sampleRow, err error) {
	reader := cellReader{lineReader: newLineReader(source), separator: separator}
	for cells, size := 0, 0; len(rows) < limit && size < sampleBytes && cells < maxSampleCells; {
		if cells > sampleCells && len(rows) >= minSampleRows {
			break
		}
		row, err := reader.nextRow()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, err
		}
		if len(row) == 0 || isComment(row) && len(row) == 1 {
			continue
		}
		rows = append(rows, c.row(reader.number, row))
		for _, cell := range row {
			cells, size = cells+1, size+len(cell)
		}
	}
	return rows, nil
}

func isComment(cells [][]byte) bool {
	first := cells[0]
	return bytes.HasPrefix(first, []byte("```")) || bytes.HasPrefix(first, []byte("//")) ||
		(bytes.HasPrefix(first, []byte("#")) || bytes.HasPrefix(first, []byte("%"))) && !meansMissing(first)
}

// findSeparator takes the one that leaves the most numbers and dates in cells of their own.
func (c *classifier) findSeparator(text *rewinder) byte {
	// A quote that seems open under one separator may not be under the right one, so errors wait.
	score := func(separator byte) (readable int) {
		rows, _ := c.sample(io.LimitReader(text.again(), sampleBytes), separator, separatorRows)
		for _, row := range rows {
			for _, k := range row.kinds {
				if len(row.kinds) > 1 && (k == kindNumber || k == kindDate || k == kindClock) {
					readable++
				}
			}
		}
		return readable
	}
	whole, _ := c.sample(io.LimitReader(text.again(), sampleBytes), noSeparator, separatorRows)
	if isOneColumn(whole) {
		return noSeparator
	}
	best, most := byte(','), 0
	for _, separator := range []byte{'\t', ';', '|', ','} {
		if !slices.ContainsFunc(whole, func(row sampleRow) bool { return bytes.IndexByte(row.cell(0), separator) >= 0 }) {
			continue
		}
		if readable := score(separator); readable > most {
			best, most = separator, readable
		}
	}
	// Spaces also stand inside dates and names, so they separate only where nothing else does.
	if 4*most < len(whole) && score(spaceSeparator) > max(most, len(whole)/2) {
		return spaceSeparator
	}
	return best
}

// isOneColumn reports whether whole lines are numbers. Without a one-cell header, 1,5 is two of them.
func isOneColumn(lines []sampleRow) bool {
	numbers, header, commas := 0, false, false
	for i, line := range lines {
		comma := bytes.Contains(line.cell(0), []byte(","))
		if line.kind(0) == kindNumber {
			header = header || numbers == 0 && i > 0 && !bytes.Contains(lines[i-1].cell(0), []byte(","))
			numbers, commas = numbers+1, commas || comma
		} else if numbers > 0 && comma {
			return false
		}
	}
	return 2*numbers >= len(lines) && numbers > 0 && (header || !commas)
}
