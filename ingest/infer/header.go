package infer

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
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
	// Rows with nothing but missing values may precede the first that fits.
	for first > 0 && rows[first-1].leadFits(shape) && !rows[first-1].names(shape) {
		first--
	}
	t, headings := &Table{}, findHeadings(rows[:first], shape)
	if len(headings) > 0 {
		t.Header = slices.MaxFunc(headings, func(a, b *Row) int { return cmp.Compare(a.headerScore(), b.headerScore()) })
		// Below the header a row with numbers is data, even if its time is unreadable or written another way.
		isData := func(row Row) bool { return row.Line > t.Header.Line && row.hasNumbers(shape) }
		if early := slices.IndexFunc(rows[:first], isData); early >= 0 {
			first = early
		}
	}
	if t.Rows = rows[first:]; first > 0 {
		t.DataAfter = rows[first-1].Line
	}
	t.nameColumns(headings)
	t.kinds = columnKinds(t.Rows, len(t.Names))
	for column, k := range t.kinds {
		// Fractions among words are a sensor that was mostly "offline", not a column of names.
		if k == kindText && !isSeriesName(t.Names[column]) && 10*len(t.numbers(column)) >= len(t.Rows) && !t.isWhole(column) {
			t.kinds[column] = kindNumber
		}
	}
	return t, nil
}

// findHeadings gives the rows that could be the header, from the last upwards to a blank line.
func findHeadings(above []Row, shape []kind) (headings []*Row) {
	for i := len(above) - 1; i >= 0 && (headings == nil || above[i].Line+1 == above[i+1].Line); i-- {
		if above[i].names(shape) {
			headings = append(headings, &above[i])
		}
	}
	return headings
}

func errNoNumbers(rows []Row) error {
	if len(rows) == 0 {
		return errors.New("no readings: the file has no rows of data")
	}
	return errors.New("no readings: no column holds numbers; " + rows[min(len(rows)-1, maxTitleRows)].describe())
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

// fits reports whether the row is surely data.
func (r *Row) fits(shape []kind) bool { return r.hasNumbers(shape) && r.leadFits(shape) }

// hasNumbers reports whether the row has a number where numbers stand, and no more text than that.
func (r *Row) hasNumbers(shape []kind) bool {
	numbers, text := 0, 0
	for column, k := range r.kinds[:min(len(shape), len(r.kinds))] {
		if shape[column] == kindNumber && k == kindNumber {
			numbers++
		} else if shape[column] == kindNumber && k != kindMissing {
			text++
		}
	}
	return numbers > 0 && numbers >= text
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

// partTwins joins two heading rows in the columns that the header alone would give the same name,
// such as Close and High above AAPL and AAPL.
func (t *Table) partTwins(names []string, headings []*Row) {
	count := map[string]int{}
	for _, name := range names {
		count[name]++
	}
	for _, other := range headings {
		joined := slices.Clone(names)
		for column, name := range names {
			if cell := string(other.cell(column)); count[name] > 1 && other.Line < t.Header.Line {
				joined[column] = strings.TrimSpace(cell + " " + name)
			} else if count[name] > 1 {
				joined[column] = strings.TrimSpace(name + " " + cell)
			}
		}
		if len(slices.Compact(slices.Sorted(slices.Values(joined)))) == len(names) {
			copy(names, joined)
			return
		}
	}
}

func (t *Table) nameColumns(headings []*Row) {
	names := make([]string, widest(t.Rows))
	if t.Header != nil {
		names = names[:0]
		for _, cell := range t.Header.Cells {
			names = append(names, string(cell))
		}
		t.partTwins(names, headings)
	}
	seen := map[string]bool{}
	for column, name := range names {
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
