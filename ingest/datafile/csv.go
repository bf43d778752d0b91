package datafile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"tidecast/ingest"
	"tidecast/ingest/infer"
	"tidecast/ingest/literal"
	"tidecast/window"
)

// csvReader gives the readings of a table's rows.
type csvReader struct {
	cellReader
	*infer.Roles
	table   *infer.Table
	out     *ingest.Collector
	options *Options
	// mark is the file's decimal mark, or 0 while no number has needed one. A column may prove another.
	mark        byte
	columnMarks []byte

	toldOfQuote, toldOfShortRow bool

	// fields are the values' names, and known their series under the name cells in key.
	fields       [][]byte
	known        []ingest.Series
	key, nextKey []byte
	untimed      map[string]int64 // rows so far under each key
	scratch      []byte
	ahead        []float64
}

func openCSV(text *rewinder, options *Options) (*csvReader, error) {
	m := options.Mapping
	t, separator, err := findLayout(infer.NewClassifier(m.TimeFormat), text, options.AsArrived)
	if err != nil {
		return nil, err
	}
	if options.IfPlain != nil && t.IsPlain() {
		m = ingest.Mapping{TimeFormat: options.IfPlain.TimeFormat, Counters: options.IfPlain.Counters}
	}
	r := &csvReader{table: t, options: options, mark: options.DecimalMark, untimed: map[string]int64{}}
	if r.Roles, err = t.FindRoles(m); err != nil {
		return nil, err
	}
	if r.Time == nil && r.options.Step <= 0 {
		return nil, fmt.Errorf("none of the columns %s holds dates; name the time with --time and its layout with --time-format, or give the rows' spacing with --step", t.ListAll())
	}
	r.separator, r.columnMarks = separator, make([]byte, len(t.Names))
	if err := r.survey(text, options); err != nil {
		return nil, err
	}
	if m.TimeFormat = r.TimeFormat; len(r.Unused) > 0 {
		options.warn("columns not used: %s; --series and --value choose the columns", t.List(r.Unused))
	}
	if r.out, err = ingest.NewCollector(m, options.Zone); err != nil {
		return nil, err
	}
	r.nameFields()
	return r, r.start(newLineReader(text.finally()))
}

func (r *csvReader) nameFields() {
	r.fields, r.known = make([][]byte, len(r.Values)), make([]ingest.Series, len(r.Values))
	for i, column := range r.Values {
		if !r.Bare {
			r.fields[i] = []byte(r.table.Names[column])
		}
	}
}

// start moves to just before the first row of data.
func (r *csvReader) start(lines *lineReader) error {
	r.lineReader = lines
	for r.number < r.table.DataAfter {
		if _, err := lines.next(); err != nil {
			return err
		}
	}
	return nil
}

func (r *csvReader) next(dst []window.Reading) ([]window.Reading, error) {
	cells, err := r.nextRow()
	if err != nil || len(cells) == 0 || !r.selected(cells) {
		return dst, err
	}
	before := len(dst)
	r.out.Begin(dst, time.Time{})
	err = r.read(cells)
	dst, _ = r.out.Finish(nil) // One bad cell does not take the rest of its row with it.
	if err != nil && len(dst) == before && (isComment(cells) || r.isHeader(cells)) {
		return dst, nil
	}
	if err != nil && r.isShuffledHeader(cells) {
		return dst, fmt.Errorf("%s has the header again, with its columns in another order; read the parts as separate files", r.position())
	}
	if r.number > r.first || err == nil && len(r.cells) < len(r.table.Names) {
		r.warnOfShape()
	}
	return dst, err
}

// warnOfShape tells, once each, of two kinds of row that are valid but are usually damage.
func (r *csvReader) warnOfShape() {
	columns, breaks := len(r.table.Names), r.number-r.first
	if breaks > 0 && !r.toldOfQuote && bytes.Count(r.unquoted, []byte{r.separator}) >= breaks*(columns-1) {
		r.toldOfQuote = true
		r.options.warn("lines %d to %d are read as one row, since a quote on the first is closed only on the last", r.first, r.number)
	} else if len(r.cells) < columns && !r.toldOfShortRow {
		r.toldOfShortRow = true
		r.options.warn("%s has %d cells under %d columns; in such rows the last columns count as missing", r.position(), len(r.cells), columns)
	}
}

func (r *csvReader) selected(cells [][]byte) bool {
	for _, condition := range r.Where {
		if !slices.Contains(condition.Values, string(infer.CellAt(cells, condition.Column))) {
			return false
		}
	}
	return true
}

// isHeader recognises the header again, as in files that were joined end to end.
func (r *csvReader) isHeader(cells [][]byte) bool {
	return r.table.Header != nil && slices.EqualFunc(cells, r.table.Header.Cells, bytes.Equal)
}

func (r *csvReader) isShuffledHeader(cells [][]byte) bool {
	header := r.table.Header
	if header == nil || len(cells) != len(header.Cells) || r.isHeader(cells) || !slices.Contains(r.table.Names, string(cells[0])) {
		return false
	}
	sorted := func(cells [][]byte) [][]byte { return slices.SortedFunc(slices.Values(cells), bytes.Compare) }
	return slices.EqualFunc(sorted(cells), sorted(header.Cells), bytes.Equal)
}

func (r *csvReader) read(cells [][]byte) (refusal error) {
	if len(cells) > len(r.table.Names) {
		return ingest.Refuse(ingest.ReasonMalformed, "%d cells under %d columns; a cell that holds the separator needs quotes", len(cells), len(r.table.Names))
	}
	if r.Time == nil && r.isHeader(cells) {
		return nil
	}
	r.readName(cells)
	at, err := r.readTime(cells)
	if err != nil {
		return err
	}
	if len(r.Covariates) > 0 {
		r.readCovariates(cells)
	}
	for i, column := range r.Values {
		value, err := r.value(cells, column)
		if err == nil && !math.IsNaN(value) {
			err = r.add(i, at, value)
		}
		if err == nil {
			continue
		}
		if _, refused := errors.AsType[*ingest.RecordError](err); !refused {
			return err
		}
		refusal = cmp.Or(refusal, err)
	}
	return refusal
}

// readName notices when the cells that name the series differ from the last row's.
func (r *csvReader) readName(cells [][]byte) {
	key := r.nextKey[:0]
	for _, columns := range [...][]int{r.Series, r.Labels} {
		for _, column := range columns {
			key = append(append(key, infer.CellAt(cells, column)...), 0)
		}
	}
	if r.nextKey = key; bytes.Equal(key, r.key) {
		return
	}
	r.key, r.nextKey = key, r.key
	clear(r.known)
	r.out.Name.Reset()
	for _, column := range r.Series {
		r.out.Name.AddPart(infer.CellAt(cells, column))
	}
	for _, column := range r.Labels {
		if cell := infer.CellAt(cells, column); len(cell) > 0 {
			r.out.Name.AddLabel([]byte(r.table.Names[column]), cell)
		}
	}
}

func (r *csvReader) add(field int, at literal.Instant, value float64) (err error) {
	if r.known[field] == (ingest.Series{}) {
		if r.known[field], err = r.out.Series(r.fields[field]); err != nil {
			return err
		}
	}
	return r.out.Add(r.known[field], at, value)
}

func (r *csvReader) readTime(cells [][]byte) (literal.Instant, error) {
	if r.Time == nil {
		row := r.untimed[string(r.key)]
		r.untimed[string(r.key)]++
		if row > math.MaxInt64/int64(r.options.Step) {
			return literal.Instant{}, ingest.Refuse(ingest.ReasonTime, "at a step of %v, the row lies more than 292 years after the first", r.options.Step)
		}
		return literal.Instant{First: Untimed.Add(time.Duration(row) * r.options.Step)}, nil
	}
	return r.out.ReadTime(r.timeText(cells))
}

func (r *csvReader) timeText(cells [][]byte) []byte {
	if len(r.Time) == 1 {
		return infer.CellAt(cells, r.Time[0])
	}
	r.scratch = r.AppendTime(r.scratch[:0], cells)
	return r.scratch
}

// value reads a cell. The result is NaN if the cell stands for no reading.
func (r *csvReader) value(cells [][]byte, column int) (float64, error) {
	cell := infer.CellAt(cells, column)
	if r.mark == 0 && bytes.ContainsAny(cell, ".,") {
		var ambiguous bool
		if r.mark, ambiguous = literal.DecimalMark(cell); ambiguous && (r.separator == ';' || bytes.Contains(cell, []byte(","))) {
			return 0, errDecimalMark(r.position(), cell)
		} else if ambiguous {
			r.mark = '.'
		}
	}
	mark := cmp.Or(r.columnMarks[column], r.mark, '.')
	if mark == '.' {
		if value, ok := literal.PlainNumber(cell); ok {
			return value, nil
		}
	}
	if value, ok := literal.WrittenNumber(cell, mark); ok {
		return value, nil
	}
	if literal.MeansMissing(cell) {
		return math.NaN(), nil
	}
	if value, ok := literal.Boolean(cell); ok && r.Booleans {
		return value, nil
	}
	return 0, ingest.Refuse(ingest.ReasonValue, "%s in column %s is not a number", literal.Excerpt(cell), r.table.List([]int{column}))
}

func (r *csvReader) readCovariates(cells [][]byte) {
	read := func(column int) float64 {
		if value, ok := literal.Boolean(infer.CellAt(cells, column)); ok {
			return value
		}
		if value, err := r.value(cells, column); err == nil {
			return value
		}
		return math.NaN()
	}
	covariates := r.out.NewCovariates(len(r.Covariates))
	for i := range covariates {
		r.ahead = r.ahead[:0]
		for _, column := range r.Covariates[i].Ahead {
			r.ahead = append(r.ahead, read(column))
		}
		covariates[i] = window.Covariate{Value: read(r.Covariates[i].Now), Ahead: r.out.KeepAhead(r.ahead)}
	}
}
