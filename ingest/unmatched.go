package ingest

import (
	"fmt"
	"slices"
	"strings"
)

// A record without the fields of a mapping may be a heartbeat, so no one record shows that a field
// is misspelt. What shows it is that none has had the field.

// Unmatched names the settings that no record so far has matched, as in `value "kW"`, or is empty.
func (d *Decoder) Unmatched() string { return strings.Join(d.payload.unmatched(), ", ") }

func setting(key, field string) string { return fmt.Sprintf("%s %q", key, field) }

func (*otlpDecoder) unmatched() []string { return nil }

func (d *influxDecoder) unmatched() (settings []string) {
	for i, field := range slices.Concat(d.mapping.Value, d.mapping.Covariates) {
		if !d.seen[i] && i < len(d.mapping.Value) {
			settings = append(settings, setting("value", field))
		} else if !d.seen[i] {
			settings = append(settings, setting("covariates", field))
		}
	}
	return settings
}

// unmatched stops at the first stage that nothing has passed, since later ones were never tried.
func (d *treeDecoder) unmatched() (settings []string) {
	r := d.events
	add := func(key string, paths ...*path) {
		for _, p := range paths {
			if !p.seen {
				settings = append(settings, setting(key, p.text))
			}
		}
	}
	if d.each != nil && !d.each.seen {
		return []string{setting("each", d.each.text)}
	}
	for _, c := range r.where {
		if !c.met {
			return []string{setting("where", c.field.text)}
		}
	}
	if r.chunk != nil {
		add("chunk", r.chunk.block)
		return settings
	}
	for _, v := range r.values {
		if !v.seen {
			settings = append(settings, setting("value", v.head.text))
		}
	}
	if !r.hasSeenValue() {
		return settings
	}
	if r.mapping.Format != FormatTelegraf { // whose metrics need have no tags
		add("labels", r.labels...)
	}
	for _, covariate := range r.covariates {
		add("covariates", covariate.now)
		add("ahead", covariate.ahead...)
	}
	return settings
}

func (r *eventReader) hasSeenValue() bool {
	return slices.ContainsFunc(r.values, func(v valuePath) bool { return v.seen })
}

// maxBarrenEvents is how many events may pass for heartbeats before any has had a value's field.
const maxBarrenEvents = 20

// refuseIfBarren keeps a misspelt value from discarding a whole topic. Telegraf is exempt: there a
// field's name is the way to pick one measurement among hundreds.
func (r *eventReader) refuseIfBarren() error {
	if r.opened || r.mapping.Format == FormatTelegraf || r.hasSeenValue() {
		return nil
	}
	if r.barren++; r.barren <= maxBarrenEvents {
		return nil
	}
	return Refuse(ReasonValue, `no field %q, here or in any record before; correct the setting "value", or pass such records over with "where"`, r.values[0].head.text)
}
