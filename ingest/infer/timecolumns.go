package infer

import (
	"bytes"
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

// maxTimeColumns is how many columns of dates are tried, each of which takes a pass over the others.
const maxTimeColumns = 32

// findTime gives the columns that spell the time, or none.
func (t *Table) findTime(taken []bool) ([]int, error) {
	var best []int
	var bestScore [2]int
	for column, tried := 0, 0; column < len(t.Names) && tried < maxTimeColumns; column++ {
		if taken[column] || t.kinds[column] != kindDate && !t.isNamedEpoch(column) {
			continue
		}
		tried++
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
	if clock := t.named(words("time")); clock >= 0 && clock != date && !taken[clock] && t.clockDigits(clock) > 0 && t.repeats([]int{date}) {
		return []int{date, clock}
	}
	if hour := t.named(words("hour", "hr")); hour >= 0 && !taken[hour] && t.kinds[hour] == kindNumber {
		if minute := t.named(words("minute")); minute >= 0 && !taken[minute] {
			return []int{date, hour, minute}
		}
		return []int{date, hour}
	}
	return []int{date}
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

// calendarColumns gives year, month, day and so on, as far as the table has them; or year and week or quarter.
func (t *Table) calendarColumns() (columns []int) {
	for _, name := range [...]string{"year", "month", "day", "hour", "minute", "second"} {
		column := t.named(words(name))
		if column < 0 {
			break
		}
		columns = append(columns, column)
	}
	for _, name := range [...]string{"week", "quarter"} {
		if column := t.named(words(name)); column >= 0 && len(columns) == 1 {
			columns = append(columns, column)
		}
	}
	return columns
}
