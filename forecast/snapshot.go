package forecast

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"tidecast/forecast/detect"
	"tidecast/window"
)

// A snapshot holds one series. Numbers are little-endian.
//
//	"TCS"    3 bytes
//	version  1 byte
//	header   the fields of snapshotHeader, in order and without padding
//	name     4 bytes of length, then the text
//	window   4 bytes of length, then window.Series' own versioned form
//	detector 4 bytes of length, then detect.Detector's own versioned form
//	namer    only with prototypes: 4 bytes of length, then what namerHeader describes
//	checksum 4 bytes: CRC-32C of all that comes before
//
// It holds nothing of the model or the settings, so it outlives a change of either.
const (
	snapshotMagic   = "TCS"
	snapshotVersion = 1
)

type snapshotHeader struct {
	Offset, Index int64
	Born, Seen    float64

	// The last message.
	MessageOffset, MessageIndex int64
	Seconds                     int64
	Nanoseconds                 int32
	Value, P, Score, Expected   float64
	Strangeness                 float32
	Part, Kind                  uint8
	Scored, Alert               bool
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var (
	// ErrNoSeries is returned for a series that the engine does not hold.
	ErrNoSeries = errors.New("no such series")
	// ErrNewerSnapshot is wrapped by the error for a sound snapshot that a later release wrote.
	ErrNewerSnapshot = errors.New("snapshot is from a later release")
)

// Snapshot appends the state of a series to dst, and returns the origin of the last reading in it.
// The series' next reading will put it in Output.Changed again.
func (e *Engine) Snapshot(dst []byte, name string) ([]byte, Origin, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.byName[name]
	if s == nil {
		return dst, Origin{}, ErrNoSeries
	}
	b, err := s.appendSnapshot(dst)
	if err != nil {
		return dst, Origin{}, fmt.Errorf("snapshot of series %q: %w", name, err)
	}
	s.changed = false
	return b, s.origin, nil
}

// Restore adds the series in a snapshot, in place of any of that name, and returns its name and the
// origin of its last reading. Readings up to that origin will be skipped. A damaged snapshot is an
// error that changes nothing. The cap on series does not apply, but the patterns do: a series that
// they exclude is left out without an error.
func (e *Engine) Restore(snapshot []byte) (Change, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := &series{window: window.NewSeries(e.stream.rules), restored: true}
	var err error
	if panicked := guard(func() { err = s.readSnapshot(snapshot) }); panicked != nil || err != nil {
		return Change{}, errors.Join(err, panicked)
	}
	if e.stream.prototypes == nil {
		s.namer = nil
	}
	if old := e.byName[s.name]; old != nil {
		e.remove(old)
	}
	// Were the count to start again, a daemon that is restarted every day would never evict.
	s.missedSweeps = sweepsToEvict - 1
	if e.stream.Selects(s.name) {
		e.insert(s)
	}
	return Change{s.name, s.origin}, nil
}

func (s *series) appendSnapshot(b []byte) ([]byte, error) {
	start, n := len(b), &s.newest
	b = append(append(b, snapshotMagic...), snapshotVersion)
	b, err := binary.Append(b, binary.LittleEndian, &snapshotHeader{
		Offset: s.origin.Offset, Index: int64(s.origin.Index), Born: s.born, Seen: s.seen,
		MessageOffset: n.origin.Offset, MessageIndex: int64(n.origin.Index),
		Seconds: n.time.Unix(), Nanoseconds: int32(n.time.Nanosecond()), Value: n.value,
		P: n.verdict.P, Score: n.verdict.Score, Expected: n.verdict.Expected, Strangeness: n.strangeness,
		Part: n.part, Kind: uint8(n.verdict.Kind), Scored: n.scored, Alert: n.verdict.Alert,
	})
	if err != nil {
		return nil, err
	}
	b = append(binary.LittleEndian.AppendUint32(b, uint32(len(s.name))), s.name...)
	parts := []encoding.BinaryAppender{s.window, &s.detector, s.namer}
	if s.namer == nil {
		parts = parts[:2]
	}
	for _, part := range parts {
		at := len(b)
		if b, err = part.AppendBinary(append(b, 0, 0, 0, 0)); err != nil {
			return nil, err
		}
		binary.LittleEndian.PutUint32(b[at:], uint32(len(b)-at-4))
	}
	return binary.LittleEndian.AppendUint32(b, crc32.Checksum(b[start:], castagnoli)), nil
}

func (s *series) readSnapshot(snapshot []byte) error {
	b, err := openSnapshot(snapshot)
	if err != nil {
		return err
	}
	var h snapshotHeader
	size, err := binary.Decode(b, binary.LittleEndian, &h)
	if err != nil {
		return errors.New("snapshot is damaged: its header is cut short")
	}
	b = b[size:]
	var sections [][]byte
	for len(sections) < 3 || len(b) > 0 {
		if len(b) < 4 || uint64(binary.LittleEndian.Uint32(b)) > uint64(len(b)-4) {
			return errors.New("snapshot is damaged: a section is cut short")
		}
		end := 4 + int(binary.LittleEndian.Uint32(b))
		sections, b = append(sections, b[4:end]), b[end:]
	}
	s.name, s.origin, s.born, s.seen = string(sections[0]), Origin{h.Offset, int(h.Index)}, h.Born, h.Seen
	s.newest = newest{
		time: time.Unix(h.Seconds, int64(h.Nanoseconds)).UTC(), value: h.Value,
		origin: Origin{h.MessageOffset, int(h.MessageIndex)}, part: h.Part, strangeness: h.Strangeness, scored: h.Scored,
		verdict: detect.Verdict{P: h.P, Score: h.Score, Expected: h.Expected, Alert: h.Alert, Kind: detect.Kind(h.Kind)},
	}
	if len(sections) > 3 {
		s.namer = new(namer)
		err = s.namer.UnmarshalBinary(sections[3])
	}
	if err := errors.Join(err, s.window.UnmarshalBinary(sections[1]), s.detector.UnmarshalBinary(sections[2])); err != nil {
		return fmt.Errorf("snapshot of series %q: %w", s.name, err)
	}
	return nil
}

// openSnapshot checks a snapshot's frame and returns what lies within.
func openSnapshot(b []byte) ([]byte, error) {
	const head = len(snapshotMagic) + 1
	end := len(b) - crc32.Size
	switch {
	case end < head || !bytes.HasPrefix(b, []byte(snapshotMagic)):
		return nil, errors.New("not a snapshot of a series")
	case crc32.Checksum(b[:end], castagnoli) != binary.LittleEndian.Uint32(b[end:]):
		return nil, errors.New("snapshot is damaged: its checksum is wrong")
	case b[head-1] > snapshotVersion:
		return nil, fmt.Errorf("%w: its version is %d, and this release reads up to %d", ErrNewerSnapshot, b[head-1], snapshotVersion)
	}
	return b[head:end], nil
}
