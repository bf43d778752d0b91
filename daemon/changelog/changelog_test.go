package changelog

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tidecast/daemon/repartition"
	"tidecast/forecast"
)

type record struct{ key, value []byte }

type log []record

func (l *log) write(key, value []byte) { *l = append(*l, record{bytes.Clone(key), bytes.Clone(value)}) }

// compact keeps the last record of each key, unless it is a tombstone.
func (l *log) compact() (kept log) {
	for i, r := range *l {
		if r.value != nil && !slices.ContainsFunc((*l)[i+1:], func(later record) bool { return bytes.Equal(later.key, r.key) }) {
			kept = append(kept, r)
		}
	}
	return kept
}

func (l *log) read() *Contents {
	contents := new(Contents)
	for _, r := range *l {
		if err := contents.Add(r.key, r.value); err != nil {
			panic(err)
		}
	}
	return contents
}

// Any number of owners work through the same input at their own pace, with compaction in between.
// A restore must always find each reading either in a snapshot or after the floor.
func TestNoInterleavingOfOwnersLosesAReading(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 100, 100).Draw(t, "input")
		type owner struct {
			*Ledger
			position int64
			newest   map[string]int64
			// pending is what it has written and Kafka has yet to store.
			pending log
		}
		var stored log
		var owners []*owner
		var now time.Time
		restore := func(*rapid.T) {
			contents := stored.read()
			o := &owner{newest: map[string]int64{}}
			if contents.Checkpoint != nil {
				o.position = contents.Checkpoint.Floor.Position
			}
			for series, snapshot := range contents.Snapshots {
				o.newest[series] = snapshot.Origin.Offset
			}
			o.Ledger = NewLedger(contents, time.Hour, o.pending.write)
			owners = append(owners, o)
		}
		restore(t)
		pick := func(t *rapid.T) *owner { return rapid.SampledFrom(owners).Draw(t, "owner") }
		t.Repeat(map[string]func(*rapid.T){
			"restore": restore,
			"compact": func(*rapid.T) { stored = stored.compact() },
			"read": func(t *rapid.T) {
				o := pick(t)
				for end := min(o.position+3, int64(len(input))); o.position < end; o.position++ {
					series := input[o.position]
					if newest, ok := o.newest[series]; !ok || newest < o.position {
						o.newest[series] = o.position
						o.Change(series, &Mark{Position: o.position}, now)
					}
				}
			},
			"save": func(t *rapid.T) {
				o := pick(t)
				if series, _, ok := o.Oldest(now); ok {
					o.Save(&Snapshot{Series: series, Origin: forecast.Origin{Offset: o.newest[series]}}, o.pending.write)
				}
				(&Checkpoint{Floor: *o.Floor(&Mark{Position: o.position})}).Write(o.pending.write)
			},
			"store": func(t *rapid.T) {
				o := pick(t)
				n := rapid.IntRange(0, len(o.pending)).Draw(t, "records")
				stored, o.pending = append(stored, o.pending[:n]...), o.pending[n:]
			},
			"": func(t *rapid.T) {
				contents := stored.read()
				if contents.Checkpoint == nil {
					return
				}
				for offset, series := range input[:contents.Checkpoint.Floor.Position] {
					if snapshot := contents.Snapshots[series]; snapshot == nil || snapshot.Origin.Offset < int64(offset) {
						t.Fatalf("reading %d is below the floor and in no snapshot", offset)
					}
				}
			},
		})
	})
}

func TestSnapshotsFlowEvenlyAndNoneIsOverdue(t *testing.T) {
	const series, minutes = 600, 30
	now := time.Unix(0, 0)
	ledger := NewLedger(new(Contents), minutes*time.Minute, nil)
	ledger.Pace(0, now)
	lastSaved := map[string]int{}
	for minute := 1; minute <= 3*minutes; minute++ {
		for i := range series {
			ledger.Change(fmt.Sprint(i), &Mark{}, now)
		}
		now = now.Add(time.Minute)
		ledger.Pace(0, now)
		saved := 0
		for name, due, _ := ledger.Oldest(now); due; name, due, _ = ledger.Oldest(now) {
			ledger.Save(&Snapshot{Series: name}, func(_, _ []byte) {})
			if age := minute - lastSaved[name]; age > minutes {
				t.Fatalf("series %s went %d minutes without a snapshot", name, age)
			}
			lastSaved[name] = minute
			saved++
		}
		if saved != series/minutes {
			t.Fatalf("minute %d had %d snapshots", minute, saved)
		}
	}
}

// testdata/v1.hex holds a key and a value on each line, and must never change.
func TestFormatVersion1(t *testing.T) {
	snapshot := &Snapshot{
		Series: "meter-7", Origin: forecast.Origin{Offset: 88120, Index: 2},
		Alerts: [][]byte{[]byte(`{"state":"opened"}`)}, AlertsSentBy: 88121, State: []byte("engine"),
	}
	checkpoint := &Checkpoint{
		Floor: Mark{Position: 88000, Seen: repartition.Seen{3: {500, 1}}},
		Input: Input{Partitions: 4, TopicID: "0a", SourceID: "0b"}, Generation: 7, SilentSince: time.Unix(1773144000, 0).UTC(),
	}
	incident, closing := Incident{Generation: 7, ID: "ec30684441aed358"}, []byte(`{"state":"closed"}`)
	text, err := os.ReadFile("testdata/v1.hex")
	if err != nil {
		t.Fatal(err)
	}
	var stored, written log
	for line := range strings.Lines(string(text)) {
		key, _ := hex.DecodeString(strings.Fields(line)[0])
		value, _ := hex.DecodeString(strings.Fields(line)[1])
		stored.write(key, value)
	}
	if contents := stored.read(); !reflect.DeepEqual(contents.Snapshots["meter-7"], snapshot) || !reflect.DeepEqual(contents.Checkpoint, checkpoint) {
		t.Errorf("read %+v and %+v", contents.Snapshots["meter-7"], contents.Checkpoint)
	}
	if incidents := stored.read().Incidents; !bytes.Equal(incidents[incident], closing) {
		t.Errorf("read %v", incidents)
	}
	NewLedger(new(Contents), time.Hour, nil).Save(snapshot, written.write)
	incident.Write(closing, written.write)
	checkpoint.Write(written.write)
	if !reflect.DeepEqual(written, stored) {
		t.Errorf("wrote %x", written)
	}
}

func TestEveryFlippedBitIsNoticed(t *testing.T) {
	var written log
	NewLedger(new(Contents), time.Hour, nil).Save(&Snapshot{Series: "s", State: []byte("state")}, written.write)
	for bit := range 8 * len(written[0].value) {
		damaged := log{{written[0].key, bytes.Clone(written[0].value)}}
		damaged[0].value[bit/8] ^= 1 << (bit % 8)
		if contents := damaged.read(); len(contents.Snapshots) != 0 || len(contents.Damaged()) != 1 {
			t.Fatalf("bit %d: %v, %v", bit, contents.Snapshots, contents.Damaged())
		}
	}
}

func TestALaterFormatIsNotTakenForDamage(t *testing.T) {
	key := appendSnapshotKey(nil, "s", forecast.Origin{})
	if err := new(Contents).Add(key, seal(key, []byte{version + 1})); !errors.Is(err, ErrNewer) {
		t.Error(err)
	}
}

func FuzzSnapshot(f *testing.F) {
	key := appendSnapshotKey(nil, "s", forecast.Origin{})
	f.Add([]byte("\x00\x00\x00\x00\x00\x00\x00\x09\x00\x00\x00\x01\x00\x00\x00\x02{}state"))
	f.Fuzz(func(t *testing.T, body []byte) {
		var snapshot Snapshot
		value := seal(key, append([]byte{version}, body...))
		if snapshot.parseValue(key, value) == nil && !bytes.Equal(snapshot.appendValue(nil, key), value) {
			t.Error("it does not encode as it was")
		}
	})
}
