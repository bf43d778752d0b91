package infer

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"tidecast/ingest/literal"
)

// findTimeFormat says what the numbers of a time column mean, where magnitude alone would mislead.
func (t *Table) findTimeFormat(columns []int, given string) (string, error) {
	if given != "" || len(columns) == 0 {
		return given, nil
	}
	if t.kinds[columns[0]] != kindNumber {
		return "", t.checkShortYears(columns[0])
	}
	numbers, parts := t.numbers(columns[0]), nameParts(leafName(t.Names[columns[0]]))
	if len(numbers) == 0 {
		return "", nil
	}
	if unit := slices.IndexFunc(parts, literal.IsEpochUnit); unit >= 0 && len(columns) == 1 {
		return parts[unit], nil
	}
	low, high := slices.Min(numbers), slices.Max(numbers)
	dated := slices.ContainsFunc(parts, words("date", "datetime", "ds", "day", "month", "year").has)
	switch {
	case len(columns) > 1, t.areCompactDates(columns[0], dated):
		return literal.Compact, nil
	case dated && low >= 1000 && high < 3000:
		return literal.Year, nil
	case low >= 1600 && high <= 2100:
		return "", t.errTimeUnit(columns, low, "a year", literal.Year)
	case low < 20_000 || high > 80_000: // As spreadsheet dates, 1954 to 2119.
		return "", nil
	case dated:
		return literal.Spreadsheet, nil
	}
	return "", t.errTimeUnit(columns, low, "a spreadsheet's date", literal.Spreadsheet)
}

func (t *Table) errTimeUnit(columns []int, number float64, meaning, format string) error {
	return fmt.Errorf("column %s: %v may be %s or a count of seconds; say which with --time-format %s or --time-format s",
		t.List(columns), math.Round(number*1e6)/1e6, meaning, format)
}

// areCompactDates recognises 20260310, and with a header such as "date" also 202603 and 2026031012.
func (t *Table) areCompactDates(column int, dated bool) bool {
	parser := literal.NewTimeParser(literal.Compact, nil)
	return !slices.ContainsFunc(t.Rows, func(row Row) bool {
		cell := row.cell(column)
		if row.kind(column) != kindNumber {
			return false
		}
		at, err := parser.Read(cell)
		unmistakable := len(cell) == len("20060102") || len(cell) == len("200601021504")
		return err != nil || !dated && !unmistakable || at.First.Year() < 1900 || at.First.Year() > 2100
	})
}

var shortDate = regexp.MustCompile(`^(\d\d)[-/.]\d\d[-/.](\d\d)(\D|$)`)

// checkShortYears refuses dates such as 26/03/01 whose last part, taken for the year, changes like a day.
func (t *Table) checkShortYears(column int) error {
	firsts, lasts := map[string]bool{}, map[string]bool{}
	for _, row := range t.Rows {
		if parts := shortDate.FindSubmatch(row.cell(column)); parts != nil {
			firsts[string(parts[1])], lasts[string(parts[2])] = true, true
		}
	}
	if len(lasts) <= len(firsts) || lasts["00"] || slices.Max(slices.Collect(maps.Keys(lasts))) > "31" {
		return nil
	}
	return fmt.Errorf("column %s: in %s the year may come first; give the layout, such as --time-format %%y-%%m-%%d, or else --day-first or --month-first",
		t.List([]int{column}), literal.Excerpt(t.Rows[0].cell(column)))
}

// clockDigits is 4 for a column of times of day such as 0, 930 and 2400, 6 if they have seconds, and else 0.
func (t *Table) clockDigits(column int) int {
	numbers := t.numbers(column)
	if t.kinds[column] != kindNumber || len(numbers) == 0 || !t.isWhole(column) || slices.Min(numbers) < 0 ||
		slices.ContainsFunc(numbers, func(n float64) bool { return math.Mod(n, 100) >= 60 }) {
		return 0
	}
	switch high := slices.Max(numbers); {
	case high < 100 || high > 240_000:
		return 0
	case high <= 2400:
		return len("1504")
	}
	return len("150405")
}

// findLead says how to write the second of a time's columns, if it holds bare numbers.
func (t *Table) findLead(columns []int) (lead string, digits int) {
	if len(columns) != 2 || t.kinds[columns[1]] != kindNumber {
		return "", 0
	}
	switch strings.ToLower(t.Names[columns[1]]) {
	case "quarter":
		return "Q", 0
	case "week":
		return "W", 0
	}
	return "", t.clockDigits(columns[1])
}

// AppendTime appends the text of a row's time, which several columns spell together.
func (r *Roles) AppendTime(dst []byte, cells [][]byte) []byte {
	dst = append(dst, cutMidnight(CellAt(cells, r.Time[0]))...)
	if cell := CellAt(cells, r.Time[1]); len(cell) > 0 && (r.lead != "" || r.digits > 0) {
		dst = append(append(dst, ' '), r.lead...)
		return append(append(dst, "000000"[:max(r.digits-len(cell), 0)]...), cell...)
	}
	return joinCells(dst, cells, r.Time[1:])
}
