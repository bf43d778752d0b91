package forecast

import (
	"iter"
	"slices"
	"time"

	"tidecast/forecast/detect"
	"tidecast/models"
	"tidecast/window"
)

// Summary is a series at a glance. Time, Value and Score are those of its last message.
type Summary struct {
	Series string
	Time   time.Time
	Value  float64
	Status Status
	// Points counts all that the series has taken in, and Step is in seconds.
	Points int
	Step   float64
	Score  float64
	// Strangeness is Score, or what is left of a higher one that fades by 5% with each point.
	Strangeness float64
	// Incidents counts those that are open.
	Incidents int
}

// Forecasting reports whether the series has enough points for a forecast.
func (s *Summary) Forecasting() bool { return s.Points >= pointsToForecast }

// All yields each series, in no order. The loop holds the engine still, and must not call it.
func (e *Engine) All() iter.Seq[Summary] {
	return func(yield func(Summary) bool) {
		e.mu.Lock()
		defer e.mu.Unlock()
		var incidents []detect.Event
		for _, s := range e.all {
			incidents = s.detector.Incidents(s.name, incidents[:0])
			if !yield(s.summary(len(incidents))) {
				return
			}
		}
	}
}

func (s *series) summary(incidents int) Summary {
	n := &s.newest
	return Summary{
		Series: s.name, Time: n.time, Value: n.value, Status: statusAt(s.window.Count()),
		Points: s.window.Count(), Step: s.window.Step(),
		Score: n.verdict.Score, Strangeness: float64(n.strangeness), Incidents: incidents,
	}
}

// OpenIncidents lists the open incidents of all series, in no order.
func (e *Engine) OpenIncidents() (open []detect.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, s := range e.all {
		open = s.incidents(open)
	}
	return open
}

// View is a copy of all that is worth showing of one series.
type View struct {
	Summary
	Model string
	// History ends with the newest point. A gap is NaN.
	History []Point
	// Times and Curves describe each step of the horizon. They are empty until forecasts start.
	Times  []time.Time
	Curves []models.Curve
	// Floor and Ceiling, infinite unless set, bound the values that are read off the curves.
	Floor, Ceiling float64
	Open           []detect.Event
}

// Point is a value in a series' history.
type Point struct {
	Time  time.Time
	Value float64
}

// Inspect describes a series, with at most so many slots of its history and a forecast made for the
// occasion. It changes none of the series' later messages.
func (e *Engine) Inspect(name string, history int) (View, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.byName[name]
	if s == nil {
		return View{}, false
	}
	view := View{Model: e.stream.model.Name(), Floor: e.stream.floor, Ceiling: e.stream.ceiling, Open: s.incidents(nil)}
	view.Summary = s.summary(len(view.Open))
	for back := min(history, s.window.Len()) - 1; back >= 0; back-- {
		view.History = append(view.History, Point{s.window.TimeAt(-back), s.window.At(back)})
	}
	if view.Forecasting() {
		view.Times, view.Curves = e.stream.curves(s.window)
	}
	return view, true
}

// curves predicts each step of a series' horizon. It returns nothing if the model fails.
func (s *Stream) curves(series *window.Series) (times []time.Time, curves []models.Curve) {
	w := s.workers.Get().(*worker)
	defer s.workers.Put(w)
	var q queue
	for step := range s.settings.Horizon {
		q.request.CurveSteps = append(q.request.CurveSteps, step)
		times = append(times, series.TimeAt(step+1))
	}
	q.cut(series, 1, len(times))
	q.predict(w.predictor)
	if _, err := q.firstCurve(0); err != nil {
		return nil, nil
	}
	return times, q.predictions[0].Curves
}

// Names lists the series in alphabetical order.
func (e *Engine) Names() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	names := make([]string, len(e.all))
	for i, s := range e.all {
		names[i] = s.name
	}
	slices.Sort(names)
	return names
}

// Latest replaces the contents of out with the last message of each named series, given a forecast
// whatever Settings.Every says. It has an anomaly score unless its reading was absorbed. A series
// that has had no point gives no message.
func (e *Engine) Latest(names []string, out *Output) {
	e.mu.Lock()
	defer e.mu.Unlock()
	out.reset()
	var wanted []queued
	for i, name := range names {
		if s := e.byName[name]; s != nil && s.window.Count() > 0 {
			wanted = append(wanted, queued{s, i})
		}
	}
	for inputs := range slices.Chunk(wanted, maxChunk) {
		out.newChunk().inputs = inputs
	}
	spread(e.stream, len(out.chunks), func(w *worker, i int) { w.repeat(out.chunks[i], e.source) })
	e.batch.gather(out.chunks, len(names), out)
}

// repeat makes the last message of each series in a chunk again.
func (w *worker) repeat(c *chunk, source string) {
	w.reset()
	w.jobs = resize(w.jobs, len(c.inputs))
	for i, q := range c.inputs {
		j, points := &w.jobs[i], q.series.window.Count()
		*j = job{queued: q, time: q.series.newest.time, status: statusAt(points), step: q.series.window.Step(), forecast: noTask}
		if points >= pointsToForecast {
			if err := guard(func() { w.cutForecast(j) }); err != nil {
				c.fail(q.series, err)
			}
		}
		extend(&c.drafts).begin(j, source, w.stream)
	}
	w.forecasts.predict(w.predictor)
	w.finish(c)
}
