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
	orderMatters                 bool    // as it does not in 01/01/2026
	habits                       []habit // by column
}

// habit is a set of ways in which a column writes its numbers.
type habit uint8

const (
	wroteWhole  habit = 1 << iota // 980
	wrotePadded                   // 1.250
)

type doubt struct {
	position string
	cell     []byte
}

// survey reads on for as long as a doubt stands, which is seldom beyond the sample.
func (r *csvReader) survey(text *rewinder, options *FileOptions) error {
	c := newClassifier("")
	s := surveyor{csvReader: r, undeclared: c.declared, dayFirst: c.dayFirst, monthFirst: c.monthFirst, numeric: slices.Clone(r.values)}
	s.habits = make([]habit, len(r.table.names))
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
	return s.conclude()
}

func (s *surveyor) dateInDoubt() bool { return s.timeFormat == "" && s.doubtfulDate.cell != nil }

// markInDoubt doubts 1,234 anywhere, and 1.234 only where points are likely to group thousands:
// between semicolons, or beside 980 and 1.250, which no program writes for decimals.
func (s *surveyor) markInDoubt() bool {
	cell := s.doubtfulNumber.cell
	grouped := s.separator == ';' || s.separator != ',' && slices.Contains(s.habits, wroteWhole|wrotePadded)
	return s.mark == 0 && cell != nil && (grouped || bytes.Contains(cell, []byte(",")))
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
		if ambiguous && bytes.HasSuffix(cell, []byte("0")) {
			s.habits[column] |= wrotePadded
		} else if mark == 0 && !ambiguous && isNumber(cell) {
			s.habits[column] |= wroteWhole
		}
		if s.columnMarks[column], s.mark = mark, cmp.Or(s.mark, mark); ambiguous && s.doubtfulNumber.cell == nil {
			s.doubtfulNumber = doubt{s.position(), bytes.Clone(cell)}
		}
	}
}

func (s *surveyor) conclude() error {
	if date := s.doubtfulDate; s.dateInDoubt() && s.orderMatters {
		return fmt.Errorf("%s: in %s the day or the month may come first, and no date in the file settles it; say which with --day-first or --month-first",
			date.position, excerpt(date.cell))
	} else if s.dateInDoubt() {
		s.timeFormat = DayFirst
	}
	if number := s.doubtfulNumber; s.markInDoubt() {
		return errDecimalMark(number.position, number.cell)
	}
	return nil
}

func errDecimalMark(position string, cell []byte) error {
	return fmt.Errorf("%s: %s may have decimals or grouped thousands, and no number in the file settles it; name the decimal mark with --decimal comma or --decimal point", position, excerpt(cell))
}
