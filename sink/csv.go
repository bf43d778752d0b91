package sink

import (
	"strconv"
	"strings"
	"time"

	"tidecast/forecast"
)

// AppendCSVHeader appends the header for forecasts with the same levels as f.
func AppendCSVHeader(b []byte, f *forecast.Forecast) []byte {
	b = append(b, "series,time,step"...)
	for _, label := range f.Labels {
		b = append(append(b, ",q"...), label...)
	}
	return append(b, '\n')
}

// AppendCSV appends a row for each step of a message's forecast. It is a [forecast.Encoder].
func AppendCSV(b []byte, m *forecast.Message) []byte {
	f := m.Forecast
	if f == nil {
		return b
	}
	name := csvText(m.Series)
	for k := range f.Horizon() {
		b = f.TimeAt(k).UTC().AppendFormat(append(append(b, name...), ','), time.RFC3339Nano)
		b = strconv.AppendInt(append(b, ','), int64(k+1), 10)
		for level := range f.Levels {
			b = appendRounded(append(b, ','), f.Decimals, f.Path(level)[k])
		}
		b = append(b, '\n')
	}
	return b
}

// csvText makes a cell that no spreadsheet runs as a formula. Unlike encoding/csv it also quotes
// semicolons and tabs, at which spreadsheets in some locales would begin a new cell.
func csvText(text string) string {
	if strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 || strings.IndexAny(text, "\t\r\n") == 0 {
		text = "'" + text
	}
	if strings.ContainsAny(text, ",;\"\t\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}
