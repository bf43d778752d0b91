package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"tidecast/forecast/backtest"
)

// Timeline draws a whole series with its alerts as dots and its labelled incidents as shading:
// blue for caught incidents and their alerts, orange for missed incidents and false alerts.
func Timeline(t *backtest.Timeline) *plot.Plot {
	p := Fan(t.Series, t.Outline())
	// An incident of one reading still needs some width.
	first, last, low, high, sliver := p.X.Min, p.X.Max, p.Y.Min, p.Y.Max, (p.X.Max-p.X.Min)/800
	shade := map[bool]color.NRGBA{true: blue, false: orange}
	for i := range t.Incidents {
		incident := &t.Incidents[i]
		from, to := max(Seconds(incident.Start)-sliver, first), min(Seconds(incident.End)+sliver, last)
		p.Add(&plotter.Polygon{
			XYs:   []plotter.XYs{{{X: from, Y: low}, {X: to, Y: low}, {X: to, Y: high}, {X: from, Y: high}}},
			Color: translucent(shade[t.Caught(incident)], 0.2),
		})
	}
	for _, alert := range t.Alerts {
		at := plotter.XYs{{X: Seconds(alert.Time), Y: alert.Value}}
		p.Add(dots(at, draw.GlyphStyle{Color: shade[!alert.False], Radius: 3.5, Shape: draw.CircleGlyph{}}))
	}
	return p
}
