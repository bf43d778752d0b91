package check

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"tidecast/ingest"
	"tidecast/ingest/infer"
	"tidecast/sink"
	"tidecast/window"
)

const (
	shownSeries      = 20
	shownRecordBytes = 600
)

func (c *streamCheck) report(ctx context.Context, f *findings) error {
	c.printf("The newest %s: %s of %s.\n", counted(len(c.records), "record"), counted(f.readings, "reading"), counted(len(f.series), "series"))
	if f.readings > 0 {
		c.showSeries(f)
	}
	c.showLosses(f)
	refused := 0
	for _, r := range f.refusals {
		refused += r.count
		c.printf("\n%s would be dead letters (%s): %s\n", counted(r.count, "record"), r.err.Reason, sink.Printable(r.err.Error()))
		c.showRecord(ctx, r.record)
	}
	switch {
	case f.readings == 0 && f.excluded > 0:
		return errors.New("include and exclude leave no series; a pattern must match the whole name, and * stands for any text")
	case f.readings == 0 || 2*refused > len(c.records):
		if refused == 0 {
			c.showRecord(ctx, &c.records[len(c.records)-1])
		}
		c.propose(ctx)
		return errors.New("the mapping does not fit the records")
	case f.stamped == f.readings && c.config.Time == "":
		c.suggestTime(ctx)
	}
	return c.checkKeys(f)
}

func (c *streamCheck) showSeries(f *findings) {
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\n  SERIES\tREADINGS\tLAST TIME\tVALUE\tSTEP")
	names := slices.Sorted(maps.Keys(f.series))
	for _, name := range names[:min(len(names), shownSeries)] {
		s := f.series[name]
		last := s.readings[len(s.readings)-1]
		fmt.Fprintf(table, "  %s\t%d\t%s\t%s\t%s\n", sink.Printable(name), len(s.readings), last.Time.Format(time.RFC3339Nano), c.describeValue(last), s.describeStep())
	}
	table.Flush()
	if len(names) > shownSeries {
		c.printf("  and %d more\n", len(names)-shownSeries)
	}
}

func (c *streamCheck) describeValue(r window.Reading) string {
	text := strconv.AppendFloat(nil, r.Value, 'g', 12, 64)
	if r.Counter || c.config.Counter {
		text = append(text, " (counter)"...)
	}
	for i, covariate := range r.Covariates {
		text = fmt.Appendf(text, ", %s %g", c.config.Covariates[i], covariate.Value)
		if len(covariate.Ahead) > 0 {
			text = fmt.Appendf(text, " and %d ahead", len(covariate.Ahead))
		}
	}
	return string(text)
}

func (s *series) describeStep() string {
	step := time.Duration(s.step * float64(time.Second)).Round(100 * time.Nanosecond)
	switch {
	case s.step == 0:
		return "not known yet"
	case s.regular:
		return step.String()
	}
	return "irregular, about " + step.String()
}

func (c *streamCheck) showLosses(f *findings) {
	if f.empty > 0 {
		c.printf("Records that hold no reading: %d.\n", f.empty)
	}
	if f.unmatched != "" && (f.readings > 0 || len(f.refusals) == 0) { // Otherwise the refusals say more.
		c.printf("No record matches %s.\n", f.unmatched)
	}
	if f.excluded > 0 {
		c.printf("Readings left out by include and exclude: %d.\n", f.excluded)
	}
	for drop, count := range f.dropped {
		if count > 0 {
			c.printf("Readings left out as %s: %d.\n", window.Drop(drop), count)
		}
	}
}

func (c *streamCheck) showRecord(ctx context.Context, r *record) {
	c.printf("  partition %d, offset %d\n  key:   %s\n  value: %s\n", r.partition, r.Offset, show(r.Key), show(c.asJSON(ctx, r).Value))
}

// asJSON takes a record out of Confluent's wire format, if it is in it and that can be done.
func (c *streamCheck) asJSON(ctx context.Context, r *record) ingest.Record {
	if text, err := c.registry.Unframe(ctx, r.Record.Record); err == nil {
		return ingest.Record{Key: r.Key, Value: text, Time: r.Time}
	}
	return r.Record.Record
}

func show(data []byte) string {
	if len(data) == 0 {
		return "(none)"
	}
	if line := new(bytes.Buffer); json.Compact(line, data) == nil {
		data = line.Bytes()
	}
	start, more := data[:min(len(data), shownRecordBytes)], ""
	if len(start) < len(data) {
		more = fmt.Sprintf("… (%d bytes)", len(data))
	}
	if !utf8.Valid(data) || data[0] == 0 {
		return fmt.Sprintf("%q%s", start, more)
	}
	return sink.Printable(string(bytes.ToValidUTF8(start, nil))) + more
}

func (c *streamCheck) proposal(ctx context.Context) (ingest.Mapping, bool) {
	sample := make([]ingest.Record, len(c.records))
	for i := range c.records {
		sample[i] = c.asJSON(ctx, &c.records[i])
	}
	return infer.Propose(sample, ingest.Mapping{})
}

// proposedKeys are the keys that a proposal sets.
func proposedKeys(m ingest.Mapping) any {
	return struct {
		Format     string   `toml:"format,omitempty"`
		Each       string   `toml:"each,omitempty"`
		Series     []string `toml:"series,omitempty"`
		Time       string   `toml:"time,omitempty"`
		TimeFormat string   `toml:"time_format,omitempty"`
		Value      []string `toml:"value,omitempty"`
	}{m.Format, m.Each, m.Series, m.Time, m.TimeFormat, m.Value}
}

func (c *streamCheck) propose(ctx context.Context) {
	mapping, ok := c.proposal(ctx)
	if mapping.Format == "" && c.config.NeedsRegistry() {
		mapping.Format = c.config.Format
	}
	if text, err := toml.Marshal(proposedKeys(mapping)); ok && err == nil {
		c.printf("\nThis mapping reads them. Keep the fields that tell series apart, and the values that you want forecast:\n\n[[stream]]\ntopic = %q\n%s", c.topic.Name, text)
	} else {
		c.printf("\nNo mapping suggests itself; docs/inputs.md has one for each common producer.\n")
	}
	if bytes.Contains(c.asJSON(ctx, &c.records[0]).Value, []byte("[[")) {
		c.printf("\nAn array of arrays, such as channels by samples, is read with [stream.chunk]; see docs/inputs.md.\n")
	}
}

// suggestTime speaks up if the payloads have a time of their own that the mapping passes over.
func (c *streamCheck) suggestTime(ctx context.Context) {
	if mapping, ok := c.proposal(ctx); ok && mapping.Time != "" && mapping.Time != "time" && mapping.Each == c.config.Each {
		c.printf("Times are the records' timestamps. To use the payload's own, set time = %q.\n", mapping.Time)
	}
}

// checkKeys fails where the daemon would refuse a topic for not being keyed by series.
func (c *streamCheck) checkKeys(f *findings) error {
	if c.config.Repartitioned() {
		c.printf("Readings will be repartitioned by series.\n")
		return nil
	}
	var spread []string
	for name, s := range f.series {
		if s.spread {
			spread = append(spread, name)
		}
	}
	if len(spread) == 0 {
		return nil
	}
	finding := fmt.Sprintf("the topic is not keyed by series: %s, such as %q, came in more than one partition", counted(len(spread), "series"), slices.Min(spread))
	if c.config.Repartition == nil && 4*len(spread) >= len(f.series) {
		return errors.New(finding + "; set repartition = true in the [[stream]] block")
	}
	c.printf("%s; repartition = true would join them.\n", strings.ToUpper(finding[:1])+finding[1:])
	return nil
}
