package page

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"tidecast/forecast"
)

func exportDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"stream", "series"}, labels...), nil)
}

var (
	valueDesc    = exportDesc("tidecast_export_value", "The series' newest value.")
	timeDesc     = exportDesc("tidecast_export_timestamp_seconds", "The time of the series' newest value.")
	scoreDesc    = exportDesc("tidecast_export_anomaly_score", "The anomaly score of the series' newest value.")
	forecastDesc = exportDesc("tidecast_export_forecast", "A quantile of the series, some steps ahead.", "ahead", "level")
	omittedDesc  = prometheus.NewDesc("tidecast_export_omitted_series",
		"Series that match http.export but are left out by http.export_limit.", nil, nil)
)

// exporter shows Prometheus the series that http.export chooses. Over the limit it keeps the first
// by name, so that the set holds still from scrape to scrape.
type exporter struct {
	server *Server
	chosen *regexp.Regexp
	limit  int
}

func (e *exporter) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{valueDesc, timeDesc, scoreDesc, forecastDesc, omittedDesc} {
		out <- desc
	}
}

type exported struct {
	seriesJSON
	engine *forecast.Engine
}

func (e *exporter) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	first := ranking[exported]{limit: e.limit, compare: func(a, b exported) int { return byName(a.seriesJSON, b.seriesJSON) }}
	err := e.server.visit(ctx, "", func(stream string, partition int, engine *forecast.Engine) {
		for summary := range engine.All() {
			if summary.Points > 0 && e.chosen.MatchString(summary.Series) && utf8.ValidString(summary.Series) {
				first.offer(exported{summarise(stream, partition, &summary), engine})
			}
		}
	})
	if err != nil {
		out <- prometheus.NewInvalidMetric(omittedDesc, err)
		return
	}
	out <- prometheus.MustNewConstMetric(omittedDesc, prometheus.GaugeValue, float64(max(0, first.offered-e.limit)))
	for _, series := range slices.CompactFunc(first.best(), func(a, b exported) bool { return first.compare(a, b) == 0 }) {
		series.collect(out)
	}
}

func (e exported) collect(out chan<- prometheus.Metric) {
	view, ok := e.engine.Inspect(e.Series, 0)
	if !ok {
		return
	}
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{e.Stream, e.Series}, labels...)...)
	}
	gauge(valueDesc, view.Value)
	gauge(timeDesc, float64(view.Time.UnixMilli())/1e3)
	if view.Status == forecast.OK {
		gauge(scoreDesc, view.Score)
	}
	if len(view.Curves) == 0 {
		return
	}
	for _, ahead := range slices.Compact([]int{1, len(view.Curves)}) {
		for _, level := range []float64{0.1, 0.5, 0.9} {
			gauge(forecastDesc, bound(&view, view.Curves[ahead-1].Quantile(level)),
				strconv.Itoa(ahead), strconv.FormatFloat(level, 'g', -1, 64))
		}
	}
}
