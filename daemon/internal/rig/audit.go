package rig

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"sync"
)

// Audit holds delivered messages against those of an unbroken run. Expect and Got may come in any
// order and from any goroutine. It keeps only hashes, so that millions fit. The zero value is ready.
type Audit struct {
	mu       sync.Mutex
	expected map[uint64]bool
	got      map[uint64]delivered // by content
	// changedID counts duplicates whose id differs from the first copy's.
	changedID int
}

type delivered struct {
	id     uint64
	copies int
}

// Verdict counts messages. One that came with other content is both Missing and Wrong.
type Verdict struct{ Expected, Missing, Wrong, Duplicates int }

func (v Verdict) String() string {
	return fmt.Sprintf("%d expected, %d missing, %d wrong, %d duplicates", v.Expected, v.Missing, v.Wrong, v.Duplicates)
}

// Sound reports whether there was something to deliver, and all of it came and nothing else.
func (v Verdict) Sound() bool { return v.Expected > 0 && v.Missing == 0 && v.Wrong == 0 }

var auditSeed = maphash.MakeSeed()

// digest hashes a message's id, if it has one, apart from the rest.
func digest(message []byte) (content, id uint64) {
	before, rest, _ := bytes.Cut(message, []byte(`"id":"`))
	idText, after, _ := bytes.Cut(rest, []byte(`"`))
	return maphash.Bytes(auditSeed, before) ^ 31*maphash.Bytes(auditSeed, after), maphash.Bytes(auditSeed, idText)
}

// Expect adds a message of the unbroken run.
func (a *Audit) Expect(message []byte) {
	content, _ := digest(message)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.expected == nil {
		a.expected = map[uint64]bool{}
	}
	a.expected[content] = true
}

// Got adds a delivered message.
func (a *Audit) Got(message []byte) {
	content, id := digest(message)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.got == nil {
		a.got = map[uint64]delivered{}
	}
	first, again := a.got[content]
	if again && first.id != id {
		a.changedID++
		return
	}
	a.got[content] = delivered{id, first.copies + 1}
}

// Verdict compares what has been added so far.
func (a *Audit) Verdict() Verdict {
	a.mu.Lock()
	defer a.mu.Unlock()
	verdict := Verdict{Expected: len(a.expected), Missing: len(a.expected), Wrong: a.changedID}
	for content, message := range a.got {
		if a.expected[content] {
			verdict.Missing--
			verdict.Duplicates += message.copies - 1
		} else {
			verdict.Wrong++
		}
	}
	return verdict
}
