package datafile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"tidecast/ingest/infer"
	"tidecast/ingest/literal"
)

// surveyor settles two things that only the whole of a file may tell: whether the day or the month
// comes first in 01/02/2026, and whether 1,234 is about one or about a thousand.
type surveyor struct {
	*csvReader
	undeclared, dayFirst, monthFirst *literal.TimeParser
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
func (r *csvReader) survey(text *rewinder, options *Options) error {
	s := surveyor{
		csvReader: r, numeric: slices.Clone(r.Values), habits: make([]habit, len(r.table.Names)),
		undeclared: literal.NewTimeParser("", nil),
		dayFirst:   literal.NewTimeParser(literal.DayFirst, nil),
		monthFirst: literal.NewTimeParser(literal.MonthFirst, nil),
	}
	for _, covariate := range r.Covariates {
		s.numeric = append(append(s.numeric, covariate.Now), covariate.Ahead...)
	}
	if err := r.start(newLineReader(text.again())); err != nil {
		return err
	}
	for sampled := r.table.Rows[len(r.table.Rows)-1].Line; r.number < sampled || s.dateInDoubt() || s.markInDoubt(); {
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

func (s *surveyor) dateInDoubt() bool { return s.TimeFormat == "" && s.doubtfulDate.cell != nil }

// markInDoubt doubts 1,234 anywhere, and 1.234 only where points are likely to group thousands:
// between semicolons, or beside 980 and 1.250, which no program writes for decimals.
func (s *surveyor) markInDoubt() bool {
	cell := s.doubtfulNumber.cell
	grouped := s.separator == ';' || s.separator != ',' && slices.Contains(s.habits, wroteWhole|wrotePadded)
	return s.mark == 0 && cell != nil && (grouped || bytes.Contains(cell, []byte(",")))
}

func (s *surveyor) weighDate(cells [][]byte) {
	if s.TimeFormat != "" || s.Time == nil {
		return
	}
	cell := s.timeText(cells)
	if _, err := s.undeclared.Read(cell); !errors.Is(err, literal.ErrDateOrder) {
		return
	}
	dayFirst, dayErr := s.dayFirst.Read(cell)
	monthFirst, monthErr := s.monthFirst.Read(cell)
	switch {
	case dayErr == nil && monthErr != nil:
		s.TimeFormat = literal.DayFirst
	case monthErr == nil && dayErr != nil:
		s.TimeFormat = literal.MonthFirst
	case dayErr == nil && (s.doubtfulDate.cell == nil || !s.orderMatters):
		s.doubtfulDate, s.orderMatters = doubt{s.position(), bytes.Clone(cell)}, !dayFirst.First.Equal(monthFirst.First)
	}
}

func (s *surveyor) weighNumbers(cells [][]byte) {
	for _, column := range s.numeric {
		if s.columnMarks[column] != 0 {
			continue
		}
		cell := infer.CellAt(cells, column)
		mark, ambiguous := literal.DecimalMark(cell)
		if ambiguous && bytes.HasSuffix(cell, []byte("0")) {
			s.habits[column] |= wrotePadded
		} else if mark == 0 && !ambiguous && literal.IsNumber(cell) {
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
			date.position, literal.Excerpt(date.cell))
	} else if s.dateInDoubt() {
		s.TimeFormat = literal.DayFirst
	}
	if number := s.doubtfulNumber; s.markInDoubt() {
		return errDecimalMark(number.position, number.cell)
	}
	return nil
}

func errDecimalMark(position string, cell []byte) error {
	return fmt.Errorf("%s: %s may have decimals or grouped thousands, and no number in the file settles it; name the decimal mark with --decimal comma or --decimal point", position, literal.Excerpt(cell))
}
