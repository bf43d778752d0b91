package rig

import (
	"strings"
	"sync"
	"testing"
)

// Log gathers a daemon's log, and shows its end if the test fails.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

// NewLog returns an empty log.
func NewLog(t testing.TB) *Log {
	l := new(Log)
	t.Cleanup(func() {
		if text := l.String(); t.Failed() {
			t.Log("a daemon's log:\n" + text[max(0, len(text)-4000):])
		}
	})
	return l
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Await waits until the log holds some text.
func (l *Log) Await(t testing.TB, text string) {
	t.Helper()
	Eventually(t, "the log to say: "+text, func() bool { return strings.Contains(l.String(), text) })
}
