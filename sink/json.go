package sink

import (
	"encoding/json"
	"strconv"
	"time"

	"tidecast/forecast"
	"tidecast/forecast/detect"
)

// Decimals of the numbers that lie between 0 and 1.
const (
	scoreDecimals       = 6
	probabilityDecimals = 3
)

// AppendMessage appends a message as one line of JSON, without a line break. It is a
// [forecast.Encoder], and docs/messages.md describes what it writes.
func AppendMessage(b []byte, m *forecast.Message) []byte {
	b = appendString(append(b, `{"series":`...), m.Series)
	b = appendTime(append(b, `,"time":`...), m.Time)
	b = appendExact(append(b, `,"value":`...), m.Value)
	b = appendString(append(b, `,"id":`...), m.ID.Source)
	b = m.ID.AppendNumbers(b[:len(b)-1])
	b = appendString(append(b, `","model":`...), m.Model)
	b = appendString(append(b, `,"status":`...), string(m.Status))
	if m.Anomaly != nil {
		b = appendAnomaly(append(b, `,"anomaly":`...), m.Anomaly)
	}
	if m.Forecast != nil {
		b = appendForecast(append(b, `,"forecast":`...), m.Forecast)
	}
	return append(b, '}')
}

func appendAnomaly(b []byte, a *forecast.Anomaly) []byte {
	b = strconv.AppendFloat(append(b, `{"p":`...), a.P, 'g', 4, 64)
	b = appendRounded(append(b, `,"score":`...), scoreDecimals, a.Score)
	b = appendExact(append(b, `,"expected":`...), a.Expected)
	b = strconv.AppendBool(append(b, `,"alert":`...), a.Alert)
	if a.Alert {
		b = appendString(append(b, `,"kind":`...), a.Kind.String())
	}
	return append(b, '}')
}

func appendForecast(b []byte, f *forecast.Forecast) []byte {
	b = appendTime(append(b, `{"start":`...), f.Start)
	b = appendExact(append(b, `,"step":`...), f.Step)
	if len(f.Times) > 0 {
		b = append(b, `,"times":[`...)
		for _, t := range f.Times {
			b = append(appendTime(b, t), ',')
		}
		b = closeWith(b, ']')
	}
	b = append(b, `,"quantiles":{`...)
	for i, label := range f.Labels {
		b = append(appendKey(b, label), '[')
		b = append(appendRounded(b, f.Decimals, f.Path(i)...), "],"...)
	}
	b = closeWith(b, '}')
	if len(f.Modes) > 0 {
		b = appendModes(append(b, `,"modes":`...), f)
	}
	if len(f.Total) > 0 {
		b = append(b, `,"total":{`...)
		for i, label := range f.Labels {
			b = append(appendRounded(appendKey(b, label), f.Decimals, f.Total[i]), ',')
		}
		b = closeWith(b, '}')
	}
	for _, crossing := range f.Crossings {
		b = appendCrossing(b, crossing)
	}
	return append(b, '}')
}

func appendModes(b []byte, f *forecast.Forecast) []byte {
	b = append(b, '{')
	for _, step := range f.Modes {
		b = append(strconv.AppendInt(append(b, '"'), int64(step.Step), 10), `":[`...)
		for _, mode := range step.Peaks {
			b = appendRounded(append(b, `{"value":`...), f.Decimals, mode.Value)
			b = append(appendRounded(append(b, `,"weight":`...), probabilityDecimals, mode.Weight), "},"...)
		}
		b = append(closeWith(b, ']'), ',')
	}
	return closeWith(b, '}')
}

func appendCrossing(b []byte, c detect.Crossing) []byte {
	if c.Kind == detect.WillExceed {
		b = append(b, `,"above":`...)
	} else {
		b = append(b, `,"below":`...)
	}
	b = appendExact(append(b, `{"threshold":`...), c.Threshold)
	return append(appendRounded(append(b, `,"probability":`...), probabilityDecimals, c.Probability), '}')
}

// closeWith ends an array or an object whose members were each followed by a comma.
func closeWith(b []byte, bracket byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, bracket)
}

// appendKey is for keys that need no escaping.
func appendKey(b []byte, key string) []byte {
	return append(append(append(b, '"'), key...), `":`...)
}

func appendTime(b []byte, t time.Time) []byte {
	return append(t.UTC().AppendFormat(append(b, '"'), time.RFC3339Nano), '"')
}

func appendString(b []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(s) // A string cannot fail.
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}
