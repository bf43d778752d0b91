package forecast_test

import (
	"encoding/binary"
	"errors"
	"flag"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"tidecast/forecast"
	"tidecast/window"
)

var store = flag.String("store", "", "write a snapshot in the current format to this file")

func snapshot(t tester, engine *forecast.Engine, name string) []byte {
	t.Helper()
	b, _, err := engine.Snapshot(nil, name)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func restore(t tester, engine *forecast.Engine, b []byte) {
	t.Helper()
	if _, err := engine.Restore(b); err != nil {
		t.Fatal(err)
	}
}

// moved restores an engine's series into a new one.
func moved(t tester, from *forecast.Engine, to *forecast.Stream) *forecast.Engine {
	t.Helper()
	engine := forecast.NewEngine(to, "readings/0")
	for _, name := range from.Names() {
		restore(t, engine, snapshot(t, from, name))
	}
	return engine
}

// sealed gives bytes the checksum that a sound snapshot ends in.
func sealed(b []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(b), crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)))
}

func TestRestartsChangeNoMessageAndRepeatNone(t *testing.T) {
	inputs, stream := untidy(8, 3, 900), newStream(t, everything)
	engine, got := forecast.NewEngine(stream, "readings/0"), new(transcript)
	for done := 0; done < len(inputs); {
		next := min(done+1+done/8, len(inputs))
		got.play(t, engine, inputs[max(done-20, 0):next], 64) // Some readings are delivered again.
		engine, done = moved(t, engine, stream), next
	}
	want := play(t, newEngine(t, everything), inputs, 64)
	requireSame(t, got.messages, want.messages)
	requireSame(t, got.alerts, want.alerts)
}

func TestChangedNamesTheFirstReadingInNoSnapshot(t *testing.T) {
	engine, inputs := newEngine(t, nil), wave("a", 30)
	changed := process(t, engine, inputs[:10]).Changed
	changed = append(changed, process(t, engine, inputs[10:20]).Changed...)
	snapshot(t, engine, "a")
	changed = append(changed, process(t, engine, inputs[20:]).Changed...)
	if want := []forecast.Change{{Series: "a"}, {Series: "a", Origin: forecast.Origin{Offset: 20}}}; !slices.Equal(changed, want) {
		t.Errorf("got %v, want %v", changed, want)
	}
}

// The stored snapshots, one for each released format, hold all but the last reading of this wave.
func TestStoredSnapshotsOpenUnderNewSettings(t *testing.T) {
	inputs := wave("meter-7", window.Capacity+300) // Long enough for a week profile.
	if *store != "" {
		engine := newEngine(t, nil)
		process(t, engine, inputs[:len(inputs)-1])
		if err := os.WriteFile(*store, snapshot(t, engine, "meter-7"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	paths, _ := filepath.Glob("testdata/*.snapshot")
	if len(paths) == 0 {
		t.Fatal("no snapshot is stored")
	}
	for _, path := range paths {
		b, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		engine := newEngine(t, func(s *forecast.Settings) { s.Horizon, s.Timezone = 5, "Asia/Tokyo" })
		restore(t, engine, b)
		if messages := process(t, engine, inputs).Messages; len(messages) != 1 || messages[0].Anomaly == nil || messages[0].Forecast.Horizon() != 5 {
			t.Fatalf("%s gave %d messages", path, len(messages))
		}
		view, _ := engine.Inspect("meter-7", len(inputs))
		if !slices.EqualFunc(view.History, inputs[300:], func(p forecast.Point, in forecast.Input) bool {
			return p.Time.Equal(in.Time) && math.Abs(p.Value-in.Value) < 1e-4
		}) {
			t.Errorf("%s holds the history %v", path, view.History)
		}
	}
}

func TestDamagedSnapshotIsRefused(t *testing.T) {
	engine, fresh := newEngine(t, nil), newEngine(t, nil)
	process(t, engine, wave("a", 30))
	sound := snapshot(t, engine, "a")
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{flipped, sound[:i], sealed(sound[:min(i, len(sound)-5)])} {
			if _, err := fresh.Restore(damaged); err == nil || fresh.Len() > 0 {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
	sound[3]++
	if _, err := fresh.Restore(sealed(sound[:len(sound)-4])); !errors.Is(err, forecast.ErrNewerSnapshot) {
		t.Errorf("a later version gives %v", err)
	}
}

// Whatever passes the checksum must not take the process down, at once or with the next readings.
func FuzzRestore(f *testing.F) {
	stream, inputs := newStream(f, nil), wave("a", 40)
	engine := forecast.NewEngine(stream, "")
	process(f, engine, inputs[:30])
	sound := snapshot(f, engine, "a")
	f.Add(sound[:len(sound)-4])
	f.Fuzz(func(t *testing.T, body []byte) {
		engine := forecast.NewEngine(stream, "")
		if _, err := engine.Restore(sealed(body)); (err == nil) != (engine.Len() == 1) {
			t.Fatalf("%d series after the error %v", engine.Len(), err)
		}
		engine.Process(inputs[30:], new(forecast.Output))
	})
}
