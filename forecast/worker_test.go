package forecast

import (
	"testing"
	"time"

	"tidecast/window"
)

func minutes(series string, from, to int) (inputs []Input) {
	for i := from; i < to; i++ {
		inputs = append(inputs, Input{Reading: window.Reading{Series: series, Time: time.Unix(int64(60*i), 0), Value: float64(i % 7)}})
	}
	return inputs
}

func defaultStream(t *testing.T) *Stream {
	t.Helper()
	stream, err := NewStream(Defaults(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return stream
}

func TestPanicCostsOneSeriesItsHistory(t *testing.T) {
	engine, out := NewEngine(defaultStream(t), ""), new(Output)
	engine.Process(append(minutes("broken", 0, 20), minutes("sound", 0, 20)...), out)
	engine.byName["broken"].window = nil
	engine.Process(append(minutes("broken", 20, 40), minutes("sound", 20, 40)...), out)
	if len(out.Failures) != 1 || out.Failures[0].Series != "broken" || len(out.Messages) != 39 {
		t.Fatalf("%d messages, and the failures %v", len(out.Messages), out.Failures)
	}
	if first, last, other := out.Messages[0], out.Messages[18], out.Messages[19]; first.Status != Warming || last.Forecast == nil || other.Anomaly == nil {
		t.Errorf("got %+v, then %+v, and for the other series %+v", first, last, other)
	}
}

func TestTaskThatPanicsTheModelSparesItsBatch(t *testing.T) {
	stream := defaultStream(t)
	engine, w := NewEngine(stream, ""), newWorker(stream)
	engine.Process(minutes("a", 0, 20), new(Output))
	for range 3 {
		w.scores.cut(engine.byName["a"].window, 1, 1)
	}
	w.scores.tasks[1] = nil
	w.scores.predict(w.predictor)
	for task := range 3 {
		if _, err := w.scores.firstCurve(task); (err != nil) != (task == 1) {
			t.Errorf("task %d: %v", task, err)
		}
	}
}
