package changelog

import (
	"container/list"
	"strings"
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
	unsaved  list.List // of change
	credit   float64   // snapshots that are due
	paced    time.Time

	key, value []byte
}

type account struct {
	series string
	// stored is the origin of the series' snapshot, if it has one.
	stored    forecast.Origin
	hasStored bool
	change    *list.Element
}

type change struct {
	account *account
	since   *Mark
	at      time.Time
}

// NewLedger takes over from a restore, and writes tombstones for the snapshots that are obsolete.
// No change will go without a snapshot for longer than interval.
func NewLedger(contents *Contents, interval time.Duration, write Writer) *Ledger {
	l := &Ledger{interval: interval, accounts: make(map[string]*account, len(contents.Snapshots))}
	for series, snapshot := range contents.Snapshots {
		l.accounts[series] = &account{series: series, stored: snapshot.Origin, hasStored: true}
	}
	for at := range contents.obsolete {
		l.remove(at.series, at.origin, write)
	}
	return l
}

func (l *Ledger) account(series string) *account {
	a := l.accounts[series]
	if a == nil {
		a = &account{series: strings.Clone(series)}
		l.accounts[a.series] = a
	}
	return a
}

// Change notes that a series has taken in a reading at or after since.
func (l *Ledger) Change(series string, since *Mark, now time.Time) {
	if a := l.account(series); a.change == nil {
		a.change = l.unsaved.PushBack(change{a, since, now})
	}
}

// Pace adds to the snapshots that are due, for the readings and the time since its last call.
func (l *Ledger) Pace(readings int, now time.Time) {
	unsaved := float64(l.unsaved.Len())
	l.credit += float64(readings) / readingsPerSnapshot
	if !l.paced.IsZero() {
		l.credit += unsaved * float64(now.Sub(l.paced)) / float64(l.interval)
	}
	l.credit, l.paced = min(l.credit, unsaved), now
}

// Oldest names the series whose unsaved change is the oldest, and says whether its snapshot is due.
func (l *Ledger) Oldest(now time.Time) (series string, due, ok bool) {
	if l.unsaved.Len() == 0 {
		return "", false, false
	}
	oldest := l.unsaved.Front().Value.(change)
	return oldest.account.series, l.credit >= 1 || now.Sub(oldest.at) >= l.interval, true
}

// Save writes a snapshot and then a tombstone for the one that it replaces. In that order, and
// only ever removing older keys, no owner can leave a series with less than it had.
func (l *Ledger) Save(snapshot *Snapshot, write Writer) {
	a := l.account(snapshot.Series)
	l.key = appendSnapshotKey(l.key[:0], a.series, snapshot.Origin)
	l.value = snapshot.appendValue(l.value[:0], l.key)
	write(l.key, l.value)
	if a.hasStored && a.stored.Compare(snapshot.Origin) < 0 {
		l.remove(a.series, a.stored, write)
	}
	a.stored, a.hasStored = snapshot.Origin, true
	l.settle(a)
	l.credit = max(l.credit-1, 0)
}

// Forget drops a series that was evicted, and its snapshot.
func (l *Ledger) Forget(series string, write Writer) {
	a := l.accounts[series]
	if a == nil {
		return
	}
	if a.hasStored {
		l.remove(series, a.stored, write)
	}
	l.settle(a)
	delete(l.accounts, series)
}

func (l *Ledger) settle(a *account) {
	if a.change != nil {
		l.unsaved.Remove(a.change)
		a.change = nil
	}
}

func (l *Ledger) remove(series string, origin forecast.Origin, write Writer) {
	l.key = appendSnapshotKey(l.key[:0], series, origin)
	write(l.key, nil)
}

// Floor is the mark before the oldest unsaved change, or current if there is none.
func (l *Ledger) Floor(current *Mark) *Mark {
	if l.unsaved.Len() == 0 {
		return current
	}
	return l.unsaved.Front().Value.(change).since
}

// Write writes the checkpoint. It must follow the snapshots that its floor relies on.
func (c *Checkpoint) Write(write Writer) { write([]byte(checkpointKey), c.value()) }
