package infer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tidecast/ingest"
	"tidecast/ingest/literal"
)

const (
	// SampleRows is the most rows or events that a guess looks at.
	SampleRows = 1000
	// MaxColumns bounds the work of a guess.
	MaxColumns = 1 << 16
)

// Table is the start of a file's data, or some flattened records, with what each column holds.
type Table struct {
	Names  []string
	Rows   []Row
	Header *Row // nil if there is none
	// DataAfter is the last line above the data.
	DataAfter int

	kinds []kind
}

// columnKinds gives each column the kind of most of its filled cells. Text wins no tie.
func columnKinds(rows []Row, width int) []kind {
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

// IsPlain reports whether the header is series,time,value.
func (t *Table) IsPlain() bool {
	return len(t.Names) == 3 && t.named(words("series")) >= 0 && t.named(words("time")) >= 0 && t.named(valueNames) >= 0
}

// find looks a column up by its name, in any letter case, or by its number from 1.
func (t *Table) find(name string) (column int, err error) {
	if column = slices.Index(t.Names, name); column >= 0 {
		return column, nil
	}
	if column = t.named(words(strings.ToLower(strings.TrimSpace(name)))); column >= 0 {
		return column, nil
	}
	if number, err := strconv.Atoi(name); err == nil && number >= 1 && number <= len(t.Names) {
		return number - 1, nil
	}
	return 0, fmt.Errorf("no column %q; the columns are %s", name, t.ListAll())
}

func (t *Table) findAll(names ingest.List) (columns []int, err error) {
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
func (t *Table) named(names wordSet) int { return slices.IndexFunc(t.Names, names.has) }

// List quotes the first few of some columns' names, for a message.
func (t *Table) List(columns []int) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = t.Names[column]
	}
	return listNames(names)
}

// ListAll is List of every column.
func (t *Table) ListAll() string { return listNames(t.Names) }

func listNames(names []string) string {
	const shown = 12
	var quoted []string
	for _, name := range names[:min(len(names), shown)] {
		quoted = append(quoted, literal.Excerpt([]byte(name)))
	}
	if len(names) > shown {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(quoted, ", ")
}

// variety counts the rows that fill some columns, and the different ways in which they do.
func (t *Table) variety(columns ...int) (filled, distinct int) {
	seen := map[string]bool{}
	var key []byte
	for _, row := range t.Rows {
		if key = joinCells(key[:0], row.Cells, columns); len(key) > 0 {
			filled++
			seen[string(key)] = true
		}
	}
	return filled, len(seen)
}

// numbers gives the plain numbers of a column.
func (t *Table) numbers(column int) (numbers []float64) {
	for _, row := range t.Rows {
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
