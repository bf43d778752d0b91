package datafile_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	"tidecast/ingest"
	"tidecast/ingest/datafile"
	"tidecast/ingest/internal/testkit"
	"tidecast/window"
)

const now = " 2026-05-04T08:00:00Z "

func readAll(source io.Reader, options datafile.Options) ([]window.Reading, error) {
	file, err := datafile.New(source, "f", options)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.ReadAll()
}

// readText gives a file's readings and then its warnings, or its error.
func readText(text string, options datafile.Options) string {
	warnings := ""
	options.Warn = func(message string) { warnings += "\n" + message }
	readings, err := readAll(iotest.HalfReader(strings.NewReader(text)), options)
	if err != nil {
		return err.Error()
	}
	return testkit.Lines(readings) + warnings
}

func gzipped(text string) string {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return buffer.String()
}

func inUTF16(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestEveryWayToSaveAFileGivesTheSameReadings(t *testing.T) {
	const (
		header = "series,time,value\n"
		first  = "m1,2026-03-10T12:00:00Z,-1.5\n"
		second = "m1,2026-03-14T00:00:00Z,1200.25\n"
		plain  = header + first + second
		object = `{"series":"m1","time":"2026-03-10T12:00:00Z","value":-1.5}`
		other  = `{"value":"1200.25","time":1773446400,"series":"m1"}`
	)
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }
	dates := func(first, second string) string {
		return swap("2026-03-10T12:00:00Z", first, "2026-03-14T00:00:00Z", second)
	}
	for name, text := range map[string]string{
		"plain":             plain,
		"gzip":              gzipped(plain),
		"byte-order mark":   "\ufeff" + plain,
		"UTF-16":            inUTF16(swap(",", "\t")),
		"CRLF":              swap("\n", "\r\n"),
		"CR":                swap("\n", "\r"),
		"no last line end":  strings.TrimSpace(plain),
		"semicolons":        swap(",", ";"),
		"bars":              swap(",", " | "),
		"spaces":            swap(",", "   "),
		"quotes":            `"` + strings.TrimSuffix(swap(",", `", "`, "\n", "\"\n\""), `"`),
		"letter case":       "Series, TIME ,Value\n" + first + second,
		"column order":      "value,time,series\n-1.5,2026-03-10T12:00:00Z,m1\n1200.25,2026-03-14,m1\n",
		"other names":       "meter,Zeit,value\n" + first + second,
		"empty rows":        "\n" + header + "  \n" + first + ",,\n" + second + "\n\n",
		"empty columns":     swap("\n", ",,\n"),
		"title":             "Readings, March\n\n" + plain,
		"export details":    "Exported,2026-03-15,\nRows,2,\nSite,Hall,West\n" + plain,
		"groups and units":  "Where,When,\n" + header + "name,UTC,kW\n" + first + second,
		"comments":          "```csv\n# a, b\n# " + plain + "# the end, at last\n```\n",
		"separator hint":    "sep=;\n" + swap(",", ";"),
		"joined files":      header + first + header + second,
		"newest first":      header + second + first,
		"row numbers":       "," + header + "0," + first + "1," + second,
		"missing values":    header + "m1,2026-03-09,\n" + first + "m1,2026-03-11,NaN\nm1,2026-03-12,#N/A\nm1,2026-03-13,?\n" + second,
		"decimal comma":     swap(",", ";", "1200.25", "1.200,25", ".", ","),
		"accountant's":      swap("-1.5", "($1.50)", "1200.25", `"$1,200.25"`),
		"typographer's":     swap(",", "\t", "-1.5", "−1,5", "1200.25", "1\u202f200,25"),
		"day first":         dates("10/03/2026 12:00", "14/3/2026"),
		"month first":       dates("3/10/2026 12:00:00 PM", "3/14/2026 12:00:00 AM"),
		"epochs":            dates("1773144000000", "1773446400000"),
		"spreadsheet dates": strings.Replace(dates("46091.5", "46095"), "time", "date", 1),
		"compact dates":     dates("202603101200", "202603140000"),
		"date and time":     "series,Date,Time,value\nm1,10.03.2026,12.00.00,-1.5\nm1,14.03.2026,00.00.00,1200.25\n",
		"date and hour":     "series,date,hour,value\nm1,2026-03-10,12,-1.5\nm1,2026-03-13,24,1200.25\n",
		"calendar columns":  "series,year,month,day,hour,value\nm1,2026,3,10,12,-1.5\nm1,2026,3,14,0,1200.25\n",
		"wide":              "time,m1\n" + strings.ReplaceAll(first+second, "m1,", ""),
		"JSON Lines":        "// readings\n" + object + "\r\n\r\n" + other,
		"JSON array":        "[\n" + object + ",\n" + other + "\n]\n",
		"JSON arrays":       "[" + object + "]\n[]\n[" + other + "]",
		"JSON indented":     strings.NewReplacer("{", "{\n ", ",", ",\n ").Replace(object + "\n" + other),
		"JSON other names":  strings.NewReplacer("series", "Host", "time", "Timestamp", "value", "Value").Replace(object + "\n" + other),
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Expect(t, readText(text, datafile.Options{}), "m1 2026-03-10T12:00:00Z -1.5\nm1 2026-03-14T00:00:00Z 1200.25")
		})
	}
}

func TestFileLayouts(t *testing.T) {
	const day1, day2, start = " 2026-01-01T00:00:00Z ", " 2026-01-02T00:00:00Z ", " 2020-01-01T00:00:00Z "
	for _, c := range []struct {
		name, config string
		step         time.Duration
		text, want   string
	}{
		{"wide with gaps", "", 0, "date,a,b\n2026-01-01,1,\n2026-01-02,,2\n", "a" + day1 + "1\nb" + day2 + "2"},
		{"text joins the name", "", 0, ",site,date,kWh\n1,Hall,2026-01-01,1\n2,Hall,2026-01-02,2\n", "Hall/kWh" + day1 + "1\nHall/kWh" + day2 + "2"},
		{"numeric ids join the name", "", 0, "meter_id,date,kw\n7,2026-01-01,1\n8,2026-01-01,2\n", "7/kw" + day1 + "1\n8/kw" + day1 + "2"},
		{"numbers that part the rows", "", 0, "date,zone,kw\n2026-01-01,1,5\n2026-01-01,2,6\n2026-01-02,1,7\n2026-01-02,2,8\n", "1/kw" + day1 + "5\n…2/kw" + day2 + "8"},
		{"text that parts a long file's rows", "", 0, "series,time,value,unit\nm,2026-01-01,5,A\nm,2026-01-01,6,V\nm,2026-01-02,7,A\nm,2026-01-02,8,V\n", "m/A" + day1 + "5\n…m/V" + day2 + "8"},
		{"a meter's number", "", 0, "Meter No,date,kw\n7,2026-01-01,1\n7,2026-01-02,2\n", "7/kw" + day1 + "1\n7/kw" + day2 + "2"},
		{"sizes of tied trades", "", 0, "date,size\n" + strings.Repeat("2026-01-01,100\n2026-01-01,200\n", 3), "size" + day1 + "100\n…size" + day1 + "200"},
		{"names like months", "", 0, "date,who,a\n2026-01-01,M01,1\n2026-01-02,M01,2\n", "M01/a" + day1 + "1\n…"},
		{"weekdays are no names", "", 0, "date,day,a\n2026-01-01,Thu,1\n2026-01-08,Thu,2\n", "a" + day1 + "1\n…columns not used…"},
		{"three decimals between tabs", "", 0, "date\ta\n2026-01-01\t1.250\n", "a" + day1 + "1.25"},
		{"blocks longer than the sample", "", 0, "zone,date,kw\n" + strings.Repeat("1,2026-01-01,5\n", 1100) + "2,2026-01-01,6\n", "1/kw" + day1 + "5\n…2/kw" + day1 + "6"},
		{"a date with its midnight", "", 0, "Date,Time,a\n2026-01-01 00:00:00,05:30,1\n", "a 2026-01-01T05:30:00Z 1"},
		{"PM in a column", "", 0, "Date,Time,Half,a\n2026-01-01,05:30,PM,1\n", "a 2026-01-01T17:30:00Z 1"},
		{"short years first", "time_format='%y/%m/%d'", 0, "date,a\n26/01/01,1\n26/01/02,2\n", "a" + day1 + "1\na" + day2 + "2"},
		{"numeric series", "", 0, "series,time,value\n7,1767225600,1\n", "7" + day1 + "1"},
		{"numeric headers", "", 0, "ts,101,102\n1767225600,1,2\n", "101" + day1 + "1\n102" + day1 + "2"},
		{"addresses join the name", "", 0, "peer,date,ms\n10.0.0.1,2026-01-01,1\n10.0.0.2,2026-01-01,2\n", "10.0.0.1/ms" + day1 + "1\n10.0.0.2/ms" + day1 + "2"},
		{"expiries join the name", "", 0, "time,expiry,p\n2026-01-01,2026-06,1\n2026-01-01,2026-09,2\n2026-01-02,2026-06,3\n2026-01-02,2026-09,4\n", "2026-06/p" + day1 + "1\n…2026-09/p" + day2 + "4"},
		{"clocks that look like dates", "", 0, "Date;Time;a\n2026-01-01;00.00.00;1\n2026-01-01;12.05.10;2\n2026-01-01;12.06.10;3\n", "a" + day1 + "1\na 2026-01-01T12:05:10Z 2\n…"},
		{"a sample without a value", "", 0, "series,time,value\n" + strings.Repeat("a,2026-01-01,NaN\n", 3000) + "b,2026-01-01,1\n", "b" + day1 + "1"},
		{"text that never repeats", "", 0, "date,ref,p\n2026-01-01,x1,1\n2026-01-02,x2,2\n", "p" + day1 + "1\np" + day2 + "2\nf: columns not used: \"ref\"…"},
		{"long with more columns", "", 0, "series,time,value,label\nm,2026-01-01,1,0\n", "m" + day1 + "1\nf: columns not used: \"label\"…"},
		{"twin headers", "", 0, "date,a,a\n2026-01-01,1,2\n", "a" + day1 + "1\na (3)" + day1 + "2"},
		{"a duration is a value", "", 0, "date,response_time\n2026-01-01,12\n", "response_time" + day1 + "12"},
		{"no header", "", 0, "%Board\n%Rate = 250 Hz\n0, 1.5, 00:00:00.000, 1767225600000\n1, 2.5, 00:00:00.004, 1767225600004\n",
			"column1" + day1 + "0\ncolumn2" + day1 + "1.5\n…column2 2026-01-01T00:00:00.004Z 2.5"},
		{"years", "", 0, "Year,tsi\n1610,1\n", "tsi 1610-01-01T00:00:00Z 1"},
		{"elapsed time", "", 0, "Time (ms),uV\n4,1\n", "uV 1970-01-01T00:00:00.004Z 1"},
		{"quoted separators", "", 0, "series,time,value\n\"a,\"\"b\"\"\r\nc\",2026-01-01,1\n", "a,\"b\"\nc" + day1 + "1"},
		{"no times", "", time.Minute, "series,value\na,1\nb,2\na,3\n", "a" + start + "1\nb" + start + "2\na 2020-01-01T00:01:00Z 3"},
		{"title without a header", "", time.Hour, "title: run 1, rate: 128,,,\n1,2,3,4,5\n", "column1" + start + "1\n…"},
		{"one column", "", time.Hour, "load\n1,5\n2\n", "load" + start + "1.5\nload 2020-01-01T01:00:00Z 2"},
		{"columns by flag", "series='WHO'\ntime='3'\nvalue='b'\nwhere={a=1}", 0, "who,a,when,b\nm,1,2026-01-01,5\nm,2,2026-01-02,6\n", "m" + day1 + "5"},
		{"covariates", "covariates='t'\nahead={t=['t1','t2']}", 0, "date,kw,t,t1,t2\n2026-01-02,1,,3,4\n2026-01-01,2,5,,\n", "kw" + day1 + "2 5\nkw" + day2 + "1 NaN→[3 4]"},
		{"declared order", "time_format='month-first'", 0, "date,a\n01/02/2026,1\n", "a" + day2 + "1"},
		{"order cannot matter", "", 0, "date,a\n01/01/2026,1\n", "a" + day1 + "1"},
		{"order settled late", "", 0, "date,a\n" + strings.Repeat("01/02/2026,1\n", 3000) + "01/13/2026,2\n", "a" + day2 + "1\n…a 2026-01-13T00:00:00Z 2"},
		{"mark settled late", "", 0, "date;a\n" + strings.Repeat("2026-01-01;1.250\n", 3000) + "2026-01-02;2,5\n", "a" + day1 + "1250\n…a" + day2 + "2.5"},
		{"a mark for each column", "", 0, "date;a;b\n2026-01-01;2,5;1.360E+03\n", "a" + day1 + "2.5\nb" + day1 + "1360"},
		{"local clock", "timezone='America/New_York'", 0, "time,a\n2026-11-01 01:00,1\n2026-11-01 01:00,2\n", "a 2026-11-01T05:00:00Z 1\na 2026-11-01T06:00:00Z 2"},
		{"ties in a backward file", "", 0, "date,a\n2026-01-02,3\n2026-01-01,2\n2026-01-01,1\n", "a" + day1 + "1\na" + day1 + "2\na" + day2 + "3"},
		{"a topic's dump", "", 0, `{"name":"n_total","labels":{"__name__":"n_total"},"timestamp":"2026-01-01","value":"1"}`, "n_total" + day1 + "1 counter"},
		{"line protocol", "format='influx'", 0, "p x=1 1767225600\n", "p/x" + day1 + "1"},
		{"wide JSON", "", 0, `{"ts":1767225600,"a":1}` + "\n" + `{"ts":1767312000,"b":2}`, "a" + day1 + "1\nb" + day2 + "2"},
		{"two heading rows", "", 0, "Price,Close,High\nTicker,QQA,QQA\nDate,,\n2026-01-01,1,2\n", "Close QQA" + day1 + "1\nHigh QQA" + day1 + "2"},
		{"twins with units", "", 0, "date,P,P\nUTC,kW,kVA\n2026-01-01,1,2\n", "P kW" + day1 + "1\nP kVA" + day1 + "2"},
		{"epochs above dates", "", 0, "series,time,value\na,1767225600,1\nb,2026-01-01,2\nb,2026-01-02,3\n", "a" + day1 + "1\nb" + day1 + "2\nb" + day2 + "3"},
		{"clocks without a colon", "", 0, "Date,Time,a\n2026-01-01,0,1\n2026-01-01,15,2\n2026-01-01,930,3\n", "a" + day1 + "1\na 2026-01-01T00:15:00Z 2\na 2026-01-01T09:30:00Z 3"},
		{"hours in hundreds", "", 0, "Date,Hour,a\n2026-01-01,100,1\n2026-01-01,2400,2\n", "a 2026-01-01T01:00:00Z 1\na" + day2 + "2"},
		{"race times are values", "", 0, "Date,Time,a\n2026-01-01,930,1\n2026-01-02,915,2\n", "Time" + day1 + "930\n…"},
		{"year and quarter", "", 0, "Year,Quarter,a\n2026,1,1\n2026,2,2\n", "a" + day1 + "1\na 2026-04-01T00:00:00Z 2"},
		{"year and week", "", 0, "Year,Week,a\n2026,1,1\n2026,2,2\n", "a 2025-12-29T00:00:00Z 1\na 2026-01-05T00:00:00Z 2"},
		{"on and off", "", 0, "series,time,value\nm,2026-01-01,true\nm,2026-01-02,FALSE\n", "m" + day1 + "1\nm" + day2 + "0"},
		{"sorted by the wall clock", "timezone='Europe/London'", 0, "time,a\n2026-10-25 01:00,1\n2026-10-25 01:00,3\n2026-10-25 01:30,2\n2026-10-25 01:30,4\n",
			"a 2026-10-25T00:00:00Z 1\na 2026-10-25T00:30:00Z 2\na 2026-10-25T01:00:00Z 3\na 2026-10-25T01:30:00Z 4"},

		{"a bad first row", "", 0, "series,time,value\nm,soon,1\nm,2026-01-01,2\nm,2026-01-02,3\n", "m" + day1 + "2\n…left out, line 2: time \"soon\"…"},
		{"ditto marks", "value='a'", 0, "date,a,note\n2026-01-01,1,\"\n2026-01-02,2,\"\n2026-01-03,3,\n", "…f: lines 2 to 3 are read as one row…"},
		{"a short row", "", 0, "date,a,b\n2026-01-01,1,\n2026-01-02,2\n2026-01-03,3,4\n", "…f: line 3 has 2 cells under 3 columns…missing"},
		{"a run time like an epoch", "", 0, "date,a,cpu_time\n2026-01-01,1,1500000000\n", "a" + day1 + "1\nf: columns not used: \"cpu_time\"…"},
		{"bad cells and rows", "", 0, "date,a,b\n2026-01-01,about 1,2\n2026-01-02,3,4,5\n2026-01-02,6,7\nTotal,9,13\nMean,1,1\n",
			"b" + day1 + "2\na" + day2 + "6\nb" + day2 + "7\nf: left out, line 2: \"about 1\" in column \"a\" is not a number\nf: left out, line 3: 4 cells…\nf: left out 2 times, first at line 5: time \"Total\"…"},
		{"bad JSON line", "", 0, `{"series":"m","time":"2026-01-01","value":1}` + "\n{oops\n", "m" + day1 + "1\nf: left out, line 2: not valid JSON…"},
		{"a field beyond the sample", "", 0, strings.Repeat(`{"ts":1767225600,"a":1}`+"\n", 1001) + `{"ts":1767312000,"a":2,"b":3}`,
			"…a" + day2 + "2\nf: field \"b\" is not used…line 1002…"},
		{"mostly offline", "", 0, "date,a,b\n2026-01-01,1,offline\n2026-01-02,2,offline\n2026-01-03,3,0.5\n", "a" + day1 + "1\n…b 2026-01-03T00:00:00Z 0.5\nf: left out 2 times…"},
		{"misspelt field", "value=['a','B']\ncovariates='c'", 0, `{"ts":1767225600,"a":1,"b":2}`, "a" + day1 + "1 NaN\n" + `f: no record matches value "B", covariates "c"`},

		{"ambiguous dates", "", 0, "date,a\n01/01/2026,1\n02/01/2026,1\n", `f: line 3: in "02/01/2026"…--day-first or --month-first`},
		{"ambiguous short years", "", 0, "date,a\n26/01/01,1\n26/01/02,2\n", `f: column "date": in "26/01/01" the year may come first…`},
		{"ambiguous comma", "", 0, "date;a\n2026-01-01;1,250\n", `f: line 2: "1,250" may…--decimal…`},
		{"ambiguous point", "", 0, "date;a\n2026-01-01;1.250\n", `f: line 2: "1.250" may…--decimal…`},
		{"ambiguous point between tabs", "", 0, "date\ta\n2026-01-01\t980\n2026-01-02\t1.250\n", `f: line 3: "1.250" may…`},
		{"only field misspelt", "value='A'", 0, `{"ts":1767225600,"a":1}`, `f: no readings: no record matches value "A"`},
		{"ambiguous comma late", "", 0, "date;a\n" + strings.Repeat("2026-01-01;1\n", 3000) + "2026-01-01;1,250\n", `f: line 3002: "1,250" may…`},
		{"ambiguous numbers for times", "", 0, "time,a\n46091.5,1\n", "f: …--time-format spreadsheet…"},
		{"years or seconds", "", 0, "time,a\n1958.25,1\n", "f: …--time-format year…"},
		{"ambiguous dates in JSON", "", 0, `{"series":"m","time":"01/02/2026","value":1}`, "f: …(--day-first or --month-first)"},
		{"files joined with other columns", "", 0, "date,a,b\n2026-01-01,1,2\ndate,b,a\n2026-01-02,2,1\n2026-01-03,2,1\n", "f: line 3 has the header again…"},
		{"units in the cells", "", 0, "date,a\n2026-01-01,5 kW\n", `f: …holds numbers; line 2 is "2026-01-01 | 5 kW"`},
		{"no time and no step", "", 0, "a,b\n1,2\n", "f: …--time…--step"},
		{"unknown spelling", "", time.Hour, "time,a\nnoon,1\n", `f: no readings: line 2: time "noon"…--time-format…`},
		{"unknown column", "value='kw'", 0, "date,a\n2026-01-01,1\n", `f: no column "kw"; the columns are "date", "a"`},
		{"unquoted decimal commas", "", 0, "series,time,value\nm,2026-01-01,1,5\n", "f: no readings: line 2: 4 cells under 3 columns…"},
		{"open quote", "", 0, "series,time,value\nm,2026-01-01,1\n\"m,2026-01-02,1\nm,2026-01-03,1\n", "f: line 3: a quote is never closed"},
		{"empty", "", 0, "\n", "f: the file is empty"},
		{"header alone", "", 0, "series,time,value\n", "f: no readings…"},
		{"nothing but gaps", "", 0, "series,time,value\nm,2026-01-01,NaN\n", "f: no readings…"},
		{"spreadsheet", "", 0, "PK\x03\x04\x14", "f: not a text file…"},
		{"cut gzip", "", 0, gzipped("date,a\n" + strings.Repeat("2026-01-01,1\n", 9000))[:200], "f: …cut short…"},
		{"cut JSON array", "", 0, `[{"series":"m","time":1,"value":1},`, "f: the JSON ends too early…"},
		{"endless line", "", 0, strings.Repeat("1", ingest.MaxRecordBytes+1), "f: line 1 is longer than…"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := testkit.ParseSettings(t, c.config)
			testkit.Expect(t, readText(c.text, datafile.Options{Mapping: s.Mapping, Zone: s.Zone, Step: c.step}), c.want)
		})
	}
}

func TestNoFieldOfAVeryWideRecordIsLost(t *testing.T) {
	text := []byte(`{"time":1777881600`)
	for field := range 2000 {
		text = fmt.Appendf(text, `,"f%d":1`, field)
	}
	testkit.Expect(t, readText(string(text)+"}", datafile.Options{}), "f0"+now+"1\n…f1999"+now+"1")
}

func TestAJSONArrayMayBeOneLineOfAnyLength(t *testing.T) {
	record := `{"series":"m","time":1777881600,"value":1,"note":"` + strings.Repeat("x", 1<<20) + `"}`
	count := ingest.MaxRecordBytes>>20 + 1
	readings, err := readAll(strings.NewReader("["+strings.Repeat(record+",", count-1)+record+"]"), datafile.Options{})
	if err != nil || len(readings) != count {
		t.Errorf("%d of %d readings, %v", len(readings), count, err)
	}
}

func TestATopicsMappingLeavesAPlainFileAlone(t *testing.T) {
	options := datafile.Options{Mapping: testkit.ParseSettings(t, "format='telegraf'\nvalue='fields.x'").Mapping, IfPlain: &ingest.Mapping{}}
	for _, text := range []string{"series,time,value\nm,1777881600,1", `{"series":"m","time":1777881600,"value":1}`} {
		testkit.Expect(t, readText(text, options), "m"+now+"1")
	}
}

// The standard library writes the file, so it is the judge of quoting.
func TestEachSeriesComesInTimeOrder(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[a-z]([a-z,;"\t\n ]{0,4}[a-z"])?`), 1, 3).Draw(r, "names")
		var text bytes.Buffer
		writer := csv.NewWriter(&text)
		writer.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(r, "separator")
		rows, want := [][]string{{"series", "time", "value"}}, []window.Reading{}
		for i := range rapid.IntRange(1, 30).Draw(r, "rows") {
			at := testkit.Stamp.Add(time.Duration(rapid.IntRange(0, 999).Draw(r, "time"))*time.Second/2 + time.Duration(i))
			want = append(want, window.Reading{Series: rapid.SampledFrom(names).Draw(r, "series"), Time: at, Value: float64(i)})
			rows = append(rows, []string{want[i].Series, at.Format(time.RFC3339Nano), strconv.Itoa(i)})
		}
		if err := writer.WriteAll(rows); err != nil {
			r.Fatal(err)
		}
		if got := readText(text.String(), datafile.Options{AsArrived: true}); got != testkit.Lines(want) {
			r.Fatalf("as arrived:\n%s\nfrom:\n%s", got, &text)
		}
		got, err := readAll(&text, datafile.Options{})
		slices.SortStableFunc(got, func(a, b window.Reading) int { return cmp.Compare(a.Series, b.Series) })
		slices.SortFunc(want, func(a, b window.Reading) int { return cmp.Or(cmp.Compare(a.Series, b.Series), a.Time.Compare(b.Time)) })
		if err != nil || testkit.Lines(got) != testkit.Lines(want) {
			r.Fatalf("in order:\n%s\n%v", testkit.Lines(got), err)
		}
	})
}

func TestALargeOrderedFileStreamsInLittleMemory(t *testing.T) {
	const rows, columns = 30_000, 100 // 50 MB even when packed
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	source, sink := io.Pipe()
	go func() {
		for row := range rows {
			fmt.Fprintln(sink, strconv.Itoa(1_700_000_000+row)+strings.Repeat(",1", columns))
		}
		sink.Close()
	}()
	before := testkit.LiveHeap()
	file, err := datafile.New(source, "f", datafile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	count, batch := 0, make([]window.Reading, columns)
	for n, err := file.Read(batch); err == nil; n, err = file.Read(batch) {
		if last := batch[n-1]; last.Time.Unix() != int64(1_700_000_000+count/columns) || last.Value != 1 {
			t.Fatalf("reading %d is %+v", count, last)
		}
		if count += n; count == rows*columns/2 && testkit.LiveHeap()-before > 16<<20 {
			t.Errorf("the reader holds %d MB", (testkit.LiveHeap()-before)>>20)
		}
	}
	err = file.Close()
	if left, _ := os.ReadDir(temporary); err != nil || count != rows*columns || len(left) > 0 {
		t.Errorf("%d readings, %v, and files left behind: %v", count, err, left)
	}
}

func TestALivePipeIsReadAsItArrives(t *testing.T) {
	for _, start := range []string{`{"series":"m","time":1777881600,"value":1}` + "\n", "series,time,value\nm,2026-05-04T08:00:00Z,1\n"} {
		source, sink := io.Pipe()
		go io.WriteString(sink, start) //nolint:errcheck // The readings tell.
		giveUp := time.AfterFunc(time.Minute, func() { sink.CloseWithError(os.ErrDeadlineExceeded) })
		file, err := datafile.New(source, "f", datafile.Options{AsArrived: true})
		if err != nil {
			t.Fatal(err)
		}
		batch := make([]window.Reading, 10)
		n, _ := file.Read(batch)
		if testkit.Expect(t, testkit.Lines(batch[:n]), "m"+now+"1"); !giveUp.Stop() {
			t.Error("the reading came only when the pipe was closed")
		}
	}
}
