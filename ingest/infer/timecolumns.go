package infer

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"tidecast/ingest/literal"
)

// timeNameRank says how surely a header means the reading's time: 3 for "time", 2 for "Date (UTC)"
// or "ts", 1 for "created_at" or "response_time", and 0 for the rest.
func timeNameRank(name string) int {
	parts := nameParts(leafName(name))
	sure := words("time", "timestamp", "datetime", "date", "ts", "ds", "epoch", "unix", "unixtime", "year", "elapsed", "seconds")
	filler := func(part string) bool {
		return sure.has(part) || literal.IsEpochUnit(part) || words("utc", "local", "sec", "stamp").has(part)
	}
	switch {
	case len(parts) == 1 && words("time", "timestamp").has(parts[0]):
		return 3
	case len(parts) > 0 && sure.has(parts[0]) && !slices.ContainsFunc(parts, func(part string) bool { return !filler(part) }):
		return 2
	case slices.ContainsFunc(parts, func(part string) bool { return sure.has(part) || part == "at" || strings.Contains(part, "time") }):
		return 1
	}
	return 0
}

func nameParts(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
}

// findTime gives the columns that spell the time, or none.
func (t *Table) findTime(taken []bool) ([]int, error) {
	var best []int
	var bestScore [2]int
	for column := range t.Names {
		if taken[column] || t.kinds[column] != kindDate && !t.isNamedEpoch(column) {
			continue
		}
		columns := t.withTimeOfDay(column, taken)
		_, distinct := t.variety(columns...)
		if score := [2]int{timeNameRank(t.Names[column]) / 3, distinct}; best == nil || slices.Compare(score[:], bestScore[:]) > 0 {
			best, bestScore = columns, score
		}
	}
	if best != nil {
		return best, nil
	}
	if parts := t.calendarColumns(); len(parts) > 1 {
		return parts, nil
	}
	return t.findNumericTime(taken)
}

// findNumericTime goes by a header such as "time", and failing that by numbers that rise like epochs.
func (t *Table) findNumericTime(taken []bool) ([]int, error) {
	for column, name := range t.Names {
		switch k := t.kinds[column]; {
		case taken[column] || timeNameRank(name) < 2 && name != "t":
		case k == kindNumber && (name != "t" || rises(t.numbers(column))):
			return t.withTimeOfDay(column, taken), nil
		case k == kindText && name != "t":
			return []int{column}, nil // Its cells will say what is wrong with them.
		}
	}
	for column, k := range t.kinds {
		if numbers := t.numbers(column); !taken[column] && k == kindNumber && areEpochs(numbers) && rises(numbers) {
			return []int{column}, nil
		}
	}
	return nil, nil
}

func (t *Table) isNamedEpoch(column int) bool {
	return t.kinds[column] == kindNumber && timeNameRank(t.Names[column]) > 0 && areEpochs(t.numbers(column))
}

// isOtherTime recognises a time that is not the readings' own, and so is no value either.
func (t *Table) isOtherTime(column int) bool {
	return t.kinds[column] == kindDate || t.kinds[column] == kindClock || t.isNamedEpoch(column)
}

// areEpochs reports whether most numbers lie, in some unit, between the years 2001 and 2100.
func areEpochs(numbers []float64) bool {
	count := 0
	for _, number := range numbers {
		for number >= 1e12 {
			number /= 1000
		}
		if number >= 1e9 && number < 4.1e9 {
			count++
		}
	}
	return 2*count > len(numbers)
}

// rises allows for a few late rows, and for the start of each next series.
func rises(numbers []float64) bool {
	up, down := 0, 0
	for i := 1; i < len(numbers); i++ {
		if numbers[i] > numbers[i-1] {
			up++
		} else if numbers[i] < numbers[i-1] {
			down++
		}
	}
	return len(numbers) == 1 || up > 0 && 8*down <= up
}

// withTimeOfDay joins a column of bare dates with the column that has their time of day.
func (t *Table) withTimeOfDay(date int, taken []bool) []int {
	hasClock := slices.ContainsFunc(t.Rows, func(row Row) bool { return bytes.Contains(cutMidnight(row.cell(date)), []byte(":")) })
	if hasClock || t.isNamedEpoch(date) {
		return []int{date}
	}
	for column, k := range t.kinds {
		if taken[column] || k != kindClock {
			continue
		}
		if words("am", "pm").has(string(t.Rows[0].cell(column + 1))) {
			return []int{date, column, column + 1}
		}
		return []int{date, column}
	}
	if bytes.Contains(t.Rows[0].cell(date), []byte(":")) {
		return []int{date}
	}
	if hour := t.named(words("hour", "hr")); hour >= 0 && !taken[hour] && t.kinds[hour] == kindNumber {
		if minute := t.named(words("minute")); minute >= 0 && !taken[minute] {
			return []int{date, hour, minute}
		}
		return []int{date, hour}
	}
	return []int{date}
}

// AppendTime appends the text of a row's time, which several columns may spell together.
func (r *Roles) AppendTime(dst []byte, cells [][]byte) []byte {
	return joinCells(append(dst, cutMidnight(CellAt(cells, r.Time[0]))...), cells, r.Time[1:])
}

// cutMidnight takes off the time of day that spreadsheets and databases add to a bare date.
func cutMidnight(date []byte) []byte {
	for _, midnight := range [...]string{" 00:00:00", "T00:00:00", " 00:00", " 0:00", " 12:00:00 AM"} {
		if bare, ok := bytes.CutSuffix(date, []byte(midnight)); ok {
			return bare
		}
	}
	return date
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

// calendarColumns gives year, month, day and so on, as far as the table has them.
func (t *Table) calendarColumns() (columns []int) {
	for _, name := range [...]string{"year", "month", "day", "hour", "minute", "second"} {
		column := t.named(words(name))
		if column < 0 {
			break
		}
		columns = append(columns, column)
	}
	return columns
}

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
	if unit := slices.IndexFunc(parts, func(part string) bool { return literal.IsEpochUnit(part) }); unit >= 0 && len(columns) == 1 {
		return parts[unit], nil
	}
	low, high := slices.Min(numbers), slices.Max(numbers)
	dated := slices.ContainsFunc(parts, words("date", "datetime", "ds", "day", "month", "year").has)
	switch {
	case len(columns) > 1, t.areCompactDates(columns[0], dated):
		return literal.Compact, nil
	case dated && low >= 1000 && high < 3000:
		return literal.Year, nil
	case low < 20_000 || high > 80_000: // As spreadsheet dates, 1954 to 2119.
		return "", nil
	case dated:
		return literal.Spreadsheet, nil
	}
	return "", fmt.Errorf("column %s: %v may be a spreadsheet's date or a count of seconds; say which with --time-format spreadsheet or --time-format s",
		t.List(columns), math.Round(low*1e6)/1e6)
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
