package datafile_test

import (
	"bytes"
	"testing"
	"time"

	"tidecast/ingest/datafile"
	"tidecast/ingest/internal/testkit"
)

func FuzzFile(f *testing.F) {
	for _, seed := range []string{
		"series,time,value\nm,2026-03-10T12:00:00Z,1.5\n\"a\"\"\nb\",2026-03-09,NaN\n",
		"Title\r\n\r\nDate;Time;a;b\r\n13/02/2026;18.00.00;1.200,5;(3)\r\n",
		"year,month,site_id,v\n2026,1,7,$1\n", "1 2\n3 4\n", "date\tv\n46091\t1\n",
		`{"ts":1773144000,"m":{"a":1},"s":"x"}`, `[{"rows":[{"at":"2026-03-10","v":1}]}]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		readings, err := readAll(bytes.NewReader(data), datafile.Options{Step: time.Second})
		if (err == nil) != (len(readings) > 0) {
			t.Fatalf("%d readings and %v", len(readings), err)
		}
		testkit.CheckSound(t, readings)
		last := map[string]time.Time{}
		for _, r := range readings {
			if r.Time.Before(last[r.Series]) {
				t.Fatalf("%+v is out of order", r)
			}
			last[r.Series] = r.Time
		}
	})
}
