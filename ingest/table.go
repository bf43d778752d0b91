package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// table is the start of a file's data, or some flattened records, with what each column holds.
type table struct {
	names  []string
	kinds  []kind
	rows   []sampleRow
	header *sampleRow // nil if there is none
	// dataAfter is the last line above the data.
	dataAfter int
}

// findTable tells the header and the data from titles, export details and units.
func findTable(rows []sampleRow) (*table, error) {
	// Whatever stands above the data, the second half of the sample is taken to be data.
	body := rows[min(len(rows)/2, maxTitleRows):]
	for len(body) > 1 && !slices.Contains(body[0].kinds, kindNumber) {
		body = body[1:]
	}
	shape := columnKinds(body, widest(body))
	first := slices.IndexFunc(rows, func(row sampleRow) bool { return row.fits(shape) })
	if first < 0 && slices.Contains(shape, kindDate) { // Every value of the sample may be missing.
		first = slices.IndexFunc(rows, func(row sampleRow) bool { return row.leadFits(shape) })
	}
	if first < 0 {
		return nil, errNoNumbers(rows)
	}
	t := &table{}
	// Rows with nothing but missing values may precede the first that fits.
	for first > 0 && rows[first-1].leadFits(shape) && !rows[first-1].names(shape) {
		first--
	}
	for i := first - 1; i >= 0 && (t.header == nil || rows[i].line+1 == rows[i+1].line); i-- {
		if rows[i].names(shape) && (t.header == nil || rows[i].headerScore() > t.header.headerScore()) {
			t.header = &rows[i]
		}
	}
	if t.rows = rows[first:]; first > 0 {
		t.dataAfter = rows[first-1].line
	}
	t.nameColumns()
	t.kinds = columnKinds(t.rows, len(t.names))
	for column, k := range t.kinds {
		// Fractions among words are a sensor that was mostly "offline", not a column of names.
		if k == kindText && !isSeriesName(t.names[column]) && 10*len(t.numbers(column)) >= len(t.rows) && !t.isWhole(column) {
			t.kinds[column] = kindNumber
		}
	}
	return t, nil
}

func errNoNumbers(rows []sampleRow) error {
	if len(rows) < 2 {
		return errors.New("no readings: the file has no rows of data")
	}
	last := rows[min(len(rows)-1, maxTitleRows)]
	return fmt.Errorf("no readings: no column holds numbers; line %d is %s", last.line, excerpt(bytes.Join(last.cells, []byte(" | "))))
}

func widest(rows []sampleRow) (width int) {
	for _, row := range rows {
		width = max(width, len(row.cells))
	}
	return width
}

// columnKinds gives each column the kind of most of its filled cells. Text wins no tie.
func columnKinds(rows []sampleRow, width int) []kind {
	counts := make([][kinds]int, width)
	for _, row := range rows {
		for column, k := range row.kinds[:min(width, len(row.kinds))] {
			counts[column][k]++
		}
	}
	shape := make([]kind, width)
	for column, count := range counts {
		count[kindMissing] = 0
		if count[kindClock] > 0 { // 18.05.10 is a date too, until 18.05.00 turns up.
			count[kindClock], count[kindDate] = count[kindClock]+count[kindDate], 0
		}
		count[kindDate] *= 3 // A few dates outweigh the "Total" and "Mean" below them.
		shape[column] = kind(slices.Index(count[:], slices.Max(count[:])))
	}
	return shape
}

// leadColumn is the column that best tells data from other rows: the first with dates, else with numbers.
func leadColumn(shape []kind) int {
	if column := slices.Index(shape, kindDate); column >= 0 {
		return column
	}
	return max(slices.Index(shape, kindNumber), 0)
}

func (r *sampleRow) leadFits(shape []kind) bool {
	lead := leadColumn(shape)
	return r.kind(lead) == shape[lead] || shape[lead] == kindNumber && len(r.cells) > lead && r.kind(lead) == kindMissing
}

// fits reports whether the row is data: it has a number where numbers stand, and no text in the lead.
func (r *sampleRow) fits(shape []kind) bool {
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
func (r *sampleRow) names(shape []kind) bool {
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
			if len(r.cells) > 1 && (timeNameRank(string(name)) > 0 || valueNames.has(string(name))) {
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
func (r *sampleRow) headerScore() int {
	familiar, distinct := 0, map[string]bool{}
	for _, cell := range r.cells {
		name := string(cell)
		if name == "" || distinct[name] {
			continue
		}
		distinct[name] = true
		if timeNameRank(name) > 0 || valueNames.has(name) || isSeriesName(name) {
			familiar++
		}
	}
	return familiar*maxColumns + len(distinct)
}

func (t *table) nameColumns() {
	width := widest(t.rows)
	if t.header != nil {
		width = len(t.header.cells)
	}
	seen := map[string]bool{}
	for column := range width {
		name := ""
		if t.header != nil {
			name = string(t.header.cells[column])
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
		t.names = append(t.names, name)
	}
}

// find looks a column up by its name, in any letter case, or by its number from 1.
func (t *table) find(name string) (column int, err error) {
	if column = slices.Index(t.names, name); column >= 0 {
		return column, nil
	}
	if column = t.named(words(strings.ToLower(strings.TrimSpace(name)))); column >= 0 {
		return column, nil
	}
	if number, err := strconv.Atoi(name); err == nil && number >= 1 && number <= len(t.names) {
		return number - 1, nil
	}
	return 0, fmt.Errorf("no column %q; the columns are %s", name, t.list(t.all()))
}

func (t *table) findAll(names List) (columns []int, err error) {
	for _, name := range names {
		column, err := t.find(name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// named gives the first column with one of the names, or -1.
func (t *table) named(names wordSet) int { return slices.IndexFunc(t.names, names.has) }

func (t *table) all() []int {
	columns := make([]int, len(t.names))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// list quotes the first few of some columns' names.
func (t *table) list(columns []int) string {
	const shown = 12
	var names []string
	for _, column := range columns[:min(len(columns), shown)] {
		names = append(names, excerpt([]byte(t.names[column])))
	}
	if len(columns) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(columns)-shown))
	}
	return strings.Join(names, ", ")
}

// variety counts the rows that fill some columns, and the different ways in which they do.
func (t *table) variety(columns ...int) (filled, distinct int) {
	seen := map[string]bool{}
	var key []byte
	for _, row := range t.rows {
		if key = joinCells(key[:0], row.cells, columns); len(key) > 0 {
			filled++
			seen[string(key)] = true
		}
	}
	return filled, len(seen)
}

// joinCells appends the filled cells of some columns, with spaces between them.
func joinCells(dst []byte, cells [][]byte, columns []int) []byte {
	for _, column := range columns {
		cell := cellAt(cells, column)
		if len(dst) > 0 && len(cell) > 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, cell...)
	}
	return dst
}

// numbers gives the plain numbers of a column.
func (t *table) numbers(column int) (numbers []float64) {
	for _, row := range t.rows {
		if number, err := strconv.ParseFloat(strings.Replace(string(row.cell(column)), ",", ".", 1), 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// wordSet is a few names in lower case.
type wordSet []string

func words(names ...string) wordSet { return names }

func (w wordSet) has(name string) bool { return slices.Contains(w, strings.ToLower(name)) }
