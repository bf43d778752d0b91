package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// surveyor settles two things that only the whole of a file may tell: whether the day or the month
// comes first in 01/02/2026, and whether 1,234 is about one or about a thousand.
type surveyor struct {
	*csvReader
	undeclared, dayFirst, monthFirst *timeParser
	numeric                          []int
	// The first cells that could be read in two ways.
	doubtfulDate, doubtfulNumber doubt
	orderMatters                 bool // as it does not in 01/01/2026
}

type doubt struct {
	position string
	cell     []byte
}

// survey reads on for as long as a doubt stands, which is seldom beyond the sample.
func (r *csvReader) survey(text *rewinder, options *FileOptions) error {
	c := newClassifier("")
	s := surveyor{csvReader: r, undeclared: c.declared, dayFirst: c.dayFirst, monthFirst: c.monthFirst, numeric: slices.Clone(r.values)}
	for _, covariate := range r.covariates {
		s.numeric = append(append(s.numeric, covariate.now), covariate.ahead...)
	}
	if err := r.start(newLineReader(text.again())); err != nil {
		return err
	}
	for sampled := r.table.rows[len(r.table.rows)-1].line; r.number < sampled || s.dateInDoubt() || s.markInDoubt(); {
		cells, err := r.nextRow()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if s.weighDate(cells); options.DecimalMark == 0 {
			s.weighNumbers(cells)
		}
	}
	return s.conclude(options)
}

func (s *surveyor) dateInDoubt() bool { return s.timeFormat == "" && s.doubtfulDate.cell != nil }

// markInDoubt does not doubt 1.234 between commas: with a decimal comma, a file has other separators.
func (s *surveyor) markInDoubt() bool {
	cell := s.doubtfulNumber.cell
	return s.mark == 0 && cell != nil && (s.separator == ';' || bytes.Contains(cell, []byte(",")))
}

func (s *surveyor) weighDate(cells [][]byte) {
	if s.timeFormat != "" || s.time == nil {
		return
	}
	cell := s.timeText(cells)
	if _, err := s.undeclared.read(cell); !errors.Is(err, errDateOrder) {
		return
	}
	dayFirst, dayErr := s.dayFirst.read(cell)
	monthFirst, monthErr := s.monthFirst.read(cell)
	switch {
	case dayErr == nil && monthErr != nil:
		s.timeFormat = DayFirst
	case monthErr == nil && dayErr != nil:
		s.timeFormat = MonthFirst
	case dayErr == nil && (s.doubtfulDate.cell == nil || !s.orderMatters):
		s.doubtfulDate, s.orderMatters = doubt{s.position(), bytes.Clone(cell)}, !dayFirst.first.Equal(monthFirst.first)
	}
}

func (s *surveyor) weighNumbers(cells [][]byte) {
	for _, column := range s.numeric {
		if s.columnMarks[column] != 0 {
			continue
		}
		cell := cellAt(cells, column)
		mark, ambiguous := decimalMark(cell)
		if s.columnMarks[column], s.mark = mark, cmp.Or(s.mark, mark); ambiguous && s.doubtfulNumber.cell == nil {
			s.doubtfulNumber = doubt{s.position(), bytes.Clone(cell)}
		}
	}
}

func (s *surveyor) conclude(options *FileOptions) error {
	if date := s.doubtfulDate; s.dateInDoubt() && s.orderMatters {
		return fmt.Errorf("%s: in %s the day or the month may come first, and no date in the file settles it; say which with --day-first or --month-first",
			date.position, excerpt(date.cell))
	} else if s.dateInDoubt() {
		s.timeFormat = DayFirst
	}
	if number := s.doubtfulNumber; s.markInDoubt() && bytes.Contains(number.cell, []byte(",")) {
		return errDecimalMark(number.position, number.cell)
	} else if s.markInDoubt() {
		options.warn("%s: %s is read with a decimal point; if points group thousands, give --decimal comma", number.position, excerpt(number.cell))
	}
	return nil
}

func errDecimalMark(position string, cell []byte) error {
	return fmt.Errorf("%s: the comma in %s may mark decimals or group thousands; say which with --decimal comma or --decimal point", position, excerpt(cell))
}
