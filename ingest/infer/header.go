package infer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tidecast/ingest/literal"
)

// maxTitleRows is the most rows that may stand above the data.
const maxTitleRows = 100

// FindTable tells the header and the data from titles, export details and units.
func FindTable(rows []Row) (*Table, error) {
	// Whatever stands above the data, the second half of the sample is taken to be data.
	body := rows[min(len(rows)/2, maxTitleRows):]
	for len(body) > 1 && !slices.Contains(body[0].kinds, kindNumber) {
		body = body[1:]
	}
	shape := columnKinds(body, widest(body))
	first := slices.IndexFunc(rows, func(row Row) bool { return row.fits(shape) })
	if first < 0 && slices.Contains(shape, kindDate) { // Every value of the sample may be missing.
		first = slices.IndexFunc(rows, func(row Row) bool { return row.leadFits(shape) })
	}
	if first < 0 {
		return nil, errNoNumbers(rows)
	}
	t := &Table{}
	// Rows with nothing but missing values may precede the first that fits.
	for first > 0 && rows[first-1].leadFits(shape) && !rows[first-1].names(shape) {
		first--
	}
	for i := first - 1; i >= 0 && (t.Header == nil || rows[i].Line+1 == rows[i+1].Line); i-- {
		if rows[i].names(shape) && (t.Header == nil || rows[i].headerScore() > t.Header.headerScore()) {
			t.Header = &rows[i]
		}
	}
	if t.Rows = rows[first:]; first > 0 {
		t.DataAfter = rows[first-1].Line
	}
	t.nameColumns()
	t.kinds = columnKinds(t.Rows, len(t.Names))
	for column, k := range t.kinds {
		// Fractions among words are a sensor that was mostly "offline", not a column of names.
		if k == kindText && !isSeriesName(t.Names[column]) && 10*len(t.numbers(column)) >= len(t.Rows) && !t.isWhole(column) {
			t.kinds[column] = kindNumber
		}
	}
	return t, nil
}

func errNoNumbers(rows []Row) error {
	if len(rows) < 2 {
		return errors.New("no readings: the file has no rows of data")
	}
	last := rows[min(len(rows)-1, maxTitleRows)]
	return fmt.Errorf("no readings: no column holds numbers; line %d is %s", last.Line, literal.Excerpt(bytes.Join(last.Cells, []byte(" | "))))
}

func widest(rows []Row) (width int) {
	for _, row := range rows {
		width = max(width, len(row.Cells))
	}
	return width
}

// leadColumn is the column that best tells data from other rows: the first with dates, else with numbers.
func leadColumn(shape []kind) int {
	if column := slices.Index(shape, kindDate); column >= 0 {
		return column
	}
	return max(slices.Index(shape, kindNumber), 0)
}

func (r *Row) leadFits(shape []kind) bool {
	lead := leadColumn(shape)
	return r.kind(lead) == shape[lead] || shape[lead] == kindNumber && len(r.Cells) > lead && r.kind(lead) == kindMissing
}

// fits reports whether the row is data: it has a number where numbers stand, and no text in the lead.
func (r *Row) fits(shape []kind) bool {
	numbers, text := 0, 0
	for column, k := range r.kinds[:min(len(shape), len(r.kinds))] {
		if shape[column] == kindNumber && k == kindNumber {
			numbers++
		} else if shape[column] == kindNumber && k != kindMissing {
			text++
		}
	}
	return numbers > 0 && numbers >= text && r.leadFits(shape)
}

// names reports whether the row could be the header: it labels most columns of numbers and dates,
// or calls a column "time" or "value".
func (r *Row) names(shape []kind) bool {
	if lead := leadColumn(shape); r.kind(lead) != kindText && len(r.cell(lead)) > 0 {
		return false
	}
	typed, labelled, text := 0, 0, false
	for column, k := range shape {
		if k != kindNumber && k != kindDate && k != kindClock {
			continue
		}
		if name := r.cell(column); len(name) > 0 {
			labelled, text = labelled+1, text || r.kind(column) == kindText
			if len(r.Cells) > 1 && (timeNameRank(string(name)) > 0 || valueNames.has(string(name))) {
				return true
			}
		} else if column == 0 {
			continue // Row numbers often have no name.
		}
		typed++
	}
	return text && 4*labelled >= 3*typed
}

// headerScore ranks the rows that could be the header. Names are familiar and distinct, where group
// headings and units repeat or are blank.
func (r *Row) headerScore() int {
	familiar, distinct := 0, map[string]bool{}
	for _, cell := range r.Cells {
		name := string(cell)
		if name == "" || distinct[name] {
			continue
		}
		distinct[name] = true
		if timeNameRank(name) > 0 || valueNames.has(name) || isSeriesName(name) {
			familiar++
		}
	}
	return familiar*MaxColumns + len(distinct)
}

func (t *Table) nameColumns() {
	width := widest(t.Rows)
	if t.Header != nil {
		width = len(t.Header.Cells)
	}
	seen := map[string]bool{}
	for column := range width {
		name := ""
		if t.Header != nil {
			name = string(t.Header.Cells[column])
		}
		if column == 0 {
			name = strings.TrimPrefix(name, "# ")
		}
		if name == "" {
			name = "column" + strconv.Itoa(column+1)
		}
		for seen[name] {
			name += " (" + strconv.Itoa(column+1) + ")"
		}
		seen[name] = true
		t.Names = append(t.Names, name)
	}
}
