package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"tidecast/forecast/backtest"
)

// comparison gathers a line for each method of a backtest.
type comparison [3]plotter.XYs

func (c *comparison) add(x float64, ys ...backtest.Number) {
	for i, y := range ys {
		if y.Known() {
			c[i] = append(c[i], plotter.XY{X: x, Y: float64(y)})
		}
	}
}

func (c *comparison) draw(p *plot.Plot) {
	for i, method := range []struct {
		name   string
		color  color.Color
		width  vg.Length
		dashes []vg.Length
	}{{"model", blue, 1.8, nil}, {"naive", faint, 1.2, nil}, {"seasonal naive", orange, 1.2, []vg.Length{4, 2}}} {
		l := line(c[i], method.color, method.width)
		l.Dashes = method.dashes
		p.Add(l)
		if len(c[i]) < 12 {
			p.Add(dots(c[i], draw.GlyphStyle{Color: method.color, Radius: 1.8, Shape: draw.CircleGlyph{}}))
		}
		p.Legend.Add(method.name+" ", l)
	}
	p.Legend.YOffs = 4
}

// ideal is the dotted line that a perfect forecaster would follow.
func ideal(x0, y0, x1, y1 float64) *plotter.Line {
	l := line(plotter.XYs{{X: x0, Y: y0}, {X: x1, Y: y1}}, ink, 0.6)
	l.Dashes = []vg.Length{1, 2}
	return l
}

// Calibration draws, for each level, the share of readings that fell below its quantile.
func Calibration(r *backtest.Result) *plot.Plot {
	p := newPlot("Calibration")
	p.X.Label.Text, p.Y.Label.Text = "quantile level", "share of readings below"
	p.Add(ideal(0, 0, 1, 1))
	var lines comparison
	for _, c := range r.Calibration {
		lines.add(c.Level, c.Model, c.Naive, c.SeasonalNaive)
	}
	lines.draw(p)
	return p
}

// Loss draws the scaled pinball loss at each step ahead.
func Loss(r *backtest.Result) *plot.Plot {
	p := byStep(r, "Loss", "scaled pinball loss", func(m backtest.Measures) backtest.Number { return m.Pinball })
	p.Y.Min, p.Y.Max = 0, max(1.05*p.Y.Max, 0.01)
	return p
}

// Coverage draws the share of readings within the 80% band at each step ahead.
func Coverage(r *backtest.Result) *plot.Plot {
	p := byStep(r, "Coverage", "share within the 80% band", func(m backtest.Measures) backtest.Number { return m.Coverage })
	p.Add(ideal(1, 0.8, float64(r.Horizon), 0.8))
	p.Y.Min, p.Y.Max = min(p.Y.Min-0.1, 0.5), 1
	return p
}

func byStep(r *backtest.Result, title, label string, measure func(backtest.Measures) backtest.Number) *plot.Plot {
	p := newPlot(title)
	p.X.Label.Text, p.Y.Label.Text = "steps ahead", label
	var lines comparison
	for _, s := range r.Steps {
		lines.add(float64(s.Step), measure(s.Model), measure(s.Naive), measure(s.SeasonalNaive))
	}
	lines.draw(p)
	return p
}
