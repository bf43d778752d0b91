package infer

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"tidecast/ingest"
)

// Propose completes a mapping from a few records: their format, and the fields that look like the
// series, the time and the values. It reports false if the result reads nothing from them.
func Propose(records []ingest.Record, given ingest.Mapping) (ingest.Mapping, bool) {
	m := given
	if m.Format == "" || m.Format == ingest.FormatJSON {
		m.Format = recognise(records)
	}
	switch m.Format {
	case ingest.FormatInflux, ingest.FormatOTLP, ingest.FormatTelegraf, ingest.FormatPrometheus:
	default:
		events := eventsOf(records, m)
		if m.Each == "" && m.Value == nil {
			m.Each, events = findEach(records, m.Format, events)
		}
		m = proposeFields(events, m)
	}
	return m, Reads(m, records)
}

// Reads reports whether a mapping finds a reading in some records, which are not in Confluent's wire format.
func Reads(m ingest.Mapping, records []ingest.Record) bool {
	if m.NeedsRegistry() {
		m.Format = ingest.FormatJSON
	}
	decoder, err := ingest.NewDecoder(m, nil, nil)
	return err == nil && slices.ContainsFunc(records, func(record ingest.Record) bool {
		if record.Time.IsZero() {
			record.Time = time.Unix(1, 0) // A file without times gets a better message from the proposed mapping.
		}
		readings, _ := decoder.Decode(context.Background(), nil, record)
		return len(readings) > 0
	})
}

func eventsOf(records []ingest.Record, m ingest.Mapping) (events []*fastjson.Value) {
	for i := 0; i < len(records) && len(events) < SampleRows; i++ {
		events = append(events, ingest.Events(records[i].Value, m)...)
	}
	return events
}

// recognise names the producer by the shape of its records, or gives "" for any other JSON.
func recognise(records []ingest.Record) string {
	roots := eventsOf(records, ingest.Mapping{})
	for _, root := range roots {
		switch {
		case root.Exists("resourceMetrics"):
			return ingest.FormatOTLP
		case root.Exists("fields") && root.Exists("name"), root.Exists("metrics", "0", "fields"):
			return ingest.FormatTelegraf
		case root.Exists("labels", "__name__") && root.Exists("value"):
			return ingest.FormatPrometheus
		case root.Exists("op") && root.Exists("after"), root.Exists("payload", "op") && root.Exists("payload", "after"):
			return ingest.FormatDebezium
		case root.Exists("schema") && root.Exists("payload"):
			return ingest.FormatConnect
		}
	}
	for _, format := range [...]string{ingest.FormatInflux, ingest.FormatOTLP} {
		if len(roots) == 0 && Reads(ingest.Mapping{Format: format}, records) {
			return format
		}
	}
	return ""
}

// findEach looks for a field with an array of objects, which are then the events.
func findEach(records []ingest.Record, format string, roots []*fastjson.Value) (each string, events []*fastjson.Value) {
	for _, root := range roots {
		root.GetObject().Visit(func(key []byte, node *fastjson.Value) {
			if each == "" && node.Type() == fastjson.TypeArray && node.GetObject("0") != nil && !root.Exists("value") {
				each = escapeStep(key)
			}
		})
	}
	if each != "" {
		events = eventsOf(records, ingest.Mapping{Format: format, Each: each})
	}
	if len(events) == 0 {
		return "", roots
	}
	return each, events
}

// proposeFields lays the events out as a table, and reads its columns as those of a file.
func proposeFields(events []*fastjson.Value, m ingest.Mapping) ingest.Mapping {
	flat := flattener{columns: map[string]int{}, classifier: NewClassifier(m.TimeFormat)}
	for _, event := range events[:min(len(events), SampleRows)] {
		flat.add(event)
	}
	t := &flat.Table
	t.kinds = columnKinds(t.Rows, len(t.Names))
	// Paths that are no columns, such as $key or fields.*, are left to the decoder.
	columnsOnly := func(paths ingest.List) ingest.List {
		if paths == nil {
			return nil
		}
		return slices.DeleteFunc(append(ingest.List{}, paths...), func(path string) bool { return !slices.Contains(t.Names, path) })
	}
	known := ingest.Mapping{
		Series: columnsOnly(m.Series), Labels: columnsOnly(m.Labels), Covariates: columnsOnly(m.Covariates),
		Time: strings.Join(columnsOnly(ingest.List{m.Time}), ""), TimeFormat: m.TimeFormat, Booleans: m.Booleans,
	}
	if values := columnsOnly(m.Value); len(values) > 0 {
		known.Value = values
	}
	r, err := t.FindRoles(known)
	if err != nil {
		return m
	}
	names := func(columns []int) (names ingest.List) {
		for _, column := range columns {
			names = append(names, t.Names[column])
		}
		return names
	}
	if measures := slices.DeleteFunc(slices.Clone(r.Values), t.isSerialNumber); len(measures) > 0 {
		r.Values = measures
	}
	inferred := ingest.Mapping{Series: names(r.Series), Value: names(r.Values)}
	if len(t.Names) >= MaxFields {
		inferred.Value = ingest.List{ingest.Wildcard}
	}
	if len(r.Time) == 1 {
		inferred.Time, m.TimeFormat = t.Names[r.Time[0]], r.TimeFormat
	} else if m.Format == ingest.FormatDebezium {
		inferred.Time = "$timestamp"
	}
	return m.OrElse(inferred)
}

// isSerialNumber recognises the ids and sequence numbers that events carry beside their measures.
func (t *Table) isSerialNumber(column int) bool {
	name := leafName(t.Names[column])
	return isSeriesName(name) || words("seq", "sequence").has(name)
}
