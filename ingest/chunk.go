package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/valyala/fastjson"

	"tidecast/ingest/literal"
)

// Chunk describes a record that holds many samples of several channels, as EEG bridges send them.
// One of Channels and Samples gives the block, and one of Rate, Times and TimeChannel its times.
type Chunk struct {
	// Channels is an array with a row for each channel, or with the samples of the only one.
	Channels string `toml:"channels"`
	// Samples is an array with a row for each sample.
	Samples string `toml:"samples"`
	// Names is the field that lists the channels' names, or that list itself.
	Names List `toml:"names"`
	// Pick is the field that lists the channels that are signal, counted from 0, or that list itself.
	Pick List `toml:"pick"`
	// Rate is in samples a second. The event's time then dates the last sample.
	Rate float64 `toml:"rate"`
	// Times is an array with the time of each sample.
	Times string `toml:"times"`
	// TimeChannel is the field that says which channel holds the times, or that number itself.
	TimeChannel List `toml:"time_channel"`
	// TimeOffset is a field with seconds to add to every time, for a clock that does not count from 1970.
	TimeOffset string `toml:"time_offset"`
}

// Given reports whether any key is set.
func (c *Chunk) Given() bool { return !reflect.ValueOf(*c).IsZero() }

func (c *Chunk) validate(m Mapping) error {
	clocks := 0
	for _, given := range [...]bool{c.Rate != 0, c.Times != "", len(c.TimeChannel) > 0} {
		if given {
			clocks++
		}
	}
	switch {
	case (c.Channels == "") == (c.Samples == ""):
		return errors.New("chunk: give either channels (a row for each channel) or samples (a row for each sample)")
	case clocks != 1:
		return errors.New("chunk: give exactly one of rate, times and time_channel")
	case c.Rate != 0 && !(c.Rate >= 1e-3 && c.Rate <= 1e9):
		return fmt.Errorf("chunk.rate: %v is not between 0.001 and 1e9 samples a second", c.Rate)
	case m.Value != nil:
		return errors.New("value: has no meaning beside chunk; choose channels with chunk.pick, include or exclude")
	}
	return nil
}

// chunkReader reads the block of an event.
type chunkReader struct {
	Chunk
	event                    *eventReader
	block, times, offset     *path
	names, pick, timeChannel listSetting

	rows              []*fastjson.Value
	bySample, flat    bool
	channels, samples int
	instants          []literal.Instant
}

// listSetting is a list that stands in the configuration, or in the field that the configuration names.
type listSetting struct {
	field *path
	items []*fastjson.Value
}

func newListSetting(list List) listSetting {
	if len(list) == 1 && !literal.LooksNumeric([]byte(list[0])) {
		return listSetting{field: parsePath(list[0])}
	}
	var setting listSetting
	var arena fastjson.Arena
	for _, item := range list {
		setting.items = append(setting.items, arena.NewString(item))
	}
	return setting
}

func (l *listSetting) resolve(s *scope) ([]*fastjson.Value, error) {
	if l.field == nil {
		return l.items, nil
	}
	node := s.node(l.field)
	if node == nil {
		return nil, Refuse(ReasonValue, "no field %q beside the samples", l.field.text)
	}
	if node.Type() == fastjson.TypeArray {
		return node.GetArray(), nil
	}
	l.items = append(l.items[:0], node)
	return l.items, nil
}

func newChunkReader(c Chunk, event *eventReader) *chunkReader {
	return &chunkReader{
		Chunk: c, event: event, bySample: c.Samples != "",
		block: parsePath(cmp.Or(c.Channels, c.Samples)), times: parsePath(c.Times), offset: parsePath(c.TimeOffset),
		names: newListSetting(c.Names), pick: newListSetting(c.Pick), timeChannel: newListSetting(c.TimeChannel),
	}
}

func (c *chunkReader) read() error {
	if err := c.measure(); err != nil || c.channels*c.samples == 0 {
		return err
	}
	s := &c.event.scope
	names, namesErr := c.names.resolve(s)
	picked, pickErr := c.pick.resolve(s)
	clock, clockErr := c.readTimes()
	if err := cmp.Or(namesErr, pickErr, clockErr, c.event.open()); err != nil {
		return err
	}
	count := c.channels
	if len(c.Pick) > 0 {
		count = len(picked)
	}
	if len(c.Names) > 0 && len(names) != count {
		return Refuse(ReasonSeries, "%d names for %d channels", len(names), count)
	}
	if count*c.samples > MaxReadings {
		return errTooManyReadings
	}
	for i := range count {
		channel, err := i, error(nil)
		if len(c.Pick) > 0 {
			channel, err = c.channelNumber(picked[i])
		}
		if err == nil && channel != clock {
			err = c.readChannel(channel, c.channelName(names, i, channel))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// measure finds the block and its shape. An event without one has no channels.
func (c *chunkReader) measure() error {
	node := c.event.scope.node(c.block)
	c.rows, c.channels = node.GetArray(), 0
	if node != nil && node.Type() != fastjson.TypeArray && node.Type() != fastjson.TypeNull {
		return Refuse(ReasonValue, "field %q is no array of samples", c.block.text)
	}
	if len(c.rows) == 0 {
		return nil
	}
	if c.flat = c.rows[0].Type() != fastjson.TypeArray; c.flat {
		c.channels, c.samples = 1, len(c.rows)
		return nil
	}
	width := len(c.rows[0].GetArray())
	for i, row := range c.rows {
		if length := len(row.GetArray()); length != width {
			return Refuse(ReasonValue, "row %d of %q has %d values, but row 0 has %d", i, c.block.text, length, width)
		}
	}
	if c.channels, c.samples = len(c.rows), width; c.bySample {
		c.channels, c.samples = c.samples, c.channels
	}
	return nil
}

func (c *chunkReader) cell(channel, sample int) *fastjson.Value {
	switch {
	case c.flat:
		return c.rows[sample]
	case c.bySample:
		return c.rows[sample].GetArray()[channel]
	}
	return c.rows[channel].GetArray()[sample]
}

func (c *chunkReader) channelNumber(node *fastjson.Value) (int, error) {
	text, _ := c.event.scope.scalar(node)
	channel, err := strconv.Atoi(string(text))
	if err != nil || channel < 0 || channel >= c.channels {
		return 0, Refuse(ReasonValue, "no channel %s among the %d, which count from 0", literal.Excerpt(text), c.channels)
	}
	return channel, nil
}

func (c *chunkReader) channelName(names []*fastjson.Value, position, channel int) []byte {
	if len(names) > 0 {
		name, _ := c.event.scope.scalar(names[position])
		return name
	}
	c.event.field = strconv.AppendInt(append(c.event.field[:0], "ch"...), int64(channel), 10)
	return c.event.field
}

func (c *chunkReader) readChannel(channel int, name []byte) error {
	series, err := c.event.out.Series(name)
	if err != nil {
		return err
	}
	for sample, at := range c.instants {
		node := c.cell(channel, sample)
		value, ok := c.event.number(node)
		if !ok {
			return c.event.notANumber(c.block.text, node)
		}
		if err := c.event.out.Add(series, at, value); err != nil {
			return err
		}
	}
	return nil
}

// readTimes dates every sample. It says which channel held the times, or -1.
func (c *chunkReader) readTimes() (clock int, err error) {
	c.instants, clock = c.instants[:0], -1
	switch {
	case c.Rate != 0:
		err = c.spaceTimes()
	case c.Times != "":
		stamps := c.event.scope.node(c.times).GetArray()
		if len(stamps) != c.samples {
			return 0, Refuse(ReasonTime, "field %q has %d times for %d samples", c.Times, len(stamps), c.samples)
		}
		err = c.parseTimes(func(sample int) *fastjson.Value { return stamps[sample] })
	default:
		if clock, err = c.findTimeChannel(); err == nil {
			err = c.parseTimes(func(sample int) *fastjson.Value { return c.cell(clock, sample) })
		}
	}
	if err == nil && c.TimeOffset != "" {
		err = c.shiftTimes()
	}
	return clock, err
}

func (c *chunkReader) findTimeChannel() (int, error) {
	nodes, err := c.timeChannel.resolve(&c.event.scope)
	if err != nil || len(nodes) != 1 {
		return 0, cmp.Or(err, Refuse(ReasonTime, "time_channel gives %d channels, not one", len(nodes)))
	}
	return c.channelNumber(nodes[0])
}

func (c *chunkReader) spaceTimes() error {
	last, err := c.event.readTime()
	for sample := range c.samples {
		before := time.Duration(math.Round(float64(c.samples-1-sample) * float64(time.Second) / c.Rate))
		c.instants = append(c.instants, literal.Instant{First: last.First.Add(-before), Repeat: last.Repeat})
	}
	return err
}

func (c *chunkReader) parseTimes(stamp func(sample int) *fastjson.Value) error {
	for sample := range c.samples {
		text, _ := c.event.scope.scalar(stamp(sample))
		at, err := c.event.out.ReadTime(text)
		if err != nil {
			return err
		}
		c.instants = append(c.instants, at)
	}
	return nil
}

func (c *chunkReader) shiftTimes() error {
	const maxOffsetSeconds = math.MaxInt64 / 1e9
	seconds, ok := c.event.number(c.event.scope.node(c.offset))
	if !ok || !(math.Abs(seconds) < maxOffsetSeconds) {
		return Refuse(ReasonTime, "no field %q with an offset in seconds", c.TimeOffset)
	}
	offset := time.Duration(math.Round(seconds*1e6)) * time.Microsecond
	for i := range c.instants {
		at := &c.instants[i]
		if at.First = at.First.Add(offset); !literal.InRange(at.First) {
			return Refuse(ReasonTime, "with the offset in %q, a time is %w", c.TimeOffset, literal.ErrTimeRange)
		}
	}
	return nil
}
