package forecast

import (
	"errors"
	"fmt"
	"math"
	"time"

	"tidecast/forecast/detect"
	"tidecast/models"
	"tidecast/window"
)

var errNotFinite = errors.New("the model's prediction is not finite")

// worker takes chunks through their stages. It holds the buffers of one goroutine.
type worker struct {
	stream    *Stream
	predictor *models.Predictor
	points    []window.Point
	jobs      []job
	// One queue predicts single steps, to score points under; the other, whole horizons.
	scores, forecasts queue
	times             []time.Time // of the steps of uneven forecasts
	paths             paths
	events            []detect.Event
}

// job carries a point from the stage that cuts its tasks to the one that judges it.
type job struct {
	queued
	part   int
	time   time.Time
	value  float64
	status Status
	// score and forecast are places in the worker's queues, or one of the constants below.
	score, forecast int
	start           time.Time
	step            float64
	times           []time.Time
}

const (
	noTask = -1
	cached = -2 // The series' last forecast serves.
)

// queue is a list of tasks with the same request.
type queue struct {
	request     models.Request
	tasks       []*window.Task
	predictions []models.Prediction
	errs        []error
}

func newWorker(s *Stream) *worker {
	w := &worker{stream: s, predictor: s.model.NewPredictor()}
	w.scores.request = models.Request{CurveSteps: []int{0}}
	w.forecasts.request = s.request
	return w
}

func (w *worker) process(c *chunk, inputs []Input, source string) {
	w.reset()
	if c.after != nil {
		c.after.cut.Wait()
	}
	for _, q := range c.inputs {
		jobs := len(w.jobs)
		if err := guard(func() { w.cut(q, &inputs[q.input], &c.tally) }); err != nil {
			w.jobs = w.jobs[:jobs]
			q.series.window, q.series.primed = window.NewSeries(w.stream.rules), false
			c.fail(q.series, fmt.Errorf("history lost: %w", err))
		}
	}
	c.cut.Done()

	w.scores.predict(w.predictor)
	w.forecasts.predict(w.predictor)

	if c.after != nil {
		c.after.judged.Wait()
	}
	for i := range w.jobs {
		j := &w.jobs[i]
		if err := guard(func() { w.judge(j, &inputs[j.input], source, c) }); err != nil {
			j.series.next = nil
			c.fail(j.series, err)
		}
	}
	c.judged.Done()

	w.finish(c)
}

func (w *worker) reset() {
	w.jobs, w.times = w.jobs[:0], w.times[:0]
	w.scores.tasks, w.forecasts.tasks = w.scores.tasks[:0], w.forecasts.tasks[:0]
}

// cut takes a reading into its series' window, cutting tasks before and after each point.
func (w *worker) cut(q queued, in *Input, tally *Tally) {
	if in.Mode == Recover {
		tally = new(Tally)
	}
	s, part := q.series, 0
	if in.end {
		w.points = s.window.Flush(w.points[:0])
	} else {
		w.points = s.window.Offer(w.points[:0], &in.Reading)
	}
	for i := range w.points {
		point := &w.points[i]
		if point.Drop != window.Kept {
			tally.Dropped[point.Drop]++
			continue
		}
		j := job{queued: q, part: part, time: point.Time, value: point.Value, score: noTask, forecast: noTask}
		part++
		steps := s.window.Place(point)
		if in.Mode != Absorb && s.window.Count()+1 >= pointsToScore {
			j.score = cached
			if !s.primed || steps != 1 || point.Notes.Has(window.NoteRegrid) {
				j.score = w.scores.cut(s.window, steps, 1)
			}
		}
		s.window.Take(point)
		j.status, j.step = statusAt(s.window.Count()), s.window.Step()
		if s.primed = w.stream.forecastDue(s.window.Count(), in.Mode); s.primed {
			w.cutForecast(&j)
		}
		w.jobs = append(w.jobs, j)
		for note := window.Note(0); point.Notes>>note != 0; note++ {
			if point.Notes.Has(note) {
				tally.Noted[note]++
			}
		}
	}
}

func (w *worker) cutForecast(j *job) {
	series, horizon := j.series.window, w.stream.settings.Horizon
	j.forecast, j.start = w.forecasts.cut(series, 1, horizon), series.TimeAt(1)
	if !series.Even(horizon) {
		for step := range horizon {
			w.times = append(w.times, series.TimeAt(1+step))
		}
		j.times = w.times[len(w.times)-horizon:]
	}
}

// cut adds a task and returns its place. The task joins the queue only once it is whole.
func (q *queue) cut(series *window.Series, first, count int) int {
	tasks := q.tasks
	task := extend(&tasks)
	if *task == nil {
		*task = new(window.Task)
	}
	series.Cut(*task, first, count)
	q.tasks = tasks
	return len(tasks) - 1
}

// predict answers all tasks. Should the model panic, it finds the tasks at fault one by one.
func (q *queue) predict(predictor *models.Predictor) {
	n := len(q.tasks)
	q.predictions, q.errs = resize(q.predictions, n), resize(q.errs, n)
	clear(q.errs)
	if n == 0 || guard(func() { predictor.Predict(q.tasks, &q.request, q.predictions) }) == nil {
		return
	}
	for i := range n {
		q.errs[i] = guard(func() { predictor.Predict(q.tasks[i:i+1], &q.request, q.predictions[i:i+1]) })
	}
}

// firstCurve returns the distribution of a task's first step.
func (q *queue) firstCurve(task int) (*models.Curve, error) {
	if q.errs[task] != nil {
		return nil, q.errs[task]
	}
	curve := &q.predictions[task].Curves[0]
	var sum float32
	for _, point := range &curve.Points {
		sum += point
	}
	if !finite(curve.Centre + curve.Scale*float64(sum)) {
		return nil, errNotFinite
	}
	return curve, nil
}

// judge scores a point, tells the detector of the forecast from it, and drafts its message.
func (w *worker) judge(j *job, in *Input, source string, c *chunk) {
	s, previous := j.series, j.series.newest.value
	s.newest = newest{time: j.time, value: j.value, origin: in.Origin, part: uint8(j.part), strangeness: s.newest.strangeness}
	if in.Mode == Absorb {
		return
	}
	curve := s.next
	var err error
	switch j.score {
	case noTask:
		curve = nil
	case cached:
	default:
		curve, err = w.scores.firstCurve(j.score)
	}
	w.events = w.events[:0]
	err = errors.Join(err, w.observe(j, curve))
	if w.stream.prototypes != nil {
		w.nameIncidents(j)
	}

	if in.Mode == Publish {
		extend(&c.drafts).begin(j, source, w.stream)
		if s.newest.scored {
			c.tally.measure(curve, j.value, previous)
		}
	}
	if j.forecast != noTask {
		err = errors.Join(err, w.foresee(j))
	}
	for _, event := range w.events {
		c.events = append(c.events, caused{event, j.input})
	}
	if err != nil {
		c.fail(s, err)
	}
}

// observe gives the series' newest point to its detector. The curve is nil if there is no prediction.
func (w *worker) observe(j *job, curve *models.Curve) error {
	s, reading := j.series, w.reading(j)
	n, alerting := &s.newest, &w.stream.settings.Alerting
	if curve == nil {
		_, w.events = s.detector.Observe(reading, nil, alerting, w.events)
		return nil
	}
	var verdict detect.Verdict
	verdict, w.events = s.detector.Observe(reading, curve, alerting, w.events)
	if !finite(verdict.P + verdict.Score + verdict.Expected) {
		return errors.New("the anomaly score is not finite")
	}
	verdict.Expected = w.stream.clamp(roundTo(verdict.Expected, decimalsFor(bandWidth(curve)/resolution)))
	const fading = 0.95
	n.verdict, n.scored, n.strangeness = verdict, true, max(float32(verdict.Score), fading*n.strangeness)
	return nil
}

func (w *worker) reading(j *job) detect.Reading {
	const longestStep = 100 * 365 * 24 * 3600 // A Duration overflows at 292 years.
	step := time.Duration(min(j.step, longestStep) * float64(time.Second))
	return detect.Reading{Series: j.series.name, Time: j.time.In(w.stream.rules.Zone()), Value: j.value, Step: step}
}

// foresee keeps the forecast's first step to score the next point under, and raises forecast alerts.
func (w *worker) foresee(j *job) error {
	s := j.series
	curve, err := w.forecasts.firstCurve(j.forecast)
	if err != nil {
		s.next, j.forecast = nil, noTask
		return err
	}
	if s.next == nil {
		s.next = new(models.Curve)
	}
	*s.next = *curve
	if len(w.stream.alarms) == 0 || j.status == Warming {
		return nil
	}
	w.paths.begin(&w.forecasts.predictions[j.forecast], w.stream, j)
	reading := w.reading(j)
	for _, alarm := range w.stream.alarms {
		w.events = s.detector.Foresee(reading, w.paths.crossing(alarm), &w.stream.settings.Alerting, w.events)
	}
	return nil
}

// measure adds a reading to the sums. No one reading weighs more than a few ordinary ones.
func (q *Quality) measure(curve *models.Curve, value, previous float64) {
	const maxLoss = 10
	low, high := curve.Value(-z90), curve.Value(z90)
	loss, naive := math.Abs(value-curve.Value(0)), math.Abs(value-previous)
	q.Scored++
	if low <= value && value <= high {
		q.InBand++
	}
	if unit := max(high-low, max(loss, naive)/maxLoss); unit > 0 && finite(unit) {
		q.Loss += loss / unit
		q.NaiveLoss += naive / unit
	}
}

func (c *chunk) fail(s *series, err error) { c.failures = append(c.failures, Failure{s.name, err}) }

// guard turns a panic into an error, so that it costs one series and not the process.
func guard(do func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	do()
	return nil
}
