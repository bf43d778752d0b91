package infer

import (
	"math"
	"slices"
	"strings"

	"tidecast/ingest/literal"
)

var (
	valueNames = words("value")
	// seriesNames tell series apart even when they hold numbers.
	seriesNames = words("series", "id", "name", "metric", "measurement", "symbol", "sym", "ticker", "product",
		"host", "hostname", "instance", "meter", "sensor", "device", "station", "site", "store", "item", "channel", "src")
)

func isSeriesName(name string) bool {
	name = leafName(name)
	if parts := nameParts(name); len(parts) == 2 && seriesNames.has(parts[0]) && words("id", "no", "nr", "nbr", "number").has(parts[1]) {
		return true
	}
	return seriesNames.has(name) || strings.HasSuffix(strings.ToLower(name), "_id") || strings.HasSuffix(name, "Id")
}

// leafName is the last step of a flattened record's path.
func leafName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// takeEvidentNames finds the columns that name series by their text or their header.
func (t *Table) takeEvidentNames(r *Roles, taken []bool) {
	timesRepeat := t.repeats(r.Time)
	for column := range t.Names {
		if !taken[column] && !t.isRowNumber(column) && (t.namesSeries(column, timesRepeat) || t.headsBlocks(column, r.Time)) {
			r.Series, taken[column] = append(r.Series, column), true
		}
	}
}

// headsBlocks recognises a number before the time that stays the same for hundreds of rows, as in
// a file sorted by series, whose sample may hold only the first.
func (t *Table) headsBlocks(column int, time []int) bool {
	calendar := words("year", "quarter", "month", "week", "day")
	if len(time) == 0 || column > time[0] || t.kinds[column] != kindNumber || calendar.has(t.Names[column]) || valueNames.has(t.Names[column]) {
		return false
	}
	filled, distinct := t.variety(column)
	return 200*distinct <= filled && t.isWhole(column)
}

// takeHiddenNames finds the columns, such as a zone's number or a contract's expiry, without which
// several series would be taken for one that has several readings at each time.
func (t *Table) takeHiddenNames(r *Roles, taken []bool) {
	if len(r.Time) == 0 {
		return
	}
	key := slices.Concat(r.Time, r.Series)
	var hidden []int
	for column := range t.Names {
		if !t.repeats(key) {
			break
		}
		if !taken[column] && t.partsRows(column, key) {
			key, hidden = append(key, column), append(hidden, column)
		}
	}
	// If times repeat even so, the rows are events, such as trades with their sizes.
	if t.repeats(key) {
		return
	}
	for _, column := range hidden {
		r.Series, taken[column] = append(r.Series, column), true
	}
	slices.Sort(r.Series)
}

// repeats reports whether many rows agree in all of some columns.
func (t *Table) repeats(columns []int) bool {
	filled, distinct := t.variety(columns...)
	return filled > 0 && 3*distinct <= 2*filled
}

// partsRows reports whether a column has the same few labels for each value of the key.
func (t *Table) partsRows(column int, key []int) bool {
	if t.kinds[column] == kindNumber && !t.isWhole(column) || valueNames.has(t.Names[column]) {
		return false
	}
	filled, labels := t.variety(column)
	_, keys := t.variety(key...)
	_, pairs := t.variety(append([]int{column}, key...)...)
	return 2*labels <= filled && 2*pairs >= 3*keys && (t.kinds[column] == kindDate || 4*pairs >= 3*keys*labels)
}

func (t *Table) isWhole(column int) bool {
	return !slices.ContainsFunc(t.numbers(column), func(n float64) bool { return n != math.Trunc(n) })
}

// spellsCalendar recognises a column of weekdays or months, which repeat but only restate the time.
func (t *Table) spellsCalendar(column int) bool {
	return !slices.ContainsFunc(t.Rows, func(row Row) bool { return !literal.IsCalendarWord(row.cell(column)) })
}

// namesSeries reports whether a column's values repeat, as names do.
func (t *Table) namesSeries(column int, timesRepeat bool) bool {
	k, familiar := t.kinds[column], isSeriesName(t.Names[column])
	if k != kindText && (k != kindNumber || !familiar) {
		return false
	}
	filled, distinct := t.variety(column)
	if remarks := 2*filled <= len(t.Rows); remarks || !familiar && t.spellsCalendar(column) {
		return false
	}
	repeats := 10*distinct <= 9*filled
	if k == kindNumber {
		return t.isWhole(column) && (repeats || timesRepeat)
	}
	// With more series than the sample has rows, no name repeats in it. Then times do, or the header tells.
	name := leafName(t.Names[column])
	return repeats || timesRepeat || len(t.Rows) == 1 || seriesNames.has(name) && !strings.EqualFold(name, "id")
}
