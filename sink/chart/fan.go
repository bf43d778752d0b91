package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"tidecast/forecast"
	"tidecast/sink"
)

// Fan draws readings as a line, and over them each forecast's nested bands, median and modes.
func Fan(series string, readings []forecast.Point, forecasts ...*forecast.Forecast) *plot.Plot {
	p := newPlot(title(series))
	p.X.Tick.Marker = plot.TickerFunc(timeTicks)
	for _, f := range forecasts {
		addBands(p, f)
	}
	addReadings(p, readings)
	for _, f := range forecasts {
		addModes(p, f)
	}
	margin := 0.06 * (p.Y.Max - p.Y.Min)
	p.Y.Min, p.Y.Max = p.Y.Min-margin, p.Y.Max+margin
	return p
}

func title(series string) string {
	const longest = 100
	text := []rune(sink.Printable(series))
	if len(text) > longest {
		return string(text[:longest-1]) + "…"
	}
	return strings.TrimSpace(string(text))
}

// addReadings breaks the line at gaps, and dots the readings that stand alone.
func addReadings(p *plot.Plot, readings []forecast.Point) {
	var run, lone plotter.XYs
	for i, reading := range readings {
		if !math.IsNaN(reading.Value) {
			run = append(run, plotter.XY{X: Seconds(reading.Time), Y: reading.Value})
			if i+1 < len(readings) {
				continue
			}
		}
		if len(run) > 1 {
			p.Add(line(run, ink, 1))
		} else {
			lone = append(lone, run...)
		}
		run = nil
	}
	p.Add(dots(lone, draw.GlyphStyle{Color: ink, Radius: 1.2, Shape: draw.CircleGlyph{}}))
}

func dots(points plotter.XYs, style draw.GlyphStyle) *plotter.Scatter {
	return &plotter.Scatter{XYs: points, GlyphStyle: style}
}

// addBands shades between each level and its opposite number, so that the middle is darkest.
func addBands(p *plot.Plot, f *forecast.Forecast) {
	bands := len(f.Levels) / 2
	for level := range bands {
		upper := path(f, len(f.Levels)-1-level)
		slices.Reverse(upper)
		opacity := max(1-math.Pow(0.55, 1/float64(max(bands, 2))), 0.01)
		p.Add(&plotter.Polygon{XYs: []plotter.XYs{append(path(f, level), upper...)}, Color: translucent(blue, opacity)})
	}
	if median := slices.Index(f.Levels, 0.5); median >= 0 {
		p.Add(line(path(f, median), blue, 1.4))
	} else if len(f.Levels)%2 == 1 {
		p.Add(line(path(f, bands), blue, 0.7))
	}
}

func path(f *forecast.Forecast, level int) (points plotter.XYs) {
	for k, value := range f.Path(level) {
		points = append(points, plotter.XY{X: Seconds(f.TimeAt(k)), Y: value})
	}
	if len(points) == 1 { // One step alone would have no width.
		return plotter.XYs{{X: points[0].X - f.Step/2, Y: points[0].Y}, {X: points[0].X + f.Step/2, Y: points[0].Y}}
	}
	return points
}

// addModes dots each peak, with an area that follows its weight.
func addModes(p *plot.Plot, f *forecast.Forecast) {
	for _, step := range f.Modes {
		for _, peak := range step.Peaks {
			style := draw.GlyphStyle{Color: orange, Radius: vg.Length(1 + 2.5*math.Sqrt(peak.Weight)), Shape: draw.CircleGlyph{}}
			p.Add(dots(plotter.XYs{{X: Seconds(f.TimeAt(step.Step - 1)), Y: peak.Value}}, style))
		}
	}
}

// density draws the distribution of a step on its side, over the same values as the fan beside it.
// It shows the probability in equal bins, in which a value that repeats is a peak and not a needle.
func density(view *forecast.View, step forecast.StepModes, low, high float64) *plot.Plot {
	const bins = 120
	p, curve := newPlot(fmt.Sprintf("step %d", step.Step)), &view.Curves[step.Step-1]
	below := func(value float64) float64 {
		switch {
		case value < view.Floor:
			return 0
		case value >= view.Ceiling:
			return 1
		}
		return curve.CDF(value)
	}
	outline, width, tallest := plotter.XYs{{Y: low}}, (high-low)/bins, 0.0
	for bin := range bins {
		middle := low + (float64(bin)+0.5)*width
		share := below(middle+width/2) - below(middle-width/2)
		outline, tallest = append(outline, plotter.XY{X: share, Y: middle}), max(tallest, share)
	}
	outline = append(outline, plotter.XY{Y: high})
	p.Add(&plotter.Polygon{XYs: []plotter.XYs{outline}, Color: translucent(blue, 0.3)}, line(outline, blue, 0.8))

	labels := &plotter.Labels{Offset: vg.Point{X: 4}}
	style := p.Legend.TextStyle
	style.Color, style.YAlign = orange, draw.YCenter
	for _, peak := range step.Peaks {
		labels.XYs = append(labels.XYs, plotter.XY{X: tallest, Y: peak.Value})
		labels.Labels = append(labels.Labels, fmt.Sprintf("%.0f%%", 100*peak.Weight))
		labels.TextStyle = append(labels.TextStyle, style)
	}
	p.Add(labels)
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, 1.5*tallest, low, high
	p.HideAxes()
	return p
}
