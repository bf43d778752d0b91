package infer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"tidecast/ingest/literal"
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

// Classifier tells the kinds of cells.
type Classifier struct{ dayFirst, monthFirst, declared *literal.TimeParser }

// NewClassifier takes for dates what the time format reads, and what is one in either order of day and month.
func NewClassifier(timeFormat string) *Classifier {
	parser := func(format string) *literal.TimeParser { return literal.NewTimeParser(format, nil) }
	return &Classifier{dayFirst: parser(literal.DayFirst), monthFirst: parser(literal.MonthFirst), declared: parser(timeFormat)}
}

func (c *Classifier) kind(cell []byte) kind {
	if literal.IsNumber(cell) {
		return kindNumber
	}
	if literal.MeansMissing(cell) {
		return kindMissing
	}
	if _, ok := literal.Boolean(cell); ok {
		return kindBoolean
	}
	if literal.IsTimeOfDay(cell) && !c.isDate(cell) {
		return kindClock
	}
	if c.isDate(cell) {
		return kindDate
	}
	return kindText
}

func (c *Classifier) isDate(cell []byte) bool {
	for _, p := range [...]*literal.TimeParser{c.dayFirst, c.monthFirst, c.declared} {
		if _, err := p.Read(cell); err == nil || errors.Is(err, literal.ErrForeignZone) {
			return true
		}
	}
	return false
}

// Row is a row that is not blank.
type Row struct {
	Line  int // its last
	Cells [][]byte
	kinds []kind
}

func (r *Row) cell(column int) []byte { return CellAt(r.Cells, column) }

func (r *Row) kind(column int) kind {
	if column < len(r.kinds) {
		return r.kinds[column]
	}
	return kindMissing
}

// describe shows the row in a message.
func (r *Row) describe() string {
	return fmt.Sprintf("line %d is %s", r.Line, literal.Excerpt(bytes.Join(r.Cells, []byte(" | "))))
}

// Readable counts the cells that hold a number, a date or a time of day.
func (r *Row) Readable() (count int) {
	for _, k := range r.kinds {
		if k == kindNumber || k == kindDate || k == kindClock {
			count++
		}
	}
	return count
}

// CellAt is nil beyond a row's end.
func CellAt(cells [][]byte, column int) []byte {
	if column < len(cells) {
		return cells[column]
	}
	return nil
}

// Row copies some cells, and tells their kinds.
func (c *Classifier) Row(line int, cells [][]byte) Row {
	row := Row{Line: line, Cells: make([][]byte, len(cells)), kinds: make([]kind, len(cells))}
	text := slices.Concat(cells...)
	for i, cell := range cells {
		row.Cells[i], text, row.kinds[i] = text[:len(cell):len(cell)], text[len(cell):], c.kind(cell)
	}
	return row
}

// joinCells appends the filled cells of some columns, with spaces between them.
func joinCells(dst []byte, cells [][]byte, columns []int) []byte {
	for _, column := range columns {
		cell := CellAt(cells, column)
		if len(dst) > 0 && len(cell) > 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, cell...)
	}
	return dst
}
