package datafile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestReadLabels(t *testing.T) {
	start := time.Date(2026, 3, 20, 12, 0, 0, 0, time.UTC)
	for text, fault := range map[string]string{
		"series,start,end\nm 7,2026-03-20T12:00:00Z,2026-03-20T13:00:00Z\n":                                           "",
		"\ufeffIncidents of March\r\n\r\nEnd;Note;START;Series\r\n20.03.2026 13:00;x;20.03.2026 12:00;m 7\r\n;;;\r\n": "",
		"series\tstart\tend\n\"m 7\"\t1774008000\t1774011600\n":                                                       "",
		"start,end,series\n2026-03-20 12:00,soon,m 7\n":                                                               "line 2: time \"soon\"",
		"series,when\nm 7,2026-03-20\n":                                                                               "no header with a column named start",
		"start,end\n2026-03-20,2026-03-19\n":                                                                          "line 2: the incident ends before",
		"start\n03/04/2026\n":                                                                                         "line 2: time",
	} {
		path := filepath.Join(t.TempDir(), "labels.csv")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		labels, err := ReadLabels(path, Options{})
		if fault != "" {
			if err == nil || !strings.Contains(err.Error(), fault) {
				t.Errorf("%q: got %v, want %q", text, err, fault)
			}
		} else if len(labels) != 1 || labels[0].Series != "m 7" || !labels[0].Start.Equal(start) || !labels[0].End.Equal(start.Add(time.Hour)) {
			t.Errorf("%q: got %v, %v", text, labels, err)
		}
	}
}
