package page

import (
	"cmp"
	"context"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"

	"tidecast/forecast"
	"tidecast/models"
	"tidecast/window"
)

const (
	maxHistory = 4096
	// With no length asked for, the history is this many horizons long, which leaves the fan room.
	horizonsOfHistory = 4
	minHistory        = 48
	densityBins       = 200
)

type detailJSON struct {
	seriesJSON
	Model     string      `json:"model"`
	Step      float64     `json:"step"`
	History   []pointJSON `json:"history"`
	Forecast  []stepJSON  `json:"forecast"`
	Grid      *grid       `json:"grid,omitempty"`
	Incidents []incident  `json:"incidents"`
}

type pointJSON struct {
	Time  time.Time `json:"time"`
	Value *float64  `json:"value"` // null in a gap
}

// stepJSON is flat, so that Grafana takes a list of them as a table.
type stepJSON struct {
	Ahead   int        `json:"ahead"`
	Time    time.Time  `json:"time"`
	P025    float64    `json:"p025"`
	P10     float64    `json:"p10"`
	P50     float64    `json:"p50"`
	P90     float64    `json:"p90"`
	P975    float64    `json:"p975"`
	Modes   []modeJSON `json:"modes"`
	Density []float64  `json:"density,omitempty"`
}

type modeJSON struct {
	Value  float64 `json:"value"`
	Weight float64 `json:"weight"`
}

// detail describes one series: its history, its forecast and its incidents.
func (s *Server) detail(ctx context.Context, query url.Values) (any, error) {
	history, err := count(query, "history", 0, maxHistory)
	if err != nil {
		return nil, err
	}
	withDensity, err := strconv.ParseBool(cmp.Or(query.Get("density"), "false"))
	if err != nil {
		return nil, badRequest("density is %q: want true or false", query.Get("density"))
	}
	found, err := s.find(ctx, query, cmp.Or(history, horizonsOfHistory*window.MaxHorizon))
	if err != nil {
		return nil, err
	}
	switch len(found) {
	case 0:
		return nil, s.elsewhere(ctx, query)
	case 1:
	default:
		if a, b := found[0].summary, found[len(found)-1].summary; a.Stream != b.Stream {
			return nil, badRequest("streams %q and %q both have this series; choose one with stream=", a.Stream, b.Stream)
		}
	}
	summary, view := found[0].summary, &found[0].view
	history = cmp.Or(history, max(minHistory, horizonsOfHistory*len(view.Curves)))
	detail := detailJSON{
		seriesJSON: summary, Model: view.Model, Step: view.Step,
		History:   points(view.History[max(0, len(view.History)-history):]),
		Forecast:  steps(view),
		Incidents: s.incidentsOf(summary.Stream, view),
	}
	if withDensity && len(view.Curves) > 0 {
		detail.Grid = gridOf(view)
		for i := range view.Curves {
			detail.Forecast[i].Density = detail.Grid.masses(&view.Curves[i], view)
		}
	}
	return detail, nil
}

type sighting struct {
	summary seriesJSON
	view    forecast.View
}

// find looks for the series that a query names, and lists the engines that have it by stream.
func (s *Server) find(ctx context.Context, query url.Values, history int) (found []sighting, err error) {
	name := query.Get("series")
	if name == "" {
		return nil, badRequest("series is missing: want a name from /api/v1/series")
	}
	err = s.visit(ctx, query.Get("stream"), func(stream string, partition int, engine *forecast.Engine) {
		if view, ok := engine.Inspect(name, history); ok {
			found = append(found, sighting{summarise(stream, partition, &view.Summary), view})
		}
	})
	slices.SortFunc(found, func(a, b sighting) int { return byName(a.summary, b.summary) })
	return found, err
}

func points(history []forecast.Point) []pointJSON {
	out := make([]pointJSON, len(history))
	for i := range history {
		out[i].Time = history[i].Time.UTC()
		if !math.IsNaN(history[i].Value) {
			out[i].Value = new(finite(history[i].Value))
		}
	}
	return out
}

func steps(view *forecast.View) []stepJSON {
	out := make([]stepJSON, len(view.Curves))
	for i := range view.Curves {
		curve := &view.Curves[i]
		at := func(level float64) float64 { return bound(view, curve.Quantile(level)) }
		out[i] = stepJSON{
			Ahead: i + 1, Time: view.Times[i].UTC(),
			P025: at(0.025), P10: at(0.1), P50: at(0.5), P90: at(0.9), P975: at(0.975),
		}
		for _, mode := range curve.Modes(nil) {
			out[i].Modes = append(out[i].Modes, modeJSON{bound(view, mode.Value), share(mode.Weight)})
		}
	}
	return out
}

// finite keeps an overflow within what JSON can hold.
func finite(value float64) float64 { return min(max(value, -math.MaxFloat64), math.MaxFloat64) }

// bound applies the stream's floor and ceiling.
func bound(view *forecast.View, value float64) float64 {
	return finite(min(max(value, view.Floor), view.Ceiling))
}

func share(probability float64) float64 { return math.Round(probability*1e5) / 1e5 }

// grid is a range of values cut into densityBins equal bins.
type grid struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// gridOf covers every step's 95% band, with a margin in which the tails fade.
func gridOf(view *forecast.View) *grid {
	low, high := math.Inf(1), math.Inf(-1)
	for i := range view.Curves {
		low, high = min(low, bound(view, view.Curves[i].Quantile(0.025))), max(high, bound(view, view.Curves[i].Quantile(0.975)))
	}
	margin := cmp.Or(high/5-low/5, math.Abs(high)/100, 0.01)
	return &grid{finite(low - margin), finite(high + margin)}
}

// masses gives each bin's probability. Unlike samples of the density, they miss no narrow peak,
// nor the probability that a floor or a ceiling piles up on itself.
func (g *grid) masses(curve *models.Curve, view *forecast.View) []float64 {
	below := func(edge int) float64 {
		along := float64(edge) / densityBins
		switch value := g.Low*(1-along) + g.High*along; {
		case value < view.Floor:
			return 0
		case value >= view.Ceiling:
			return 1
		default:
			return curve.CDF(value)
		}
	}
	masses := make([]float64, densityBins)
	previous := below(0)
	for bin := range masses {
		next := below(bin + 1)
		masses[bin], previous = share(next-previous), next
	}
	return masses
}
