package daemon

import (
	"fmt"
	"hash/maphash"
	"sync/atomic"
)

// keyCheck notices input that is not keyed by series. It remembers the partition and key of a fixed
// sample of series: in each slot, the one with the highest hash.
type keyCheck struct {
	// A slot holds 32 bits of the series' hash, 16 of its partition and 16 of its key's hash.
	slots [4096]atomic.Uint64
}

var keySeed = maphash.MakeSeed()

// keyEvidence counts one partition's sampled readings.
type keyEvidence struct {
	sampled, strays int
	example         string
}

// observe notes a reading. A stray is one whose series was first seen in another partition. An
// instance that sees one partition alone has to go by the keys instead.
func (c *keyCheck) observe(evidence *keyEvidence, series string, key []byte, partition int, alone bool) {
	hash := maphash.String(keySeed, series)
	slot := &c.slots[hash%uint64(len(c.slots))]
	first := slot.Load()
	if first>>32 > hash>>32 {
		return
	}
	seen := hash>>32<<32 | uint64(uint16(partition))<<16 | uint64(uint16(maphash.Bytes(keySeed, key)))
	if first>>32 < hash>>32 {
		slot.Store(seen)
		return
	}
	evidence.sampled++
	if first>>16 != seen>>16 || alone && (first != seen || len(key) == 0) {
		evidence.strays++
		evidence.example = series
	}
}

// widespread tells a producer that ignores series from the odd record that went astray.
func (e *keyEvidence) widespread() bool { return e.strays >= 8 && 4*e.strays >= e.sampled }

func (e *keyEvidence) error(topic string) error {
	return fmt.Errorf("topic %q is not keyed by series: readings of %q are spread over its partitions, so no one forecast "+
		"would see them all; set repartition = true in the [[stream]] block (or false, if you know that each series keeps to one partition)",
		topic, e.example)
}
