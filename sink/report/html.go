package report

import (
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"

	"gonum.org/v1/plot"

	"tidecast/sink/chart"
)

//go:embed page.html
var page string

// Figure is a chart in the page.
type Figure struct {
	Plot *plot.Plot
	// Width and Height are in points.
	Width, Height float64
}

// Source is the figure as an image that needs no other file and can run no script.
func (f Figure) Source() (template.URL, error) {
	svg, err := chart.SVG(f.Plot, f.Width, f.Height)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg)), err //nolint:gosec // Base64 cannot leave the attribute.
}

// WriteHTML writes the report as a page with charts.
func (r *Report) WriteHTML(w io.Writer) error {
	content := struct {
		*Report
		Overview, Fans, Timelines []Figure
		AllDrawn                  bool
	}{Report: r, AllDrawn: len(r.result.Examples) == len(r.result.Series)}
	for _, p := range []*plot.Plot{chart.Calibration(r.result), chart.Loss(r.result), chart.Coverage(r.result)} {
		content.Overview = append(content.Overview, Figure{p, 260, 230})
	}
	for _, e := range r.result.Examples {
		content.Fans = append(content.Fans, Figure{chart.Fan(e.Series, e.Readings, e.Forecasts...), 800, 180})
	}
	if alerts := r.result.Alerts; alerts != nil {
		for _, t := range alerts.Timelines {
			content.Timelines = append(content.Timelines, Figure{chart.Timeline(t), 800, 180})
		}
	}
	layout, err := template.New("report").Parse(page)
	if err != nil {
		return err
	}
	return layout.Execute(w, content)
}
