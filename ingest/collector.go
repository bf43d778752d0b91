package ingest

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"tidecast/ingest/literal"
	"tidecast/window"
)

// Collector gathers the readings of one record or row, whatever its format, within the limits.
type Collector struct {
	// Name is what the readings to come are called, but for their field.
	Name  Name
	times *literal.TimeParser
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

// NewCollector takes the time format and the counters of a valid mapping.
func NewCollector(m Mapping, zone *time.Location) (*Collector, error) {
	counters, err := window.AnyOf(m.Counters)
	if err != nil {
		return nil, fmt.Errorf("counters: %w", err)
	}
	times := literal.NewTimeParser(m.TimeFormat, zone)
	return &Collector{times: times, table: seriesTable{counters: counters, known: map[string]Series{}}}, nil
}

// Begin starts a record, whose readings are appended to dst. A row of a file has no stamp.
func (c *Collector) Begin(dst []window.Reading, stamp time.Time) {
	c.readings, c.start, c.stamp, c.nameBytes, c.covariates = dst, len(dst), stamp, 0, nil
}

// Finish hands over the readings, without this record's if it failed.
func (c *Collector) Finish(err error) ([]window.Reading, error) {
	readings := c.readings
	c.readings = nil
	if err != nil {
		return readings[:c.start], err
	}
	return readings, nil
}

// ReadTime reads a time, or refuses the record that holds it.
func (c *Collector) ReadTime(text []byte) (literal.Instant, error) {
	at, err := c.times.Read(bytes.TrimSpace(text))
	if err != nil {
		return at, Refuse(ReasonTime, "time %s: %w", literal.Excerpt(text), err)
	}
	return at, nil
}

// recordTime is the time of a reading that brings none.
func (c *Collector) recordTime() (literal.Instant, error) {
	// Kafka says "no timestamp" with -1 ms.
	if c.stamp.UnixMilli() <= 0 {
		return literal.Instant{}, ErrNoTime
	}
	return literal.Instant{First: c.stamp.UTC()}, nil
}

// Series finds the series of a field under the current name.
func (c *Collector) Series(field []byte) (Series, error) {
	name := c.Name.spell(field)
	if c.nameBytes += len(name); c.nameBytes > maxRecordNameBytes {
		return Series{}, Refuse(ReasonLimit, "the series names of one record pass %d bytes in all", maxRecordNameBytes)
	}
	return c.table.lookup(name)
}

// addField adds a field's value under the current name. NaN adds nothing.
func (c *Collector) addField(field []byte, at literal.Instant, value float64) error {
	if math.IsNaN(value) {
		return nil
	}
	series, err := c.Series(field)
	if err != nil {
		return err
	}
	return c.Add(series, at, value)
}

// Add adds a reading, unless the value is NaN.
func (c *Collector) Add(series Series, at literal.Instant, value float64) error {
	if math.IsNaN(value) {
		return nil
	}
	if len(c.readings)-c.start >= MaxReadings {
		return errTooManyReadings
	}
	at = c.hour.resolve(series.name, at, c.stamp)
	c.readings = append(c.readings, window.Reading{
		Series: series.name, Time: at.First, Repeat: at.Repeat, Value: value,
		Counter: series.counter, Covariates: c.covariates,
	})
	return nil
}

// NewCovariates starts the covariates of the readings to come, all absent so far.
func (c *Collector) NewCovariates(count int) []window.Covariate {
	c.covariates = c.covariateSlab.take(count)
	for i := range c.covariates {
		c.covariates[i].Value = math.NaN()
	}
	return c.covariates
}

// maxAhead is how many future values of a covariate a forecast can use.
const maxAhead = window.MaxHorizon

// KeepAhead copies a covariate's future values out of a scratch buffer, up to the last known one.
func (c *Collector) KeepAhead(values []float64) []float64 {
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
