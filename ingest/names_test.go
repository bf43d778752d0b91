package ingest

import (
	"fmt"
	"testing"
)

func TestOneOffNamesDoNotPileUp(t *testing.T) {
	table := seriesTable{known: map[string]Series{}}
	for i := range 1_000_000 {
		name := fmt.Appendf(nil, "steady-%d", i%53)
		if i%11 == 0 {
			name = fmt.Appendf(nil, "once-%d", i)
		}
		if series, err := table.lookup(name); err != nil || series.name != string(name) {
			t.Fatalf("%s became %q: %v", name, series.name, err)
		}
	}
	if _, kept := table.known["steady-7"]; !kept || len(table.known) > 5000 {
		t.Errorf("%d names are held, a steady one among them: %v", len(table.known), kept)
	}
}
