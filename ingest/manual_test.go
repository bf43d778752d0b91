package ingest_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"tidecast/ingest"
	"tidecast/ingest/internal/testkit"
)

// example is a configuration in the manual, with a record and the readings that it must give.
type example struct {
	name, config, readings string
	record                 ingest.Record
}

func manualExamples(t testing.TB) (examples []example) {
	t.Helper()
	manual, err := os.ReadFile("../docs/inputs.md")
	if err != nil {
		t.Fatal(err)
	}
	const block = "\n([^`]*)\n```"
	blocks := regexp.MustCompile("```toml" + block + "\n```\\w+ ?(.*)" + block + "\n```text" + block)
	for _, section := range regexp.MustCompile("\n##+ ").Split(string(manual), -1) {
		heading, _, _ := strings.Cut(section, "\n")
		for _, match := range blocks.FindAllStringSubmatch(section, -1) {
			record := ingest.Record{Key: []byte(match[2]), Value: []byte(match[3]), Time: testkit.Stamp}
			examples = append(examples, example{name: heading, config: match[1], record: record, readings: match[4]})
		}
	}
	if want := strings.Count(string(manual), "```text"); len(examples) != want || want == 0 {
		t.Fatalf("found %d of the manual's %d examples", len(examples), want)
	}
	return examples
}

func TestTheManualsExamples(t *testing.T) {
	for _, e := range manualExamples(t) {
		t.Run(e.name, func(t *testing.T) {
			decoder := newDecoder(t, e.config, nil)
			for range 2 { // The second time, buffers are being used again.
				testkit.Expect(t, outcome(t, decoder, e.record), e.readings)
			}
		})
	}
}
