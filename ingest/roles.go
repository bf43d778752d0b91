package ingest

import (
	"fmt"
	"slices"
	"strings"
)

// roles says what each column of a table is for.
type roles struct {
	// time lists the columns that spell the time together, or none.
	time       []int
	timeFormat string
	series     []int
	labels     []int
	values     []int
	covariates []covariateColumns
	where      []columnCondition
	// bare is set when the series' columns are the whole name, without the value's header.
	bare bool
	// unused are the columns of text, which a user might expect to matter.
	unused []int
}

type covariateColumns struct {
	now   int
	ahead []int
}

type columnCondition struct {
	column int
	values List
}

// findRoles takes the roles that the mapping gives, and infers the others.
func (t *table) findRoles(m Mapping) (*roles, error) {
	r, err := t.givenRoles(m)
	if err != nil {
		return nil, err
	}
	taken := make([]bool, len(t.names))
	take := func(columns ...int) {
		for _, column := range columns {
			taken[column] = true
		}
	}
	take(slices.Concat(r.time, r.series, r.labels, r.values)...)
	for _, covariate := range r.covariates {
		take(append(covariate.ahead, covariate.now)...)
	}
	for _, condition := range r.where {
		take(condition.column)
	}
	if r.time == nil && m.Time != "$timestamp" {
		if r.time, err = t.findTime(taken); err != nil {
			return nil, err
		}
		take(r.time...)
	}
	if r.timeFormat, err = t.findTimeFormat(r.time, m.TimeFormat); err != nil {
		return nil, err
	}
	t.inferNamesAndValues(r, m, taken)
	if len(r.values) == 0 {
		return nil, fmt.Errorf("no readings: beside the time, none of the columns %s holds numbers", t.list(t.all()))
	}
	return r, nil
}

func (t *table) givenRoles(m Mapping) (r *roles, err error) {
	find := func(names ...string) (columns []int) {
		if err == nil {
			columns, err = t.findAll(names)
		}
		return columns
	}
	r = &roles{series: find(m.Series...), labels: find(m.Labels...), values: find(m.Value...)}
	if _, missing := t.find(m.Time); m.Time != "" && missing == nil {
		r.time = find(m.Time)
	} else if m.Time != "" && m.Time != "$timestamp" {
		r.time = find(strings.Split(m.Time, ",")...)
	}
	for _, name := range m.Covariates {
		if now := find(name); err == nil {
			r.covariates = append(r.covariates, covariateColumns{now: now[0], ahead: find(m.Ahead[name]...)})
		}
	}
	for name, values := range m.Where {
		if column := find(name); err == nil {
			r.where = append(r.where, columnCondition{column[0], values})
		}
	}
	return r, err
}

func (t *table) inferNamesAndValues(r *roles, m Mapping, taken []bool) {
	series, value := t.named(words("series")), t.named(valueNames)
	inferNames, inferValues := m.Series == nil && m.Labels == nil, m.Value == nil
	if inferNames && series >= 0 && !taken[series] && (value >= 0 || !inferValues) {
		r.series, inferNames, taken[series] = []int{series}, false, true
	}
	namesGiven := !inferNames
	// In a long file, other numbers are no series of their own.
	if namesGiven && inferValues && value >= 0 && !taken[value] {
		r.values, inferValues, taken[value] = []int{value}, false, true
	}
	if inferNames {
		t.takeEvidentNames(r, taken)
	}
	if m.Series == nil && m.Labels == nil {
		t.takeHiddenNames(r, taken)
	}
	for column, k := range t.kinds {
		switch {
		case taken[column] || t.isRowNumber(column) || t.isOtherTime(column):
		case inferValues && (k == kindNumber || k == kindMissing || k == kindBoolean && m.Booleans):
			r.values = append(r.values, column)
		case (k == kindText || k == kindBoolean) && (inferNames || inferValues), k == kindNumber && m.Value == nil:
			r.unused = append(r.unused, column)
		}
	}
	r.bare = len(r.values) == 1 && len(r.series) > 0 && (namesGiven || r.values[0] == value)
}

// isRowNumber recognises the index that data frames write as a first column without a name.
func (t *table) isRowNumber(column int) bool {
	unnamed := column == 0 && t.header != nil && len(t.header.cell(0)) == 0 || t.names[column] == "Unnamed: 0"
	filled, distinct := 0, -1
	if unnamed && t.kinds[column] == kindNumber {
		filled, distinct = t.variety(column)
	}
	return filled == distinct
}
