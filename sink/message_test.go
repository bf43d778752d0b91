package sink

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tidecast/forecast"
	"tidecast/forecast/detect"
)

func meterMessage() *forecast.Message {
	noon := time.Date(2026, 3, 10, 13, 0, 0, 0, time.FixedZone("", 3600))
	return &forecast.Message{
		Series: "meter-7", Time: noon, Value: 17, Model: "nggp-3fa9c1", Status: forecast.OK,
		ID:      forecast.ID{Source: "readings/3", Origin: forecast.Origin{Offset: 88120}},
		Anomaly: &forecast.Anomaly{P: 0.39, Score: 0.12, Expected: 17.4},
		Forecast: &forecast.Forecast{
			Start: noon.Add(time.Minute), Step: 60, Levels: []float64{0.1, 0.9}, Labels: []string{"0.1", "0.9"},
			Quantiles: []float64{16.8, -0.204, 18.1, 18}, Decimals: 2, Total: []float64{17.01, 36},
			Modes:     []forecast.StepModes{{Step: 2, Peaks: []forecast.Peak{{Value: 0, Weight: 0.14}, {Value: 17.5, Weight: 0.86}}}},
			Crossings: []detect.Crossing{{Kind: detect.WillFallBelow, Threshold: 5, Probability: 0.1512}},
		},
	}
}

func TestFormatsOfOneMessage(t *testing.T) {
	m := meterMessage()
	for want, got := range map[string][]byte{
		`{"series":"meter-7","time":"2026-03-10T12:00:00Z","value":17,"id":"readings/3/88120/0","model":"nggp-3fa9c1","status":"ok",` +
			`"anomaly":{"p":0.39,"score":0.12,"expected":17.4,"alert":false},` +
			`"forecast":{"start":"2026-03-10T12:01:00Z","step":60,"quantiles":{"0.1":[16.8,-0.2],"0.9":[18.1,18]},` +
			`"modes":{"2":[{"value":0,"weight":0.14},{"value":17.5,"weight":0.86}]},"total":{"0.1":17.01,"0.9":36},` +
			`"below":{"threshold":5,"probability":0.151}}}`: AppendMessage(nil, m),

		`series,time,step,q0.1,q0.9
meter-7,2026-03-10T12:01:00Z,1,16.8,18.1
meter-7,2026-03-10T12:02:00Z,2,-0.2,18
`: AppendCSV(AppendCSVHeader(nil, m.Forecast), m),

		`meter-7: 17 at 2026-03-10T12:00:00Z (expected 17.4, anomaly score 0.12)
                  time    0.1    0.9
  2026-03-10T12:01:00Z  16.80  18.10
  2026-03-10T12:02:00Z  -0.20  18.00
                 total  17.01  36.00
  at step 2: near 0.00 (14%) or 17.50 (86%)
  below 5 within the horizon: 15.1%

`: AppendTable(nil, m),
	} {
		if string(got) != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestAnyNameAndValueComeBackFromJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := meterMessage()
		m.Series, m.ID.Source, m.Value = rapid.String().Draw(t, "series"), rapid.String().Draw(t, "source"), rapid.Float64().Draw(t, "value")
		var got struct {
			Series, ID string
			Value      float64
		}
		line := AppendMessage(nil, m)
		if err := json.Unmarshal(line, &got); err != nil || got.Series != m.Series || got.ID != m.ID.String() || got.Value != m.Value || bytes.Contains(line, []byte("\n")) {
			t.Fatalf("%s: %v", line, err)
		}
	})
}

func TestNamesStayTextInASpreadsheet(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+a": "'+a", "-a": "'-a", "@SUM(A1)": "'@SUM(A1)", "  =1": "'  =1", "\ta": "'\ta", "\n=1": "'\n=1",
		`cpu{a="b",c=d}`: `cpu{a="b",c=d}`, "a;=1": "a;=1", "a-b": "a-b",
	} {
		m := meterMessage()
		m.Series = name
		text := AppendCSV(nil, m)
		if row, err := csv.NewReader(bytes.NewReader(text)).Read(); err != nil || row[0] != want {
			t.Errorf("%q became %q: %v", name, row, err)
		}
		if strings.Contains(name, ";") && text[0] != '"' {
			t.Errorf("%q is not quoted", name)
		}
	}
}

func TestNamesCannotCommandATerminal(t *testing.T) {
	m := meterMessage()
	m.Series = "a\x1b[2J\u202eb"
	if table := string(AppendTable(nil, m)); !strings.HasPrefix(table, `"a\x1b[2J\u202eb": 17`) {
		t.Error(table)
	}
}

func TestEncodingAllocatesNothing(t *testing.T) {
	m, buffer := meterMessage(), make([]byte, 0, 1024)
	if n := testing.AllocsPerRun(10, func() { AppendMessage(buffer, m) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
