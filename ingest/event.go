package ingest

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/valyala/fastjson"

	"tidecast/ingest/literal"
)

// eventReader applies a mapping's paths to one event of a JSON tree.
type eventReader struct {
	mapping Mapping
	out     *Collector
	scope   scope
	// structDecimals is set where an object with a scale and a value is one decimal number.
	structDecimals bool

	where          []condition
	series, labels []*path
	time           *path
	values         []valuePath
	covariates     []covariatePaths
	chunk          *chunkReader
	// described are the fields that say something about the values, and so are no values themselves.
	described []*path
	// barren counts the events since the start, for as long as none has had a value's field.
	barren int

	// The event at hand. Its name, time and covariates are read on its first value, because events
	// without values, such as heartbeats, often lack them.
	opened  bool
	at      literal.Instant
	value   *valuePath
	skipped []*fastjson.Value
	field   []byte
	ahead   []float64
}

type condition struct {
	field  *path
	values List
	met    bool // by any event so far
}

// valuePath is a path to values, split at its first wildcard.
type valuePath struct {
	head *path
	tail []string
	// name starts the field's name in a series. A name that would say nothing is left out.
	name string
	// seen is set once the whole path has led to something, if only to null.
	seen bool
}

type covariatePaths struct {
	now   *path
	ahead []*path
}

func newEventReader(m Mapping, out *Collector) *eventReader {
	r := &eventReader{
		mapping: m, out: out,
		series: parsePaths(m.Series), labels: parsePaths(m.Labels), time: parsePath(cmp.Or(m.Time, "time")),
	}
	if m.Series == nil {
		r.series = parsePaths(List{"series"})
	}
	r.described = slices.Concat(r.series, r.labels, []*path{r.time})
	for field, values := range m.Where {
		r.where = append(r.where, condition{field: parsePath(field), values: values})
		r.described = append(r.described, parsePath(field))
	}
	for _, field := range m.Covariates {
		paths := covariatePaths{now: parsePath(field), ahead: parsePaths(m.Ahead[field])}
		r.covariates = append(r.covariates, paths)
		r.described = append(append(r.described, paths.now), paths.ahead...)
	}
	for _, text := range m.OrElse(Mapping{Value: List{"value"}}).Value {
		r.values = append(r.values, parseValuePath(text, m))
	}
	if m.Chunk.Given() {
		r.chunk = newChunkReader(m.Chunk, r)
	}
	return r
}

func parseValuePath(text string, m Mapping) valuePath {
	v := valuePath{head: parsePath(text)}
	if first := slices.Index(v.head.steps, Wildcard); first >= 0 {
		v.head.steps, v.tail = v.head.steps[:first], v.head.steps[first:]
	}
	var name []byte
	for _, step := range v.head.steps {
		name = appendStep(name, []byte(step))
	}
	if m.Format == FormatTelegraf && len(v.head.steps) == 2 && v.head.steps[0] == "fields" {
		v.name = v.head.steps[1] // as under fields.*
	} else if len(m.Value) > 1 || v.tail == nil && len(m.Series) == 0 && text != "value" {
		v.name = string(name)
	}
	return v
}

func appendStep(field, step []byte) []byte {
	if len(field) > 0 {
		field = append(field, '.')
	}
	return append(field, step...)
}

func (r *eventReader) read() error {
	for i := range r.where {
		c := &r.where[i]
		text, _ := r.scope.text(c.field)
		if !slices.Contains(c.values, string(text)) {
			return nil
		}
		c.met = true
	}
	r.opened, r.skipped = false, r.skipped[:0]
	if r.chunk != nil {
		return r.chunk.read()
	}
	for i := range r.values {
		v := &r.values[i]
		node := r.scope.node(v.head)
		if node == nil && r.mapping.Value == nil {
			// A bare number is a value too, as MQTT bridges send them.
			if node = r.scope.event; node.Type() != fastjson.TypeNumber {
				return Refuse(ReasonValue, `no field "value"; name the fields to forecast with the setting "value"`)
			}
		}
		r.value, r.field = v, append(r.field[:0], v.name...)
		if err := r.walk(node, v.tail, v.head); err != nil {
			return err
		}
	}
	return r.refuseIfBarren()
}

// walk follows steps from node, and takes every number at or below where they end. If the user
// named that very field, named is its path, and it must hold a number.
func (r *eventReader) walk(node *fastjson.Value, steps []string, named *path) error {
	if node == nil {
		return nil
	}
	if len(steps) > 0 && steps[0] != Wildcard {
		r.field = appendStep(r.field, []byte(steps[0]))
		return r.walk(node.Get(steps[0]), steps[1:], nil)
	}
	if len(steps) > 0 {
		return r.walkChildren(node, steps[1:])
	}
	r.value.seen = true
	value, ok := r.number(node)
	switch kind := node.Type(); {
	case ok && (named != nil || kind != fastjson.TypeString || r.mapping.Format != FormatTelegraf):
		return r.take(value)
	case kind == fastjson.TypeObject || kind == fastjson.TypeArray:
		return r.walkChildren(node, nil)
	case named == nil:
		return nil
	}
	return r.notANumber(named.text, node)
}

func (r *eventReader) walkChildren(node *fastjson.Value, steps []string) (err error) {
	if len(r.skipped) == 0 {
		for _, p := range r.described {
			r.skipped = append(r.skipped, r.scope.node(p))
		}
	}
	parent := len(r.field)
	visit := func(key []byte, child *fastjson.Value) {
		if err == nil && !slices.Contains(r.skipped, child) {
			r.field = appendStep(r.field[:parent], key)
			err = r.walk(child, steps, nil)
		}
	}
	node.GetObject().Visit(visit)
	var digits [20]byte
	for i, child := range node.GetArray() {
		visit(strconv.AppendInt(digits[:0], int64(i), 10), child)
	}
	return err
}

// number reads a field as a value, which is NaN if the field stands for no reading.
func (r *eventReader) number(node *fastjson.Value) (value float64, ok bool) {
	if node == nil {
		return math.NaN(), true
	}
	switch node.Type() {
	case fastjson.TypeNull:
		return math.NaN(), true
	case fastjson.TypeTrue:
		return 1, r.mapping.Booleans
	case fastjson.TypeFalse:
		return 0, r.mapping.Booleans
	case fastjson.TypeObject:
		if r.structDecimals {
			return structDecimal(node)
		}
		return 0, false
	case fastjson.TypeArray:
		return 0, false
	default:
		// The parser's own conversion is not correctly rounded, and values must come out as they came in.
		text, _ := r.scope.scalar(node)
		return literal.PlainNumber(text)
	}
}

func (r *eventReader) notANumber(field string, node *fastjson.Value) error {
	text, isScalar := r.scope.scalar(node)
	hint := ""
	if _, isBoolean := literal.Boolean(text); isBoolean && node.Type() != fastjson.TypeString {
		hint = "; set booleans to read it as 1 or 0"
	} else if !isScalar {
		text = node.MarshalTo(nil)
	} else if r.structDecimals {
		hint = "; if it is a decimal in base64, set decimal_scale"
	}
	return Refuse(ReasonValue, "field %q holds %s, which is not a number%s", field, literal.Excerpt(text), hint)
}

func (r *eventReader) take(value float64) (err error) {
	if math.IsNaN(value) {
		return nil
	}
	if !r.opened {
		if err = r.open(); err != nil {
			return err
		}
		if r.at, err = r.readTime(); err != nil {
			return err
		}
	}
	if len(r.field) == 0 && len(r.out.Name.stem) == 0 && len(r.mapping.Value) > 0 {
		r.field = append(r.field, r.mapping.Value[0]...)
	}
	if len(r.field) == 0 && len(r.out.Name.stem) == 0 && len(r.out.Name.labels) == 0 {
		return Refuse(ReasonSeries, `no field "series" and no record key; name the fields that tell series apart with the setting "series"`)
	}
	return r.out.addField(r.field, r.at, value)
}

// open reads what the event's values share, but for the time.
func (r *eventReader) open() error {
	r.opened = true
	r.out.Name.Reset()
	if err := r.readSeries(); err != nil {
		return err
	}
	for _, p := range r.labels {
		r.readLabels(p)
	}
	r.readCovariates()
	return nil
}

func (r *eventReader) readSeries() error {
	for _, p := range r.series {
		text, ok := r.scope.text(p)
		switch {
		case ok && len(text) > 0:
			r.out.Name.AddPart(text)
		case r.mapping.Series != nil:
			return Refuse(ReasonSeries, "no field %q to name the series", p.text)
		case len(r.labels) == 0 && r.mapping.Format != FormatDebezium: // whose key is the row's id
			r.out.Name.AddPart(r.scope.record.Key)
		}
	}
	return nil
}

func (r *eventReader) readLabels(p *path) {
	if text, ok := r.scope.text(p); ok && len(p.steps) > 0 {
		r.out.Name.AddLabel([]byte(p.steps[len(p.steps)-1]), text)
	} else if ok {
		r.out.Name.AddLabel([]byte(p.text), text)
	}
	r.scope.node(p).GetObject().Visit(func(key []byte, node *fastjson.Value) {
		if text, ok := r.scope.scalar(node); ok && string(key) != "__name__" {
			r.out.Name.AddLabel(key, text)
		}
	})
}

func (r *eventReader) readTime() (literal.Instant, error) {
	if text, ok := r.scope.text(r.time); ok {
		return r.out.ReadTime(text)
	}
	if node := r.scope.node(r.time); node != nil && node.Type() != fastjson.TypeNull {
		return literal.Instant{}, Refuse(ReasonTime, "field %q holds an %s, not a time", r.time.text, node.Type())
	}
	if r.mapping.Time != "" && r.time.origin != fromTimestamp {
		return literal.Instant{}, Refuse(ReasonTime, "no field %q with the time", r.time.text)
	}
	return r.out.recordTime()
}

// readCovariates takes what is unreadable as absent: a bad covariate is no reason to lose a reading.
func (r *eventReader) readCovariates() {
	covariates := r.out.NewCovariates(len(r.covariates))
	for i, paths := range r.covariates {
		covariate := &covariates[i]
		covariate.Value = r.covariate(r.scope.node(paths.now))
		r.ahead = r.ahead[:0]
		for _, p := range paths.ahead {
			node := r.scope.node(p)
			if node == nil || node.Type() != fastjson.TypeArray {
				r.ahead = append(r.ahead, r.covariate(node))
			}
			values := node.GetArray()
			for _, value := range values[:min(len(values), maxAhead)] {
				r.ahead = append(r.ahead, r.covariate(value))
			}
		}
		covariate.Ahead = r.out.KeepAhead(r.ahead)
	}
}

func (r *eventReader) covariate(node *fastjson.Value) float64 {
	if value, ok := r.number(node); ok {
		return value
	}
	text, _ := r.scope.scalar(node)
	if value, ok := literal.Boolean(text); ok {
		return value
	}
	return math.NaN()
}
