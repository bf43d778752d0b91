package datafile_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"tidecast/ingest/datafile"
	"tidecast/ingest/internal/testkit"
	"tidecast/window"
)

func BenchmarkFile(b *testing.B) {
	const seconds = 5000
	rows := func(header, layout string, series int) []string {
		rows := []string{header}
		for i := range seconds * series {
			at := testkit.Stamp.Add(time.Duration(i/series) * time.Second).Format(time.RFC3339)
			rows = append(rows, fmt.Sprintf(layout, i%series, at, float64(i*7919%100_000)/100))
		}
		return rows
	}
	long := rows("series,time,value", "meter-%d,%s,%g", 100)
	backwards := slices.Clone(long)
	slices.Reverse(backwards[1:])
	for _, c := range []struct {
		name, text string
		asArrived  bool
	}{
		{name: "long", text: strings.Join(long, "\n")},
		{name: "long as arrived", text: strings.Join(long, "\n"), asArrived: true},
		{name: "long gzipped", text: gzipped(strings.Join(long, "\n"))},
		{name: "long unsorted", text: strings.Join(backwards, "\n")},
		{name: "wide", text: strings.Join(rows("", "%[2]s"+strings.Repeat(",%[3]g", 100), 1), "\n")},
		{name: "JSON Lines", text: strings.Join(rows("", `{"series":"meter-%d","time":%q,"value":%g}`, 100), "\n")},
	} {
		b.Run(c.name, func(b *testing.B) {
			batch, total := make([]window.Reading, 1024), 0
			for b.Loop() {
				file, err := datafile.New(strings.NewReader(c.text), c.name, datafile.Options{AsArrived: c.asArrived})
				for err == nil {
					var n int
					n, err = file.Read(batch)
					total += n
				}
				if err != io.EOF || file.Close() != nil { //nolint:errorlint // The end is never wrapped.
					b.Fatal(err)
				}
			}
			testkit.ReportPerReading(b, total)
		})
	}
}
