package page

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"tidecast/forecast/detect"
	"tidecast/window"
)

func TestListSearchesAndPutsTheStrangestFirst(t *testing.T) {
	in := serve(t, Config{})
	in.feed("meters", slices.Concat(noise("North/a", 0, 501), spiking("north/b"), noise("south/c", 498, 1))...)
	in.feed("pumps", noise("north/d", 0, 1)...)
	for query, want := range map[string]struct {
		matched int
		names   string
	}{
		"":                {4, "north/b North/a north/d south/c"},
		"q=NORTH&limit=2": {3, "north/b North/a"},
		"q=/a+nor":        {1, "North/a"},
		"stream=pumps":    {1, "north/d"},
		"q=.*":            {0, ""},
	} {
		list := get[listJSON](in, "series?"+query, http.StatusOK)
		var names []string
		for _, series := range list.Series {
			names = append(names, series.Series)
		}
		if got := strings.Join(names, " "); got != want.names || list.Matched != want.matched {
			t.Errorf("%q: got %q of %d, want %v", query, got, list.Matched, want)
		}
	}
}

func TestRankingEqualsSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOfN(rapid.IntRange(0, 50), 0, 200).Draw(t, "items")
		first := ranking[int]{limit: rapid.IntRange(1, 12).Draw(t, "limit"), compare: cmp.Compare[int]}
		for _, item := range items {
			first.offer(item)
		}
		want := slices.Sorted(slices.Values(items))[:min(first.limit, len(items))]
		if got := first.best(); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestForecastIsThePublishedOne(t *testing.T) {
	in := serve(t, Config{})
	published := in.feed("meters", slices.Concat(noise("a", 0, 200), noise("a", 202, 5))...).Forecast
	got := get[detailJSON](in, "forecast?series=a&history=8&density=true", http.StatusOK)

	var gaps []bool
	for _, point := range got.History {
		gaps = append(gaps, point.Value == nil)
	}
	if want := []bool{false, true, true, false, false, false, false, false}; !slices.Equal(gaps, want) {
		t.Errorf("gaps are %v, want %v", gaps, want)
	}
	if len(got.Forecast) != published.Horizon() {
		t.Fatalf("got %d steps", len(got.Forecast))
	}
	for k, step := range got.Forecast {
		want := []float64{published.Path(0)[k], published.Path(4)[k], published.Path(8)[k]}
		if band := []float64{step.P10, step.P50, step.P90}; floats.Distance(band, want, 1) > (want[2]-want[0])/20 || !step.Time.Equal(published.TimeAt(k)) {
			t.Errorf("step %d is %v at %v, but %v at %v was published", k, band, step.Time, want, published.TimeAt(k))
		}
		if mass := floats.Sum(step.Density); mass < 0.95 || mass > 1.001 {
			t.Errorf("step %d: the density holds %v", k, mass)
		}
	}
}

func TestAFloorPilesUpTheDensity(t *testing.T) {
	in := serve(t, Config{})
	in.settings.Floor = new(0.0)
	readings := noise("solar", 0, 300)
	for i := range readings {
		readings[i].Value = max(0, readings[i].Value-100.5)
	}
	in.feed("meters", readings...)
	got := get[detailJSON](in, "forecast?series=solar&density=1", http.StatusOK)
	step := got.Forecast[0]
	floor := int(-got.Grid.Low / (got.Grid.High - got.Grid.Low) * densityBins)
	if step.P025 < 0 || floats.Sum(step.Density[:floor-1]) != 0 || floats.Sum(step.Density) < 0.95 {
		t.Errorf("got %+v on %+v", step, got.Grid)
	}
}

func TestAnySeriesCanBeShown(t *testing.T) {
	in := serve(t, Config{})
	for name, value := range map[string]func(i int) float64{
		"zero":    func(int) float64 { return 0 },
		"offset":  func(i int) float64 { return 1e12 + float64(i%7) },
		"tiny":    func(i int) float64 { return 1e-300 * float64(i%7) },
		"huge":    func(i int) float64 { return math.MaxFloat64 * float64(i%3-1) },
		"missing": func(int) float64 { return math.NaN() },
	} {
		for i := range 40 {
			in.feed("odd", at(name, i, value(i)))
			in.text("/api/v1/forecast?density=true&series="+name, http.StatusOK)
		}
	}
	in.text("/api/v1/series", http.StatusOK)
	in.text("/api/v1/incidents", http.StatusOK)
}

func TestBadQueriesNameTheCause(t *testing.T) {
	in := serve(t, Config{})
	in.feed("one", at("a", 0, 1))
	in.feed("two", at("a", 0, 2))
	for path, want := range map[string]string{
		"series?limit=0":                  "limit is \"0\"",
		"series?q=%zz":                    "percent-encode",
		"incidents?limit=10001":           "1 to 10000",
		"forecast":                        "series is missing",
		"forecast?series=a&history=all":   "history is \"all\"",
		"forecast?series=a&density=maybe": "true or false",
		"forecast?series=a":               "choose one with stream=",
	} {
		if got := get[failure](in, path, http.StatusBadRequest); !strings.Contains(got.Message, want) {
			t.Errorf("%s: got %q, want %q", path, got.Message, want)
		}
	}
	if got := get[detailJSON](in, "forecast?series=a&stream=two", http.StatusOK); got.Value != 2 {
		t.Errorf("got %+v", got)
	}
}

type incidentLists struct {
	Open, Closed, Incidents []struct{ Stream, Series, Incident, End string }
}

func TestAnIncidentIsOpenAndThenPast(t *testing.T) {
	in := serve(t, Config{})
	in.feed("meters", spiking("a")...)
	during := get[incidentLists](in, "incidents", http.StatusOK)
	if len(during.Open) != 1 || during.Open[0].Stream != "meters" || during.Open[0].Series != "a" {
		t.Fatalf("got %+v, want one open incident", during)
	}
	in.feed("meters", noise("a", 501, 300)...)
	after := get[incidentLists](in, "incidents", http.StatusOK)
	if len(after.Open) != 0 || len(after.Closed) == 0 || after.Closed[0].Incident != during.Open[0].Incident {
		t.Fatalf("got %+v, want it closed", after)
	}
	if past := get[incidentLists](in, "forecast?series=a", http.StatusOK).Incidents; !slices.Equal(past, after.Closed) {
		t.Errorf("the series has %+v, want %+v", past, after.Closed)
	}
}

func TestJournalIsBoundedAndFollowsSilentPartitions(t *testing.T) {
	in := serve(t, Config{})
	for i := range remembered + 5 {
		in.Record("meters", []detect.Event{{Series: fmt.Sprint(i), State: detect.Closed, Kind: detect.Spike, Start: at("", i, 0).Time}})
	}
	closed := get[incidentLists](in, "incidents?limit=10000", http.StatusOK).Closed
	if oldest := closed[len(closed)-1].Series; len(in.journal.closed) != remembered || oldest != "5" {
		t.Errorf("%d are kept, back to %s", len(in.journal.closed), oldest)
	}
	silence := detect.Event{Series: "readings/0", Kind: detect.PartitionSilence, Start: start}
	for _, step := range []struct {
		state detect.State
		open  int
	}{{detect.Opened, 1}, {detect.Opened, 1}, {detect.Closed, 0}} {
		silence.State = step.state
		in.Record("meters", []detect.Event{silence})
		if open := get[incidentLists](in, "incidents", http.StatusOK).Open; len(open) != step.open {
			t.Errorf("after %s: got %+v", step.state, open)
		}
	}
	silence.State = detect.Opened
	in.Record("meters", []detect.Event{silence})
	in.ForgetSilence(silence.Series)
	if open := get[incidentLists](in, "incidents", http.StatusOK).Open; len(open) > 0 {
		t.Errorf("after its partition has left: got %+v", open)
	}
}

func TestExportIsOptInAndCapped(t *testing.T) {
	readings := slices.Concat(noise(`kw{site="a"}`, 0, 100), noise("kw2", 0, 100), noise("kw\xff", 0, 100), noise("a", 0, 100))
	plain, exporting := serve(t, Config{}), serve(t, Config{Export: []string{"kw*"}, ExportLimit: 2})
	plain.feed("meters", readings...)
	if text := plain.text("/metrics", http.StatusOK); strings.Contains(text, "series=") {
		t.Errorf("series are exported by default:\n%s", text)
	}
	exporting.feed("meters", append(readings, at("kw1", 0, 17), at("kwz", 0, 1))...)
	text := exporting.text("/metrics", http.StatusOK)
	for _, want := range []string{
		`tidecast_export_value{series="kw1",stream="meters"} 17`,
		`tidecast_export_anomaly_score{series="kw2",stream="meters"}`,
		`tidecast_export_forecast{ahead="24",level="0.9",series="kw2",stream="meters"}`,
		"tidecast_export_omitted_series 2",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%s is not in\n%s", want, text)
		}
	}
	if n := strings.Count(text, "tidecast_export_value{"); n != 2 {
		t.Errorf("%d series are exported", n)
	}
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Error(problems, err)
	}
}

func BenchmarkList(b *testing.B) {
	series := 100_000
	if testing.Short() {
		series /= 10
	}
	b.Run("usual", func(b *testing.B) { benchmarkList(b, series) })
	b.Run("tenfold", func(b *testing.B) { benchmarkList(b, 10*series) })
}

func benchmarkList(b *testing.B, series int) {
	in := serve(b, Config{})
	in.settings.MaxSeries = 0
	readings := make([]window.Reading, series)
	for i := range readings {
		readings[i] = at(fmt.Sprintf("kW{meter=%d,site=North}", i*7919%len(readings)), 0, 1)
	}
	in.feed("meters", readings...)
	for name, path := range map[string]string{
		"strangest": "series", "search": "series?q=north+77", "incidents": "incidents",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				in.text("/api/v1/"+path, http.StatusOK)
			}
			b.ReportMetric(float64(in.engines[0].Len()), "series")
		})
	}
}
