// Package chart draws forecasts and backtests: fans, densities and lines.
package chart

import (
	"bytes"
	"image/color"
	"io"
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

var (
	ink    = color.NRGBA{0x1f, 0x29, 0x33, 0xff}
	faint  = color.NRGBA{0x7b, 0x87, 0x94, 0xff}
	rule   = color.NRGBA{0xe4, 0xe7, 0xeb, 0xff}
	blue   = color.NRGBA{0x0b, 0x69, 0xc7, 0xff}
	orange = color.NRGBA{0xd9, 0x5f, 0x02, 0xff}
	sans   = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9}
)

func translucent(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

func newPlot(title string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.Padding = title, 6
	p.Title.TextStyle.Font, p.Title.TextStyle.Color = font.From(sans, 11), ink
	p.Legend.TextStyle.Font, p.Legend.Padding = sans, 2
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = sans, sans
		axis.Label.TextStyle.Color, axis.Tick.Label.Color = ink, ink
		axis.Color, axis.Tick.Color, axis.Tick.Length, axis.Padding = faint, faint, 3, 0
		axis.Tick.Marker = plot.TickerFunc(numberTicks)
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = rule, rule
	p.Add(grid)
	return p
}

func line(points plotter.XYs, c color.Color, width vg.Length) *plotter.Line {
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: c, Width: width}}
}

// SVG renders a plot at a size in points.
func SVG(p *plot.Plot, width, height float64) ([]byte, error) {
	canvas := vgsvg.New(vg.Length(width), vg.Length(height))
	p.Draw(draw.Crop(draw.New(canvas), 12, -12, 4, -4))
	return render(canvas)
}

// render encodes a canvas. An SVG only names its font, so it gets others of the same widths to fall
// back on.
func render(canvas io.WriterTo) ([]byte, error) {
	var b bytes.Buffer
	_, err := canvas.WriteTo(&b)
	if _, isSVG := canvas.(*vgsvg.Canvas); isSVG {
		const family = "font-family:Liberation Sans"
		return bytes.ReplaceAll(b.Bytes(), []byte(family+";"), []byte(family+",Arial,Helvetica,sans-serif;")), err
	}
	return b.Bytes(), err
}

// numberTicks marks round numbers, with the digits that tell them apart at any offset.
func numberTicks(low, high float64) (ticks []plot.Tick) {
	const most = 7
	power := math.Floor(math.Log10((high - low) / most))
	step := math.Pow(10, power)
	for _, factor := range []float64{2, 2.5, 2} { // 1, 2, 5, 10
		if (high-low)/step > most {
			step *= factor
		}
	}
	digits := int(math.Floor(math.Log10(max(math.Abs(low), math.Abs(high))))-power) + 1
	for i := range most + 1 {
		if value := (math.Ceil(low/step) + float64(i)) * step; value <= high {
			ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value+0, 'g', max(digits, 6), 64)})
		}
	}
	return ticks
}

// Seconds is where a time lies on a chart's axis.
func Seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

// timeTicks marks round times in UTC.
func timeTicks(low, high float64) (ticks []plot.Tick) {
	const (
		most              = 7
		minute, hour, day = 60, 3600, 86400
		month             = 365.2425 * day / 12
	)
	span := (high - low) / most
	if span > 14*day {
		return monthTicks(low, high, span/month)
	}
	var step float64
	for _, step = range []float64{
		0.001, 0.005, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 15, 30, minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute,
		hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 4 * day, 7 * day, 14 * day,
	} {
		if step >= span {
			break
		}
	}
	layout := time.DateOnly
	switch {
	case step < 1:
		layout = "15:04:05.000"
	case step < minute:
		layout = time.TimeOnly
	case step < day:
		layout = "Jan 2 15:04"
	}
	for i := math.Ceil(low / step); i*step <= high; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: time.UnixMilli(int64(math.Round(i * step * 1e3))).UTC().Format(layout)})
	}
	return ticks
}

func monthTicks(low, high, months float64) (ticks []plot.Tick) {
	var step int
	for _, step = range []int{1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24000} {
		if float64(step) >= months {
			break
		}
	}
	layout := "Jan 2006"
	if step >= 12 {
		layout = "2006"
	}
	first := time.Unix(int64(low), 0).UTC().Year() * 12 / step * step
	for t := time.Date(0, time.Month(first+1), 1, 0, 0, 0, 0, time.UTC); Seconds(t) <= high; t = t.AddDate(0, step, 0) {
		if Seconds(t) >= low {
			ticks = append(ticks, plot.Tick{Value: Seconds(t), Label: t.Format(layout)})
		}
	}
	return ticks
}
