package backtest

import (
	"slices"

	"tidecast/forecast"
)

// exampleForecasts is how many forecasts an example shows.
const exampleForecasts = 5

// Example is the end of a series, with forecasts that follow one another over it.
type Example struct {
	Series    string
	Readings  []forecast.Point
	Forecasts []*forecast.Forecast

	sinceForecast int
}

func (e *Example) add(m *forecast.Message, horizon int) {
	e.Readings = append(e.Readings, forecast.Point{Time: m.Time, Value: m.Value})
	e.Readings = e.Readings[max(len(e.Readings)-(exampleForecasts+1)*max(horizon, 12), 0):]
	if e.sinceForecast++; m.Forecast == nil || m.Status != forecast.OK || e.sinceForecast < horizon && len(e.Forecasts) > 0 {
		return
	}
	e.sinceForecast = 0
	e.Forecasts = append(e.Forecasts, new(copyPaths(forecast.Forecast{}, m.Forecast)))
	e.Forecasts = slices.Delete(e.Forecasts, 0, max(len(e.Forecasts)-exampleForecasts, 0))
}
