package changelog

import (
	"bytes"
	"errors"
	"fmt"

	"tidecast/forecast"
)

// Contents is what a changelog partition comes to. The result is the same whichever records
// compaction has removed, and wherever a stale owner's records landed. The zero value is empty.
type Contents struct {
	// Checkpoint is the one with the highest floor, or nil.
	Checkpoint *Checkpoint
	// Snapshots holds each series' newest snapshot.
	Snapshots map[string]*Snapshot
	// Incidents holds the closing alert in each record, or nil if that is damaged.
	Incidents map[Incident][]byte

	damaged  map[slot]error
	obsolete map[slot]bool
}

// slot is the key of a snapshot.
type slot struct {
	series string
	origin forecast.Origin
}

// Add takes in the partition's next record, and keeps no reference to it. The only error is
// [ErrNewer]; see [Contents.Damaged] for the rest.
func (c *Contents) Add(key, value []byte) error {
	if c.Snapshots == nil {
		c.Snapshots, c.damaged, c.obsolete = map[string]*Snapshot{}, map[slot]error{}, map[slot]bool{}
		c.Incidents = map[Incident][]byte{}
	}
	var err error
	if series, origin, ok := parseSnapshotKey(key); ok {
		err = c.addSnapshot(slot{series, origin}, key, value)
	} else if incident, ok := parseIncidentKey(key); ok {
		err = c.addIncident(incident, key, value)
	} else if string(key) == checkpointKey && value != nil {
		err = c.addCheckpoint(value)
	}
	if errors.Is(err, ErrNewer) {
		return err
	}
	return nil
}

// addCheckpoint needs no report of damage: without a checkpoint, a restore only reads more input.
func (c *Contents) addCheckpoint(value []byte) error {
	checkpoint, err := parseCheckpoint(value)
	if err == nil && (c.Checkpoint == nil || checkpoint.Floor.Position >= c.Checkpoint.Floor.Position) {
		c.Checkpoint = checkpoint
	}
	return err
}

func (c *Contents) addSnapshot(at slot, key, value []byte) error {
	delete(c.damaged, at)
	delete(c.obsolete, at)
	newest := c.Snapshots[at.series]
	if newest != nil && newest.Origin == at.origin {
		delete(c.Snapshots, at.series)
		newest = nil
	}
	if value == nil {
		return nil
	}
	snapshot := &Snapshot{Series: at.series, Origin: at.origin}
	if err := snapshot.parseValue(key, bytes.Clone(value)); err != nil {
		c.damaged[at], c.obsolete[at] = err, true
		return err
	}
	if newest != nil && newest.Origin.Compare(at.origin) > 0 {
		c.obsolete[at] = true
		return nil
	}
	if newest != nil {
		c.obsolete[slot{at.series, newest.Origin}] = true
	}
	c.Snapshots[at.series] = snapshot
	return nil
}

// Damaged describes each snapshot that could not be read and that nothing has replaced.
func (c *Contents) Damaged() (faults []error) {
	for at, err := range c.damaged {
		if newest := c.Snapshots[at.series]; newest == nil || newest.Origin.Compare(at.origin) < 0 {
			faults = append(faults, fmt.Errorf("snapshot of series %q at offset %d: %w", at.series, at.origin.Offset, err))
		}
	}
	return faults
}
