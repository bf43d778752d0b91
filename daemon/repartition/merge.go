package repartition

import (
	"slices"
	"time"

	"tidecast/window"
)

// lookahead is how many of the records behind a partition's first help to date it.
const lookahead = 5

// Item is a source record that holds at least one reading.
type Item struct {
	Offset   int64
	Readings []window.Reading
}

func (i *Item) time() time.Time {
	newest := i.Readings[0].Time
	for j := range i.Readings {
		if t := i.Readings[j].Time; t.After(newest) {
			newest = t
		}
	}
	return newest
}

// Read returns some of a partition's items from offset on, and the offset to read next.
type Read func(partition int, offset int64) (items []Item, next int64, err error)

// Merger merges partitions by event time and keeps the order within each. It never takes a record
// while another partition has unread ones that may be older, however slow that one is to read.
type Merger struct {
	read   Read
	queues []queue
}

type queue struct {
	items []Item
	times []time.Time
	next  int64
	// due is the time by which the first item is merged.
	due time.Time
}

// NewMerger starts from one offset for each partition.
func NewMerger(offsets []int64, read Read) *Merger {
	m := &Merger{read: read}
	for _, offset := range offsets {
		m.queues = append(m.queues, queue{next: offset})
	}
	return m
}

// Position is the offset of a partition's first record that has not been merged.
func (m *Merger) Position(partition int) int64 {
	q := &m.queues[partition]
	if len(q.items) > 0 {
		return q.items[0].Offset
	}
	return q.next
}

// Next returns the next item, or nil once every record before the offsets in settled is merged.
// The offsets in ends are the partitions' ends a little later than settled: a record that was
// overtaken on its way to the brokers has had that long to arrive.
func (m *Merger) Next(settled, ends []int64) (partition int, item *Item, err error) {
	oldest, pending := -1, false
	for p := range m.queues {
		if err := m.fill(p, ends[p]); err != nil {
			return 0, nil, err
		}
		if q := &m.queues[p]; len(q.items) > 0 {
			pending = pending || q.items[0].Offset < settled[p]
			if oldest < 0 || q.due.Before(m.queues[oldest].due) {
				oldest = p
			}
		}
	}
	if !pending {
		return 0, nil, nil
	}
	q := &m.queues[oldest]
	item, q.items, q.times = &q.items[0], q.items[1:], q.times[1:]
	q.date()
	return oldest, item, nil
}

func (m *Merger) fill(partition int, end int64) error {
	q := &m.queues[partition]
	for len(q.items) <= lookahead && q.next < end {
		items, next, err := m.read(partition, q.next)
		if err != nil {
			return err
		}
		q.items, q.next = append(q.items, items...), next
		for i := range items {
			q.times = append(q.times, items[i].time())
		}
		q.date()
	}
	return nil
}

// date goes by the median of the records that follow, if that is earlier than the first one's own
// time. Otherwise one device with its clock ahead would hold back its whole partition.
func (q *queue) date() {
	if len(q.times) == 0 {
		return
	}
	q.due = q.times[0]
	var room [lookahead]time.Time
	following := room[:copy(room[:], q.times[1:])]
	slices.SortFunc(following, time.Time.Compare)
	if n := len(following); n > 1 && following[n/2].Before(q.due) {
		q.due = following[n/2]
	}
}
