package main

import (
	"errors"
	"image/color"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

var (
	lineColour = color.NRGBA{R: 20, G: 90, B: 170, A: 255}
	bandColour = color.NRGBA{R: 20, G: 90, B: 170, A: 60}
	seenColour = color.NRGBA{R: 210, G: 70, B: 20, A: 255}
)

// panel is one plot of a figure: a line with an optional band, over the points that the model saw
// and those that it did not.
type panel struct {
	title, xLabel, yLabel        string
	line, low, high, seen, truth plotter.XYs
}

func xys[T float32 | float64](x, y []T) plotter.XYs {
	points := make(plotter.XYs, len(x))
	for i := range points {
		points[i] = plotter.XY{X: float64(x[i]), Y: float64(y[i])}
	}
	return points
}

func (p panel) plot() *plot.Plot {
	drawn := plot.New()
	drawn.Title.Text, drawn.X.Label.Text, drawn.Y.Label.Text = p.title, p.xLabel, p.yLabel
	if len(p.low) > 0 {
		outline := slices.Clone(p.high)
		slices.Reverse(outline)
		drawn.Add(&plotter.Polygon{XYs: []plotter.XYs{append(outline, p.low...)}, Color: bandColour})
	}
	drawn.Add(
		&plotter.Scatter{XYs: p.truth, GlyphStyle: draw.GlyphStyle{Color: color.Black, Radius: 0.8, Shape: draw.CircleGlyph{}}},
		&plotter.Line{XYs: p.line, LineStyle: draw.LineStyle{Color: lineColour, Width: 1}},
		&plotter.Scatter{XYs: p.seen, GlyphStyle: draw.GlyphStyle{Color: seenColour, Radius: 2, Shape: draw.CircleGlyph{}}})
	return drawn
}

// figure saves the panels, so many to a row, as a PNG.
func (s *study) figure(name string, columns int, panels ...panel) error {
	const width, height, gap = 4 * vg.Inch, 2.6 * vg.Inch, vg.Inch / 8
	tiles := draw.Tiles{Rows: (len(panels) + columns - 1) / columns, Cols: columns, PadX: gap, PadY: gap, PadTop: gap, PadBottom: gap, PadLeft: gap, PadRight: gap}
	image := vgimg.New(width*vg.Length(tiles.Cols), height*vg.Length(tiles.Rows))
	for i, p := range panels {
		p.plot().Draw(tiles.At(draw.New(image), i%columns, i/columns))
	}
	file, err := os.Create(filepath.Join(s.Out, name+".png"))
	if err != nil {
		return err
	}
	_, err = vgimg.PngCanvas{Canvas: image}.WriteTo(file)
	return errors.Join(err, file.Close())
}
