package ingest

import (
	"fmt"
	"math"
	"time"

	"tidecast/window"
)

// collector gathers the readings of one record or row, whatever its format, within the limits.
type collector struct {
	name  nameBuilder
	times *timeParser
	table seriesTable
	hour  repeatedHour

	readings  []window.Reading
	start     int       // of this record in readings
	stamp     time.Time // the record's own
	nameBytes int

	// covariates go with each reading that is added.
	covariates    []window.Covariate
	covariateSlab slab[window.Covariate]
	aheadSlab     slab[float64]
}

// maxRecordNameBytes keeps a small record from spelling a long name for each of very many values.
const maxRecordNameBytes = 128 << 20

func newCollector(m Mapping, zone *time.Location) (*collector, error) {
	counters, err := window.AnyOf(m.Counters)
	if err != nil {
		return nil, fmt.Errorf("counters: %w", err)
	}
	times, err := newTimeParser(m.TimeFormat, zone)
	return &collector{times: times, table: seriesTable{counters: counters, known: map[string]knownSeries{}}}, err
}

func (c *collector) begin(dst []window.Reading, stamp time.Time) {
	c.readings, c.start, c.stamp, c.nameBytes, c.covariates = dst, len(dst), stamp, 0, nil
}

// finish hands over the readings, without this record's if it failed.
func (c *collector) finish(err error) ([]window.Reading, error) {
	readings := c.readings
	c.readings = nil
	if err != nil {
		return readings[:c.start], err
	}
	return readings, nil
}

// recordTime is the time of a reading that brings none.
func (c *collector) recordTime() (instant, error) {
	// Kafka says "no timestamp" with -1 ms.
	if c.stamp.UnixMilli() <= 0 {
		return instant{}, refuse(ReasonTime, "no time in the payload, and no timestamp on the record; name the field that has the time")
	}
	return instant{first: c.stamp.UTC()}, nil
}

// series finds the series of a field under the current name.
func (c *collector) series(field []byte) (knownSeries, error) {
	name := c.name.spell(field)
	if c.nameBytes += len(name); c.nameBytes > maxRecordNameBytes {
		return knownSeries{}, refuse(ReasonLimit, "the series names of one record pass %d bytes in all", maxRecordNameBytes)
	}
	return c.table.lookup(name)
}

// addField adds a field's value under the current name. NaN adds nothing.
func (c *collector) addField(field []byte, at instant, value float64) error {
	if math.IsNaN(value) {
		return nil
	}
	series, err := c.series(field)
	if err != nil {
		return err
	}
	return c.add(series, at, value)
}

func (c *collector) add(series knownSeries, at instant, value float64) error {
	if math.IsNaN(value) {
		return nil
	}
	if len(c.readings)-c.start >= MaxReadings {
		return errTooManyReadings
	}
	at = c.hour.resolve(series.name, at, c.stamp)
	c.readings = append(c.readings, window.Reading{
		Series: series.name, Time: at.first, Repeat: at.repeat, Value: value,
		Counter: series.counter, Covariates: c.covariates,
	})
	return nil
}

// newCovariates starts the covariates of the readings to come, all absent so far.
func (c *collector) newCovariates(count int) []window.Covariate {
	c.covariates = c.covariateSlab.take(count)
	for i := range c.covariates {
		c.covariates[i].Value = math.NaN()
	}
	return c.covariates
}

// maxAhead is how many future values of a covariate a forecast can use.
const maxAhead = window.MaxHorizon

// keepAhead copies a covariate's future values out of a scratch buffer, up to the last known one.
func (c *collector) keepAhead(values []float64) []float64 {
	for len(values) > 0 && math.IsNaN(values[len(values)-1]) {
		values = values[:len(values)-1]
	}
	kept := c.aheadSlab.take(min(len(values), maxAhead))
	copy(kept, values)
	return kept
}

// slab hands out small slices that are never used again, at one allocation for many.
type slab[T any] struct{ free []T }

func (s *slab[T]) take(count int) []T {
	if count == 0 {
		return nil
	}
	if len(s.free) < count {
		s.free = make([]T, max(count, 256))
	}
	taken := s.free[:count:count]
	s.free = s.free[count:]
	return taken
}
