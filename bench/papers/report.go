package main

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// table gathers results under a heading. Its first row names the columns.
type table struct {
	title string
	rows  []string
}

func newTable(title string, columns ...any) *table {
	t := &table{title: title}
	t.add(columns...)
	return t
}

func (t *table) add(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if number, ok := cell.(float64); ok {
			cell = fmt.Sprintf("%.3f", number)
		}
		texts[i] = fmt.Sprint(cell)
	}
	t.rows = append(t.rows, strings.Join(texts, "\t"))
}

func (s *study) print(t *table) error {
	w := tabwriter.NewWriter(s.results, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\n%s\n%s\n", t.title, strings.Join(t.rows, "\n"))
	return w.Flush()
}

// claim reports on something that the results must show. One that fails makes the command fail.
func (s *study) claim(holds bool, statement string) {
	verdict := "holds"
	if !holds {
		verdict, s.unmet = "FAILS", append(s.unmet, statement)
	}
	fmt.Fprintf(s.results, "%s: %s\n", verdict, statement)
}

// estimate is a mean with its standard error or deviation, where that is known.
type estimate struct{ mean, spread float64 }

func (e estimate) String() string {
	if e.spread > 0 {
		return fmt.Sprintf("%.3f ± %.3f", e.mean, e.spread)
	}
	return fmt.Sprintf("%.3f", e.mean)
}
