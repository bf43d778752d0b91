package chart

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"tidecast/forecast"
)

// Panel is one series in a picture.
type Panel struct {
	View     forecast.View
	Forecast *forecast.Forecast
}

// Format tells a picture's format from its file's name.
func Format(path string) (string, error) {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if !slices.Contains([]string{"png", "svg", "pdf", "jpg", "jpeg"}, format) {
		return "", fmt.Errorf("cannot tell a picture's format from %q: end the name in .png, .svg, .pdf or .jpg", path)
	}
	return format, nil
}

// WritePicture draws a row for each panel: its fan, and beside it the density at its last modes.
func WritePicture(w io.Writer, format string, panels []Panel) error {
	const width, rowHeight, sideWidth, margin = 760, 200, 110, 8
	height := rowHeight * vg.Length(len(panels))
	canvas, err := draw.NewFormattedCanvas(width, height, format)
	if err != nil {
		return err
	}
	if format == "png" {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(144))}
	}
	rows := draw.Tiles{Rows: len(panels), Cols: 1, PadTop: margin, PadBottom: margin, PadLeft: margin, PadRight: margin, PadY: 2 * margin}
	for i, panel := range panels {
		row, modes := rows.At(draw.New(canvas), 0, i), panel.Forecast.Modes
		fan := Fan(panel.View.Series, panel.View.History, panel.Forecast)
		if len(modes) == 0 || len(panel.View.Curves) == 0 {
			fan.Draw(row)
			continue
		}
		left := draw.Crop(row, 0, -sideWidth, 0, 0)
		fan.Draw(left)
		side := density(&panel.View, modes[len(modes)-1], fan.Y.Min, fan.Y.Max)
		right := draw.Crop(row, left.Size().X+margin, 0, 0, 0)
		// The two must put the same value at the same height.
		from, to := side.DataCanvas(right), fan.DataCanvas(left)
		side.Draw(draw.Crop(right, 0, 0, to.Min.Y-from.Min.Y, to.Max.Y-from.Max.Y))
	}
	picture, err := render(canvas)
	if err == nil {
		_, err = w.Write(picture)
	}
	return err
}
