package changelog

import (
	"time"

	"tidecast/forecast"
)

// readingsPerSnapshot bounds the replay of a fast series, at about 80 bytes of changelog a reading.
const readingsPerSnapshot = 256

// Writer takes a changelog record, and must copy it. A nil value is a tombstone.
type Writer func(key, value []byte)

// Ledger knows which series of a partition have changed since their snapshots, and so where the
// floor is. It paces the snapshots, oldest change first, so that they flow evenly.
type Ledger struct {
	interval time.Duration
	accounts map[string]*account
	// ring is the head of the accounts with unsaved changes, the oldest first; unsaved counts them.
	ring    account
	unsaved int
	credit  float64 // snapshots that are due
	paced   time.Time

	key, value []byte
}

// account fits 64 bytes, links included, since there is one for every series.
type account struct {
	series string
	// stored is the origin of the series' snapshot, or unstored.
	stored forecast.Origin
	// since is nil unless there is an unsaved change, made at changed (in Unix nanoseconds).
	since          *Mark
	changed        int64
	previous, next *account
}

var unstored = forecast.Origin{Offset: -1}

// NewLedger takes over from a restore, and writes tombstones for the snapshots that are obsolete.
// No change will go without a snapshot for longer than interval.
func NewLedger(contents *Contents, interval time.Duration, write Writer) *Ledger {
	l := &Ledger{interval: interval, accounts: make(map[string]*account, len(contents.Snapshots))}
	l.ring.previous, l.ring.next = &l.ring, &l.ring
	for series, snapshot := range contents.Snapshots {
		l.accounts[series] = &account{series: series, stored: snapshot.Origin}
	}
	for at := range contents.obsolete {
		l.remove(at.series, at.origin, write)
	}
	return l
}

func (l *Ledger) account(series string) *account {
	a := l.accounts[series]
	if a == nil {
		a = &account{series: series, stored: unstored}
		l.accounts[series] = a
	}
	return a
}

// Change notes that a series has taken in a reading at or after since.
func (l *Ledger) Change(series string, since *Mark, now time.Time) {
	if a := l.account(series); a.since == nil {
		a.since, a.changed, a.previous, a.next = since, now.UnixNano(), l.ring.previous, &l.ring
		a.previous.next, a.next.previous = a, a
		l.unsaved++
	}
}

// Pace adds to the snapshots that are due, for the readings and the time since its last call.
func (l *Ledger) Pace(readings int, now time.Time) {
	unsaved := float64(l.unsaved)
	l.credit += float64(readings) / readingsPerSnapshot
	if !l.paced.IsZero() {
		l.credit += unsaved * float64(now.Sub(l.paced)) / float64(l.interval)
	}
	l.credit, l.paced = min(l.credit, unsaved), now
}

// Oldest names the series whose unsaved change is the oldest, and says whether its snapshot is due.
func (l *Ledger) Oldest(now time.Time) (series string, due, ok bool) {
	if l.unsaved == 0 {
		return "", false, false
	}
	oldest := l.ring.next
	return oldest.series, l.credit >= 1 || now.Sub(time.Unix(0, oldest.changed)) >= l.interval, true
}

// Save writes a snapshot and then a tombstone for the one that it replaces. In that order, and
// only ever removing older keys, no owner can leave a series with less than it had.
func (l *Ledger) Save(snapshot *Snapshot, write Writer) {
	a := l.account(snapshot.Series)
	l.key = appendSnapshotKey(l.key[:0], a.series, snapshot.Origin)
	l.value = snapshot.appendValue(l.value[:0], l.key)
	write(l.key, l.value)
	if a.stored != unstored && a.stored.Compare(snapshot.Origin) < 0 {
		l.remove(a.series, a.stored, write)
	}
	a.stored = snapshot.Origin
	l.settle(a)
	l.credit = max(l.credit-1, 0)
}

// Forget drops a series that was evicted, and its snapshot.
func (l *Ledger) Forget(series string, write Writer) {
	a := l.accounts[series]
	if a == nil {
		return
	}
	if a.stored != unstored {
		l.remove(series, a.stored, write)
	}
	l.settle(a)
	delete(l.accounts, series)
}

func (l *Ledger) settle(a *account) {
	if a.since != nil {
		a.previous.next, a.next.previous = a.next, a.previous
		a.since, a.previous, a.next = nil, nil, nil
		l.unsaved--
	}
}

func (l *Ledger) remove(series string, origin forecast.Origin, write Writer) {
	l.key = appendSnapshotKey(l.key[:0], series, origin)
	write(l.key, nil)
}

// Floor is the mark before the oldest unsaved change, or current if there is none.
func (l *Ledger) Floor(current *Mark) *Mark {
	if l.unsaved == 0 {
		return current
	}
	return l.ring.next.since
}

// Write writes the checkpoint. It must follow the snapshots that its floor relies on.
func (c *Checkpoint) Write(write Writer) { write([]byte(checkpointKey), c.value()) }
