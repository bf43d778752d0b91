package deploy

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"tidecast/daemon/demo"
	"tidecast/ingest/consume"
	"tidecast/sink/produce"
)

// opening is 10:30 on a Tuesday in New York.
var opening = time.Date(2026, 3, 10, 14, 30, 0, 0, time.UTC)

type message struct {
	Series   string
	Value    float64
	Forecast *struct {
		Step      float64
		Times     []time.Time
		Quantiles map[string][]float64
		Total     map[string]float64
	}
}

// A recipe's first record is the one in the manual.
var recipes = map[string]struct {
	key     []byte
	records int
	record  func(i int) string

	series   []string
	messages int // of each series, at least
	step     float64
	holds    func(last *message) bool
}{
	"Power meters": {
		key: []byte("m-7"), records: 200,
		record: func(i int) string {
			return fmt.Sprintf(`{"meter":"m-7","read_at":%q,"kwh":%.1f}`,
				opening.Add(time.Duration(i)*15*time.Minute).Format(time.RFC3339), 0.4+0.1*float64(i%3))
		},
		series: []string{"m-7"}, messages: 200, step: 900,
		holds: func(m *message) bool {
			return len(m.Forecast.Quantiles["0.5"]) == 96 && slices.Min(m.Forecast.Quantiles["0.1"]) >= 0 &&
				m.Forecast.Total["0.1"] < 1.2*48 && m.Forecast.Total["0.9"] > 0.8*48
		},
	},
	"EEG": {
		key: []byte("cap1"), records: 100,
		record: func(i int) string {
			first, second := 0.008*float64(i), 0.008*float64(i)+0.004
			a, b := 2*math.Pi*10*first, 2*math.Pi*10*second
			return fmt.Sprintf(`{"stream":"cap1","channels":["C3","C4"],"epoch_offset":%d,"timestamps":[%.3f,%.3f],"samples":[[%.1f,%.1f],[%.1f,%.1f]]}`,
				opening.Unix(), first, second, 20*math.Sin(a), 20*math.Cos(a), 20*math.Sin(b), 20*math.Cos(b))
		},
		series: []string{"cap1/C3", "cap1/C4"}, messages: 200, step: 0.004,
		holds: func(m *message) bool { return len(m.Forecast.Quantiles["0.5"]) == 25 },
	},
	"Stock ticks": {
		records: 3 * 320, // until ten minutes before the close
		record: func(i int) string {
			return fmt.Sprintf(`[{"ev":"T","sym":"QQA","p":%.2f,"t":%d},{"ev":"Q","sym":"QQB","bp":9.39,"ap":9.41,"t":%[2]d}]`,
				87+math.Sin(float64(i*i)), opening.Add(time.Duration(i)*20*time.Second).UnixMilli())
		},
		series: []string{"QQA"}, messages: 315, step: 60,
		holds: func(m *message) bool { return len(m.Forecast.Times) == 30 && m.Forecast.Times[29].Day() == 11 },
	},
	"Prometheus metrics": {
		records: 200,
		record: func(i int) string {
			return fmt.Sprintf(`{"labels":{"__name__":"http_requests_total","job":"shop"},"name":"http_requests_total","timestamp":%q,"value":"%d"}`,
				opening.Add(time.Duration(i)*15*time.Second).Format(time.RFC3339), 60*i)
		},
		series: []string{"http_requests_total{job=shop}"}, messages: 195, step: 15,
		holds: func(m *message) bool { return m.Value == 4 && math.Abs(m.Forecast.Quantiles["0.5"][0]-4) < 0.1 },
	},
}

func codeBlock(section, language string) string {
	_, rest, _ := strings.Cut(section, "```"+language+"\n")
	block, _, _ := strings.Cut(rest, "\n```")
	return block
}

func TestRecipes(t *testing.T) {
	sections := strings.Split(read(t, "../docs/recipes.md"), "\n## ")[1:]
	if len(sections) != len(recipes) {
		t.Fatalf("the manual has %d recipes, and the test %d", len(sections), len(recipes))
	}
	for _, section := range sections {
		title, _, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			recipe, ok := recipes[title]
			if !ok || recipe.record(0) != codeBlock(section, "json") {
				t.Fatal("the test does not feed the manual's record")
			}
			records := make([]produce.Record, recipe.records)
			for i := range records {
				records[i] = produce.Record{Key: recipe.key, Value: []byte(recipe.record(i))}
			}
			d := launch(t, writeTemporary(t, "config.toml", codeBlock(section, "toml")), records)

			output := d.await(t, recipe.series, recipe.messages)
			if got := slices.Sorted(maps.Keys(output)); !slices.Equal(got, recipe.series) {
				t.Errorf("got the series %q, want %q", got, recipe.series)
			}
			for name, messages := range output {
				forecasts := slices.DeleteFunc(messages, func(m message) bool { return m.Forecast == nil })
				last := &forecasts[len(forecasts)-1]
				if !strings.Contains(section, "`"+name+"`") || last.Forecast.Step != recipe.step || !recipe.holds(last) {
					t.Errorf("%s ends at %v with %+v", name, last.Value, last.Forecast)
				}
			}
		})
	}
}

// await reads the output topic until each of the series has so many messages.
func (d *deployment) await(t *testing.T, series []string, count int) map[string][]message {
	output := map[string][]message{}
	var offsets [demo.Partitions]int64
	eventually(t, func() string {
		for partition, offset := range offsets {
			page := must(d.kafka.Fetch(t.Context(), consume.Request{Topic: d.config.Output.Topic, Partition: partition, Offset: offset}))(t)
			for _, record := range page.Records {
				var m message
				if err := json.Unmarshal(record.Value, &m); err != nil {
					t.Fatal(err)
				}
				output[m.Series] = append(output[m.Series], m)
			}
			offsets[partition] = page.Next
		}
		for _, name := range series {
			if len(output[name]) < count {
				return fmt.Sprintf("%s has %d messages, of %d series", name, len(output[name]), len(output))
			}
		}
		return ""
	})
	return output
}
