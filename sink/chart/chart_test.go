package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot"

	"tidecast/forecast"
	"tidecast/window"
)

func labels(ticks []plot.Tick) string {
	var texts []string
	for _, tick := range ticks {
		texts = append(texts, tick.Label)
	}
	return strings.Join(texts, "|")
}

func TestTicksAreRoundAndDistinct(t *testing.T) {
	noon := Seconds(time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC))
	for want, ticks := range map[string][]plot.Tick{
		"-0.2|0|0.2|0.4|0.6":                                  numberTicks(-0.3, 0.7),
		"1000000000000|1000000000002|1000000000004":           numberTicks(1e12-1.9, 1e12+5.9),
		"2e-09|4e-09|6e-09|8e-09":                             numberTicks(1e-9, 9e-9),
		"Mar 10 12:00|Mar 10 12:30|Mar 10 13:00|Mar 10 13:30": timeTicks(noon-900, noon+6000),
		"1700|1800|1900|2000":                                 timeTicks(Seconds(time.Date(1610, 1, 1, 0, 0, 0, 0, time.UTC)), noon),
	} {
		if got := labels(ticks); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func panel(t *testing.T, name string, horizon int, value func(i int) float64) Panel {
	t.Helper()
	settings := forecast.Defaults()
	settings.Horizon = horizon
	stream, err := forecast.NewStream(settings, nil)
	if err != nil {
		t.Fatal(err)
	}
	var inputs []forecast.Input
	for i := range 40 {
		inputs = append(inputs, forecast.Input{Reading: window.Reading{Series: name, Time: time.Unix(int64(60*i), 0), Value: value(i)}})
	}
	engine, out := forecast.NewEngine(stream, ""), new(forecast.Output)
	engine.Process(inputs, out)
	view, _ := engine.Inspect(name, 40)
	return Panel{view, out.Messages[len(out.Messages)-1].Forecast}
}

func TestAwkwardSeriesAreDrawnAndNamesStayText(t *testing.T) {
	const name = `</text><b>&`
	panels := []Panel{
		panel(t, name, 24, func(i int) float64 { return 1e12 + math.Sin(float64(i)) }),
		panel(t, "constant\x00", 1, func(int) float64 { return 0 }),
		panel(t, "gaps", 288, func(i int) float64 { return []float64{1, 2, 3, math.NaN(), 1, math.NaN()}[i%6] }),
	}
	var picture bytes.Buffer
	if err := WritePicture(&picture, "svg", panels); err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(picture.Bytes(), &svg); err != nil || !slices.Contains(svg.Texts, name) || !slices.Contains(svg.Texts, "step 288") {
		t.Errorf("the picture says %q: %v", svg.Texts, err)
	}
	if text := picture.String(); strings.Contains(text, "NaN") || !strings.Contains(text, "Arial") {
		t.Error("the picture has a NaN, or no font to fall back on")
	}
	picture.Reset()
	if err := WritePicture(&picture, "png", panels); err != nil {
		t.Fatal(err)
	}
	if size, err := png.DecodeConfig(&picture); err != nil || size.Height != 400*len(panels) {
		t.Errorf("%+v: %v", size, err)
	}
}
