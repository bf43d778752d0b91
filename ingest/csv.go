package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"tidecast/window"
)

// csvReader gives the readings of a table's rows.
type csvReader struct {
	cellReader
	*roles
	table    *table
	out      *collector
	booleans bool
	// mark is the file's decimal mark, or 0 while no number has needed one. A column may prove another.
	mark        byte
	columnMarks []byte
	step        time.Duration

	// fields are the values' names, and known their series under the name cells in key.
	fields       [][]byte
	known        []knownSeries
	key, nextKey []byte
	untimed      map[string]int64 // rows so far under each key
	scratch      []byte
	ahead        []float64
}

func openCSV(text *rewinder, options *FileOptions) (*csvReader, error) {
	m := options.Mapping
	t, separator, err := newClassifier(m.TimeFormat).findLayout(text, options.AsArrived)
	if err != nil {
		return nil, err
	}
	if options.MappingOfTopic && t.isPlain() {
		m = Mapping{Counters: m.Plain().Counters}
	}
	r := &csvReader{table: t, booleans: m.Booleans, mark: options.DecimalMark, step: options.Step, untimed: map[string]int64{}}
	if r.roles, err = t.findRoles(m); err != nil {
		return nil, err
	}
	if r.time == nil && r.step <= 0 {
		return nil, fmt.Errorf("none of the columns %s holds dates; name the time with --time and its layout with --time-format, or give the rows' spacing with --step", t.list(t.all()))
	}
	r.separator, r.columnMarks = separator, make([]byte, len(t.names))
	if err := r.survey(text, options); err != nil {
		return nil, err
	}
	if m.TimeFormat = r.timeFormat; len(r.unused) > 0 {
		options.warn("columns not used: %s; --series and --value choose the columns", t.list(r.unused))
	}
	if r.out, err = newCollector(m, options.Zone); err != nil {
		return nil, err
	}
	r.nameFields()
	return r, r.start(newLineReader(text.finally()))
}

func (c *classifier) findLayout(text *rewinder, live bool) (t *table, separator byte, err error) {
	if live { // A pipe of plain rows need not wait for a sample.
		rows, _ := c.sample(text.again(), ',', 2)
		if t, err = findTable(rows); err == nil && t.isPlain() {
			return t, ',', nil
		}
	}
	separator = c.findSeparator(text)
	rows, err := c.sample(text.again(), separator, sampleRows)
	if err != nil {
		return nil, 0, err
	}
	t, err = findTable(rows)
	return t, separator, err
}

func (t *table) isPlain() bool {
	return len(t.names) == 3 && t.named(words("series")) >= 0 && t.named(words("time")) >= 0 && t.named(valueNames) >= 0
}

func (r *csvReader) nameFields() {
	r.fields, r.known = make([][]byte, len(r.values)), make([]knownSeries, len(r.values))
	for i, column := range r.values {
		if !r.bare {
			r.fields[i] = []byte(r.table.names[column])
		}
	}
}

// start moves to just before the first row of data.
func (r *csvReader) start(lines *lineReader) error {
	r.lineReader = lines
	for r.number < r.table.dataAfter {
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
	r.out.begin(dst, time.Time{})
	err = r.read(cells)
	dst, _ = r.out.finish(nil) // One bad cell does not take the rest of its row with it.
	if err != nil && len(dst) == r.out.start && (isComment(cells) || r.isHeader(cells)) {
		return dst, nil
	}
	return dst, err
}

func (r *csvReader) selected(cells [][]byte) bool {
	for _, condition := range r.where {
		if !slices.Contains(condition.values, string(cellAt(cells, condition.column))) {
			return false
		}
	}
	return true
}

// isHeader recognises the header again, as in files that were joined end to end.
func (r *csvReader) isHeader(cells [][]byte) bool {
	return r.table.header != nil && slices.EqualFunc(cells, r.table.header.cells, bytes.Equal)
}

func (r *csvReader) read(cells [][]byte) (refusal error) {
	if len(cells) > len(r.table.names) {
		return refuse(ReasonMalformed, "%d cells under %d columns; a cell that holds the separator needs quotes", len(cells), len(r.table.names))
	}
	if r.time == nil && r.isHeader(cells) {
		return nil
	}
	r.readName(cells)
	at, err := r.readTime(cells)
	if err != nil {
		return err
	}
	if len(r.covariates) > 0 {
		r.readCovariates(cells)
	}
	for i, column := range r.values {
		value, err := r.value(cells, column)
		if err == nil && !math.IsNaN(value) {
			err = r.add(i, at, value)
		}
		if err == nil {
			continue
		}
		if _, refused := errors.AsType[*RecordError](err); !refused {
			return err
		}
		refusal = cmp.Or(refusal, err)
	}
	return refusal
}

// readName notices when the cells that name the series differ from the last row's.
func (r *csvReader) readName(cells [][]byte) {
	key := r.nextKey[:0]
	for _, columns := range [...][]int{r.series, r.labels} {
		for _, column := range columns {
			key = append(append(key, cellAt(cells, column)...), 0)
		}
	}
	if r.nextKey = key; bytes.Equal(key, r.key) {
		return
	}
	r.key, r.nextKey = key, r.key
	clear(r.known)
	r.out.name.reset()
	for _, column := range r.series {
		r.out.name.addPart(cellAt(cells, column))
	}
	for _, column := range r.labels {
		if cell := cellAt(cells, column); len(cell) > 0 {
			r.out.name.addLabel([]byte(r.table.names[column]), cell)
		}
	}
}

func (r *csvReader) add(field int, at instant, value float64) (err error) {
	if r.known[field].name == "" {
		if r.known[field], err = r.out.series(r.fields[field]); err != nil {
			return err
		}
	}
	return r.out.add(r.known[field], at, value)
}

func (r *csvReader) readTime(cells [][]byte) (instant, error) {
	if r.time == nil {
		row := r.untimed[string(r.key)]
		r.untimed[string(r.key)]++
		if row > math.MaxInt64/int64(r.step) {
			return instant{}, refuse(ReasonTime, "at a step of %v, the row lies more than 292 years after the first", r.step)
		}
		return instant{first: Untimed.Add(time.Duration(row) * r.step)}, nil
	}
	at, err := r.out.times.read(r.timeText(cells))
	if err == nil {
		return at, nil
	}
	if errors.Is(err, errNotATime) {
		err = fmt.Errorf("%w (--time-format)", err)
	}
	return at, refuse(ReasonTime, "time %s: %w", excerpt(r.timeText(cells)), err)
}

func (r *csvReader) timeText(cells [][]byte) []byte {
	if len(r.time) == 1 {
		return cellAt(cells, r.time[0])
	}
	r.scratch = joinCells(append(r.scratch[:0], cutMidnight(cellAt(cells, r.time[0]))...), cells, r.time[1:])
	return r.scratch
}

// value reads a cell. The result is NaN if the cell stands for no reading.
func (r *csvReader) value(cells [][]byte, column int) (float64, error) {
	cell := cellAt(cells, column)
	if r.mark == 0 && bytes.ContainsAny(cell, ".,") {
		var ambiguous bool
		if r.mark, ambiguous = decimalMark(cell); ambiguous && (r.separator == ';' || bytes.Contains(cell, []byte(","))) {
			return 0, errDecimalMark(r.position(), cell)
		} else if ambiguous {
			r.mark = '.'
		}
	}
	mark := cmp.Or(r.columnMarks[column], r.mark, '.')
	if mark == '.' {
		if value, ok := parsePlainNumber(cell); ok {
			return value, nil
		}
	}
	if value, ok := parseWrittenNumber(cell, mark); ok {
		return value, nil
	}
	if meansMissing(cell) {
		return math.NaN(), nil
	}
	if value, ok := parseBoolean(cell); ok && r.booleans {
		return value, nil
	}
	return 0, refuse(ReasonValue, "%s in column %s is not a number", excerpt(cell), r.table.list([]int{column}))
}

func (r *csvReader) readCovariates(cells [][]byte) {
	read := func(column int) float64 {
		if value, ok := parseBoolean(cellAt(cells, column)); ok {
			return value
		}
		if value, err := r.value(cells, column); err == nil {
			return value
		}
		return math.NaN()
	}
	for i := range r.out.newCovariates(len(r.covariates)) {
		r.ahead = r.ahead[:0]
		for _, column := range r.covariates[i].ahead {
			r.ahead = append(r.ahead, read(column))
		}
		r.out.covariates[i] = window.Covariate{Value: read(r.covariates[i].now), Ahead: r.out.keepAhead(r.ahead)}
	}
}
