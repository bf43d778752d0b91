package check

import (
	"context"
	"errors"
	"slices"

	"tidecast/forecast"
	"tidecast/ingest"
	"tidecast/window"
)

// findings is what some records amount to.
type findings struct {
	series             map[string]*series
	readings, excluded int
	// stamped counts the readings that have the time of their record.
	stamped int
	// empty counts the records with no reading and no fault.
	empty    int
	refusals []refusal
	dropped  [window.Drops]int
	// unmatched names the settings that fit no record.
	unmatched string
}

type series struct {
	readings  []window.Reading
	partition int
	spread    bool // over several partitions
	step      float64
	regular   bool
}

// refusal is the first record that was refused for one reason.
type refusal struct {
	record *record
	err    *ingest.RecordError
	count  int
}

func read(ctx context.Context, records []record, decoder *ingest.Decoder, stream *forecast.Stream) (*findings, error) {
	f := &findings{series: map[string]*series{}}
	var readings []window.Reading
	for i := range records {
		var err error
		readings, err = decoder.Decode(ctx, readings[:0], records[i].Record.Record)
		if refused, ok := errors.AsType[*ingest.RecordError](err); ok {
			f.refuse(&records[i], refused)
		} else if err != nil {
			return nil, err
		} else if len(readings) == 0 {
			f.empty++
		}
		for _, reading := range readings {
			if stream.Selects(reading.Series) {
				f.add(&records[i], reading)
			} else {
				f.excluded++
			}
		}
	}
	f.unmatched = decoder.Unmatched()
	for _, s := range f.series {
		f.placeInTime(s, stream.Rules())
	}
	return f, nil
}

func (f *findings) refuse(from *record, err *ingest.RecordError) {
	i := slices.IndexFunc(f.refusals, func(r refusal) bool { return r.err.Reason == err.Reason })
	if i < 0 {
		i, f.refusals = len(f.refusals), append(f.refusals, refusal{record: from, err: err})
	}
	f.refusals[i].count++
}

func (f *findings) add(from *record, reading window.Reading) {
	s := f.series[reading.Series]
	if s == nil {
		s = &series{partition: from.partition}
		f.series[reading.Series] = s
	}
	s.readings, s.spread = append(s.readings, reading), s.spread || s.partition != from.partition
	if f.readings++; reading.Time.Equal(from.Time) {
		f.stamped++
	}
}

// placeInTime finds a series' step and its drops as the engine would.
func (f *findings) placeInTime(s *series, rules *window.Rules) {
	if s.spread { // as repartitioning would merge them
		slices.SortStableFunc(s.readings, func(a, b window.Reading) int { return a.Time.Compare(b.Time) })
	}
	timeline := window.NewSeries(rules)
	var points []window.Point
	for i := range s.readings {
		points = timeline.Offer(points[:0], &s.readings[i])
		for k := range points {
			if point := &points[k]; point.Drop != window.Kept {
				f.dropped[point.Drop]++
			} else {
				timeline.Place(point)
				timeline.Take(point)
			}
		}
	}
	s.step, s.regular = timeline.Step(), timeline.Regular()
}
