package infer

import (
	"fmt"
	"slices"
	"strings"

	"tidecast/ingest"
)

// Roles says what each column of a table is for.
type Roles struct {
	// Time lists the columns that spell the time together, or none.
	Time       []int
	TimeFormat string
	Series     []int
	Labels     []int
	Values     []int
	Covariates []Covariate
	Where      []Condition
	// Bare is set when the series' columns are the whole name, without the value's header.
	Bare bool
	// Booleans is set if true and false are readings: on request, or where the values are nothing else.
	Booleans bool
	// Unused are the columns without a role that a user might expect to matter.
	Unused []int

	// lead stands before the cell of the second time column, where that alone would mislead.
	lead string
	// digits is the width to which that cell is filled with zeros, as 930 must be to mean 09:30.
	digits int
}

// Covariate is the columns of a covariate's present and future values.
type Covariate struct {
	Now   int
	Ahead []int
}

// Condition keeps the rows that have one of some values in a column.
type Condition struct {
	Column int
	Values ingest.List
}

// FindRoles takes the roles that the mapping gives, and infers the others.
func (t *Table) FindRoles(m ingest.Mapping) (*Roles, error) {
	r, err := t.givenRoles(m)
	if err != nil {
		return nil, err
	}
	taken := make([]bool, len(t.Names))
	take := func(columns ...int) {
		for _, column := range columns {
			taken[column] = true
		}
	}
	take(slices.Concat(r.Time, r.Series, r.Labels, r.Values)...)
	for _, covariate := range r.Covariates {
		take(append(covariate.Ahead, covariate.Now)...)
	}
	for _, condition := range r.Where {
		take(condition.Column)
	}
	if r.Time == nil && m.Time != "$timestamp" {
		if r.Time, err = t.findTime(taken); err != nil {
			return nil, err
		}
		take(r.Time...)
	}
	if r.TimeFormat, err = t.findTimeFormat(r.Time, m.TimeFormat); err != nil {
		return nil, err
	}
	r.lead, r.digits = t.findLead(r.Time)
	t.inferNamesAndValues(r, m, taken)
	if len(t.Rows) == 0 {
		return nil, errNoNumbers(nil)
	}
	if len(r.Values) == 0 {
		return nil, fmt.Errorf("no readings: beside the time, none of the columns %s holds numbers; %s", t.ListAll(), t.Rows[0].describe())
	}
	r.Booleans = m.Booleans || !slices.ContainsFunc(r.Values, func(column int) bool { return t.kinds[column] != kindBoolean })
	return r, nil
}

func (t *Table) givenRoles(m ingest.Mapping) (r *Roles, err error) {
	find := func(names ...string) (columns []int) {
		if err == nil {
			columns, err = t.findAll(names)
		}
		return columns
	}
	r = &Roles{Series: find(m.Series...), Labels: find(m.Labels...), Values: find(m.Value...)}
	if _, missing := t.find(m.Time); m.Time != "" && missing == nil {
		r.Time = find(m.Time)
	} else if m.Time != "" && m.Time != "$timestamp" {
		r.Time = find(strings.Split(m.Time, ",")...)
	}
	for _, name := range m.Covariates {
		if now := find(name); err == nil {
			r.Covariates = append(r.Covariates, Covariate{Now: now[0], Ahead: find(m.Ahead[name]...)})
		}
	}
	for name, values := range m.Where {
		if column := find(name); err == nil {
			r.Where = append(r.Where, Condition{column[0], values})
		}
	}
	return r, err
}

func (t *Table) inferNamesAndValues(r *Roles, m ingest.Mapping, taken []bool) {
	series, value := t.named(words("series")), t.named(valueNames)
	inferNames, inferValues := m.Series == nil && m.Labels == nil, m.Value == nil
	if inferNames && series >= 0 && !taken[series] && (value >= 0 || !inferValues) {
		r.Series, inferNames, taken[series] = []int{series}, false, true
	}
	namesGiven := !inferNames
	// In a long file, other numbers are no series of their own.
	if namesGiven && inferValues && value >= 0 && !taken[value] {
		r.Values, inferValues, taken[value] = []int{value}, false, true
	}
	if inferNames {
		t.takeEvidentNames(r, taken)
	}
	if m.Series == nil && m.Labels == nil {
		t.takeHiddenNames(r, taken)
	}
	for column, k := range t.kinds {
		switch {
		case taken[column] || t.isRowNumber(column) || k == kindDate || k == kindClock:
		case inferValues && t.isNamedEpoch(column): // Likely another time, but it could be a run time in nanoseconds.
			r.Unused = append(r.Unused, column)
		case inferValues && (k == kindNumber || k == kindMissing || k == kindBoolean && m.Booleans):
			r.Values = append(r.Values, column)
		case (k == kindText || k == kindBoolean) && (inferNames || inferValues), k == kindNumber && m.Value == nil:
			r.Unused = append(r.Unused, column)
		}
	}
	r.Bare = len(r.Values) == 1 && len(r.Series) > 0 && (namesGiven || r.Values[0] == value)
}

// isRowNumber recognises the index that data frames write as a first column without a name.
func (t *Table) isRowNumber(column int) bool {
	unnamed := column == 0 && t.Header != nil && len(t.Header.cell(0)) == 0 || t.Names[column] == "Unnamed: 0"
	filled, distinct := 0, -1
	if unnamed && t.kinds[column] == kindNumber {
		filled, distinct = t.variety(column)
	}
	return filled == distinct
}
