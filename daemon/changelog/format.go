// Package changelog owns the records of the compacted topic that holds the daemon's state, and
// decides when each is written. It does no I/O. docs/state.md draws the bytes and gives the reasons.
//
// A position is the offset of the next input record to read.
package changelog

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"tidecast/daemon/repartition"
	"tidecast/forecast"
)

const (
	version = 1

	snapshotKind  = 's'
	incidentKind  = 'i'
	checkpointKey = "checkpoint"
	checksumBytes = 4
)

// ErrNewer marks state that a later release wrote. It is not damaged, so it must not be replaced.
var ErrNewer = errors.New("the changelog was written by a later release of tidecast")

var (
	errChecksum  = errors.New("wrong checksum")
	errTruncated = errors.New("cut short")
	castagnoli   = crc32.MakeTable(crc32.Castagnoli)
)

// Snapshot is the state of one series.
type Snapshot struct {
	Series string
	// Origin is that of the series' last reading.
	Origin forecast.Origin
	// Alerts are the events that were about to be published. They may not have been, unless the
	// group's committed offset has reached AlertsSentBy.
	Alerts       [][]byte
	AlertsSentBy int64
	// State is the engine's, which versions it itself.
	State []byte
}

// Mark is a position, with all that is needed to read on from it as before.
type Mark struct {
	Position int64 `json:"position"`
	// Seen tells a repartitioned stream's duplicates.
	Seen repartition.Seen `json:"seen,omitempty"`
}

// Checkpoint is the state of one partition.
type Checkpoint struct {
	// Floor is where a restore reads from: every reading before it is in a snapshot.
	Floor Mark `json:"floor"`
	// Input identifies the log that the positions refer to.
	Input Input `json:"input"`
	// Generation is the group's when the writer took over.
	Generation int32 `json:"generation"`
	// SilentSince is set while an incident is open because the partition receives nothing.
	SilentSince time.Time `json:"silent_since,omitzero"`
}

// Input identifies a stream's input.
type Input struct {
	Partitions int `json:"partitions"`
	// TopicID and SourceID are equal unless the stream is repartitioned.
	TopicID  string `json:"topic_id"`
	SourceID string `json:"source_id"`
}

// appendSnapshotKey makes the origin part of the key, so that a stale owner's late write lands
// beside the newer snapshot and compaction cannot choose it instead.
func appendSnapshotKey(dst []byte, series string, origin forecast.Origin) []byte {
	dst = binary.BigEndian.AppendUint64(append(dst, snapshotKind), uint64(origin.Offset))
	return append(binary.BigEndian.AppendUint32(dst, uint32(origin.Index)), series...)
}

func parseSnapshotKey(key []byte) (series string, origin forecast.Origin, ok bool) {
	if len(key) < 13 || key[0] != snapshotKind {
		return "", origin, false
	}
	origin.Offset, origin.Index = int64(binary.BigEndian.Uint64(key[1:])), int(binary.BigEndian.Uint32(key[9:]))
	return string(key[13:]), origin, true
}

func (s *Snapshot) appendValue(dst, key []byte) []byte {
	dst = binary.BigEndian.AppendUint64(append(dst, version), uint64(s.AlertsSentBy))
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(s.Alerts)))
	for _, alert := range s.Alerts {
		dst = append(binary.BigEndian.AppendUint32(dst, uint32(len(alert))), alert...)
	}
	return seal(key, append(dst, s.State...))
}

// parseValue leaves the snapshot pointing into value.
func (s *Snapshot) parseValue(key, value []byte) error {
	body, err := unseal(key, value)
	if err != nil {
		return err
	}
	if len(body) < 12 {
		return errTruncated
	}
	s.AlertsSentBy = int64(binary.BigEndian.Uint64(body))
	alerts, rest := binary.BigEndian.Uint32(body[8:]), body[12:]
	for range alerts {
		if len(rest) < 4 || int64(binary.BigEndian.Uint32(rest)) > int64(len(rest)-4) {
			return errTruncated
		}
		end := 4 + int(binary.BigEndian.Uint32(rest))
		s.Alerts, rest = append(s.Alerts, rest[4:end]), rest[end:]
	}
	s.State = rest
	return nil
}

func (c *Checkpoint) value() []byte {
	body, _ := json.Marshal(c) // Its fields are numbers, text and a time from the clock.
	return seal([]byte(checkpointKey), append([]byte{version}, body...))
}

func parseCheckpoint(value []byte) (*Checkpoint, error) {
	body, err := unseal([]byte(checkpointKey), value)
	if err != nil {
		return nil, err
	}
	checkpoint := new(Checkpoint)
	return checkpoint, json.Unmarshal(body, checkpoint)
}

func checksum(key, content []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, content)
}

func seal(key, content []byte) []byte {
	return binary.BigEndian.AppendUint32(content, checksum(key, content))
}

func unseal(key, value []byte) (body []byte, err error) {
	end := len(value) - checksumBytes
	switch {
	case end < 1:
		return nil, errTruncated
	case checksum(key, value[:end]) != binary.BigEndian.Uint32(value[end:]):
		return nil, errChecksum
	case value[0] != version:
		return nil, fmt.Errorf("%w (format %d; this one reads %d)", ErrNewer, value[0], version)
	}
	return value[1:end], nil
}
