package ingest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tidecast/ingest"
	"tidecast/ingest/internal/testkit"
)

func timed(text string, at time.Time) ingest.Record {
	return ingest.Record{Key: []byte("k"), Value: fmt.Appendf(nil, `{"time":%q,"value":1}`, text), Time: at}
}

func TestTimeSpellings(t *testing.T) {
	const noon = "2026-03-10T12:00:00Z"
	for _, c := range [][3]string{
		{"", "1773144000", noon},
		{"", "1773144000250", "2026-03-10T12:00:00.25Z"},
		{"", "1773144000000250", "2026-03-10T12:00:00.00025Z"},
		{"", "1773144000000000123", "2026-03-10T12:00:00.000000123Z"},
		{"", "1.773144e9", noon},
		{"", "1773144000000.0", noon},
		{"", "-1.5", "1969-12-31T23:59:58.5Z"},
		{"ms", "1500", "1970-01-01T00:00:01.5Z"},
		{"", "20260310130000", noon},
		{"", "20260310T120000Z", noon},
		{"", "2026-03-10t12:00:00z", noon},
		{"", "2026-03-10 17:30:00+0530", noon},
		{"", "2026-03-10 07:00:00-05", noon},
		{"", "2026-03-10 13:00:00 +0100 CET", noon},
		{"", "2026-03-10T13:00+01:00[Europe/Paris]", noon},
		{"", "2026-03-10 12:00:00,5 UTC", "2026-03-10T12:00:00.5Z"},
		{"", "Tue, 10 Mar 2026 12:00:00 GMT", noon},
		{"", "10/Mar/2026:14:00:00 +0200", noon},
		{"", "March 10th, 2026, 1:00 PM", noon},
		{"", "10.03.2026 13.00.00", noon},
		{"", "2026-03-10 13:00 CET", noon},
		{"", "2026-10-25 02:30 CET", "2026-10-25T01:30:00Z"},
		{"", "2026-03-29 02:30", "2026-03-29T01:30:00Z"},
		{"", "2026/3/9 24:00", "2026-03-09T23:00:00Z"},
		{"", "2026-07", "2026-06-30T22:00:00Z"},
		{"", "2026 Q3", "2026-06-30T22:00:00Z"},
		{"", "2026M07", "2026-06-30T22:00:00Z"},
		{"", "2026-W11", "2026-03-08T23:00:00Z"},
		{"", "2026W53", "2026-12-27T23:00:00Z"},
		{"", "Mar 10, 2026, 1:00\u00a0PM", noon},
		{"", "10.03.2026 13:00 - 10.03.2026 14:00", noon},
		{"", "1610-07-01T00:00:00Z", "1610-07-01T00:00:00Z"},
		{"day-first", "10/3/26 12:15:00 AM", "2026-03-09T23:15:00Z"},
		{"month-first", "03-10-2026 13:00", noon},
		{"spreadsheet", "46091.541666667", noon},
		{"year", "2026", "2025-12-31T23:00:00Z"},
		{"%y%m%d %Hh%M", "260310 13h00", noon},
		{"%d/%m/%Y %H:%M %z", "10/03/2026 15:00 +0300", noon},
		{"%s", "1773144000", noon},
		{"Jan _2 15:04:05 MST 2006", "Mar 10 13:00:00 CET 2026", noon},
		{"2006|01|02 15Z07:00", "2026|03|10 12Z", noon},

		{"", "10/03/2026", "bad_time: …day-first or month-first"},
		{"", "2026-02-30", "bad_time: …no such date…"},
		{"", "2026-03-10 25:00", "bad_time: …no such date…"},
		{"", "2026-03-10 12:00 PST", "bad_time: …set the timezone"},
		{"Jan _2 15:04:05 MST 2006", "Mar 10 13:00:00 PST 2026", "bad_time: …set the timezone"},
		{"", "2026-03-10T12:00:00+01:00x", "bad_time: …"},
		{"", "2025-W53", "bad_time: …"},
		{"", "2026-03-10 - 13:00", "bad_time: …"},
		{"", "yesterday", "bad_time: …layout…"},
		{"", "", "bad_time: …"},
		{"s", "1773144000000000", "bad_time: …9999"},
		{"", "1e300", "bad_time: …9999"},
		{"%Y", "soon", "bad_time: …does not fit…"},
	} {
		want := c[2]
		if !strings.HasPrefix(want, "bad_time") {
			want = "k " + want + " 1"
		}
		t.Run(c[1], func(t *testing.T) {
			testkit.Expect(t, outcome(t, newDecoder(t, fmt.Sprintf("timezone='Europe/Paris'\ntime_format=%q", c[0]), nil), timed(c[1], testkit.Stamp)), want)
		})
	}
}

// The standard library writes the times, so it is the judge of zones and calendars.
func TestWallClockTimesComeBack(t *testing.T) {
	layouts := []string{time.DateTime, time.RFC3339, time.RFC1123Z, "2 January 2006 3:04:05 pm", "Jan 2, 2006 15:04:05", "02.01.2006 15:04:05"}
	for _, name := range []string{"UTC", "America/St_Johns", "Australia/Lord_Howe", "Europe/Dublin", "Pacific/Apia"} {
		zone := testkit.ParseSettings(t, fmt.Sprintf("timezone=%q", name)).Zone
		decoder := newDecoder(t, fmt.Sprintf("timezone=%q", name), nil)
		rapid.Check(t, func(r *rapid.T) {
			at := time.Unix(rapid.Int64Range(5e8, 4e9).Draw(r, "second"), 0).In(zone)
			if change, _ := at.ZoneBounds(); change.Year() > 1980 && rapid.Bool().Draw(r, "near a change") {
				at = change.Add(time.Duration(rapid.IntRange(-7200, 7200).Draw(r, "off")) * time.Second)
			}
			text := at.Format(rapid.SampledFrom(layouts).Draw(r, "layout"))
			if got, want := outcome(t, decoder, timed(text, at.Add(3*time.Second))), "k "+at.UTC().Format(time.RFC3339)+" 1"; got != want {
				r.Fatalf("%s in %s: got %s, want %s", text, name, got, want)
			}
		})
	}
}

func TestTheRepeatedHourGoesByOrderOfArrival(t *testing.T) {
	paris := testkit.ParseSettings(t, "timezone='Europe/Paris'").Zone
	for _, step := range []time.Duration{time.Hour, 30 * time.Minute, 7 * time.Minute} {
		var times []time.Time
		for at := time.Date(2026, 10, 24, 22, 0, 0, 0, time.UTC); at.Day() == 24 || at.Hour() < 4; at = at.Add(step) {
			times = append(times, at)
		}
		backwards := slices.Clone(times)
		slices.Reverse(backwards)
		for name, c := range map[string]struct {
			times []time.Time
			sent  time.Time
		}{"file": {times: times}, "newest first": {times: backwards}, "backlog": {times, times[0].Add(24 * time.Hour)}} {
			t.Run(fmt.Sprint(name, step), func(t *testing.T) {
				decoder := newDecoder(t, "timezone='Europe/Paris'", nil)
				for _, at := range c.times {
					for _, series := range []string{"a", "b"} {
						record := timed(at.In(paris).Format(time.DateTime), c.sent)
						record.Key = []byte(series)
						testkit.Expect(t, outcome(t, decoder, record), series+" "+at.Format(time.RFC3339)+" 1")
					}
				}
			})
		}
	}
}
