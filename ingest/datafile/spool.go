package datafile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"tidecast/window"
)

// spool holds a file's readings, at about 17 bytes each, and gives each series back in time order.
// If they came that way they stream back as they came, and memory holds only the series' names.
// Otherwise they are sorted in memory.
//
// An entry is its length, then the time, the series' number with two flags, the value, and the
// counter's start and the covariates if the flags say so. Integers are varints.
type spool struct {
	store   spill
	numbers map[string]int
	series  []spooledSeries
	count   int
	current int // the series of the last reading
	// rose and fell say whether time ever did so within a series.
	rose, fell  bool
	body, entry []byte

	stream *bufio.Reader // when in order
	all    []byte        // when not
	index  []spoolIndex
}

type spooledSeries struct {
	name string
	last time.Time
}

type spoolIndex struct {
	second, nanos int64
	offset        int
}

const (
	flagCounter = 1 << iota
	flagCovariates
	flagBits = iota
)

func newSpool() *spool { return &spool{numbers: map[string]int{}} }

func (s *spool) add(readings []window.Reading) error {
	s.entry, s.count = s.entry[:0], s.count+len(readings)
	for i := range readings {
		s.follow(&readings[i])
		s.body = appendEntry(s.body[:0], s.current, &readings[i])
		s.entry = append(binary.AppendUvarint(s.entry, uint64(len(s.body))), s.body...)
	}
	_, err := s.store.Write(s.entry)
	return err
}

// follow makes the reading's series the current one, and notes which way its time went.
func (s *spool) follow(r *window.Reading) {
	if len(s.series) == 0 || s.series[s.current].name != r.Series {
		var known bool
		if s.current, known = s.numbers[r.Series]; !known {
			s.current = len(s.series)
			s.numbers[r.Series] = s.current
			s.series = append(s.series, spooledSeries{name: r.Series, last: r.Time})
		}
	}
	series := &s.series[s.current]
	order := r.Time.Compare(series.last)
	s.rose, s.fell, series.last = s.rose || order > 0, s.fell || order < 0, r.Time
}

func appendEntry(dst []byte, series int, r *window.Reading) []byte {
	tag := series << flagBits
	if r.Counter {
		tag |= flagCounter
	}
	if len(r.Covariates) > 0 {
		tag |= flagCovariates
	}
	dst = appendFloat(binary.AppendVarint(appendTime(dst, r.Time), int64(tag)), r.Value)
	if r.Counter {
		dst = appendTime(dst, r.CounterStart)
	}
	if len(r.Covariates) > 0 {
		dst = binary.AppendVarint(dst, int64(len(r.Covariates)))
	}
	for _, covariate := range r.Covariates {
		dst = binary.AppendVarint(appendFloat(dst, covariate.Value), int64(len(covariate.Ahead)))
		for _, value := range covariate.Ahead {
			dst = appendFloat(dst, value)
		}
	}
	return dst
}

func appendTime(dst []byte, t time.Time) []byte {
	return binary.AppendVarint(binary.AppendVarint(dst, t.Unix()), int64(t.Nanosecond()))
}

func appendFloat(dst []byte, value float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(value))
}

// rewind ends the writing.
func (s *spool) rewind() error {
	if !s.fell {
		s.stream = bufio.NewReaderSize(s.store.reader(), readSize)
		return nil
	}
	s.all, s.index = make([]byte, s.store.size()), make([]spoolIndex, 0, s.count)
	if _, err := io.ReadFull(s.store.reader(), s.all); err != nil {
		return err
	}
	for offset := 0; offset < len(s.all); {
		length, size := binary.Uvarint(s.all[offset:])
		body := entryReader(s.all[offset+size:])
		s.index = append(s.index, spoolIndex{second: body.integer(), nanos: body.integer(), offset: offset + size})
		offset += size + int(length)
	}
	// Readings at one time keep the file's order, which is backwards in a file that has the newest first.
	direction := 1
	if !s.rose {
		direction = -1
	}
	slices.SortFunc(s.index, func(a, b spoolIndex) int {
		if a.second != b.second {
			return cmp.Compare(a.second, b.second)
		}
		return cmp.Or(cmp.Compare(a.nanos, b.nanos), direction*cmp.Compare(a.offset, b.offset))
	})
	return nil
}

func (s *spool) read(dst []window.Reading) (int, error) {
	for n := range dst {
		body, err := s.nextEntry()
		if errors.Is(err, io.EOF) && n > 0 {
			return n, nil
		} else if err != nil {
			return 0, err
		}
		s.decode(&dst[n], body)
	}
	return len(dst), nil
}

func (s *spool) nextEntry() (entryReader, error) {
	if s.stream == nil {
		if len(s.index) == 0 {
			return nil, io.EOF
		}
		offset := s.index[0].offset
		s.index = s.index[1:]
		return s.all[offset:], nil
	}
	length, err := binary.ReadUvarint(s.stream)
	if err != nil {
		return nil, err
	}
	s.body = slices.Grow(s.body[:0], int(length))[:length]
	_, err = io.ReadFull(s.stream, s.body)
	return s.body, err
}

func (s *spool) decode(r *window.Reading, body entryReader) {
	at, tag := body.time(), body.integer()
	*r = window.Reading{Series: s.series[tag>>flagBits].name, Time: at, Value: body.float()}
	if tag&flagCounter != 0 {
		r.Counter, r.CounterStart = true, body.time()
	}
	if tag&flagCovariates == 0 {
		return
	}
	r.Covariates = make([]window.Covariate, body.integer())
	for i := range r.Covariates {
		covariate := &r.Covariates[i]
		covariate.Value = body.float()
		if count := body.integer(); count > 0 {
			covariate.Ahead = make([]float64, count)
		}
		for k := range covariate.Ahead {
			covariate.Ahead[k] = body.float()
		}
	}
}

// entryReader takes fields from the front of an entry.
type entryReader []byte

func (e *entryReader) integer() int64 {
	value, size := binary.Varint(*e)
	*e = (*e)[size:]
	return value
}

func (e *entryReader) float() float64 {
	bits := binary.LittleEndian.Uint64(*e)
	*e = (*e)[8:]
	return math.Float64frombits(bits)
}

func (e *entryReader) time() time.Time { return time.Unix(e.integer(), e.integer()).UTC() }
