package forecast

import (
	"math"
	"time"

	"tidecast/forecast/detect"
	"tidecast/models"
	"tidecast/window"
)

const (
	// pointsToForecast is the number of points from which a series has forecasts.
	pointsToForecast = 4
	// pointsToScore is the number of the first point that is scored, and so has the status ok.
	pointsToScore = 8
)

// series is all that is known of one series. One chunk of its readings may be cut while an earlier
// one is being judged, so each of those stages keeps to its own fields.
type series struct {
	name string

	// Routing.
	origin     Origin  // of the last reading
	born, seen float64 // Unix times of the first and the last reading
	position   int     // in Engine.all
	queued     int32   // inputs in the current batch
	cursor     int32   // where the next of them goes in the batch's order
	round      uint32  // one more than the last round of the event clock that it voted in
	vote       uint8
	// missedSweeps counts the searches for idle series since its last reading.
	missedSweeps uint8
	changed      bool // since its last snapshot
	restored     bool // and no newer reading has come

	// Cutting.
	primed bool // a forecast from the newest point is in next, or on its way there
	window *window.Series

	// Judging.
	next     *models.Curve // a cache of the prediction for one step ahead
	detector detect.Detector
	newest   newest
	namer    *namer // nil unless the stream has prototypes
}

// newest is what a series remembers of its last message.
type newest struct {
	time    time.Time
	value   float64
	origin  Origin
	verdict detect.Verdict
	// strangeness is the anomaly score, or what is left of a higher one that fades with each point.
	strangeness float32
	part        uint8
	scored      bool
}

func (s *series) lived() float64 { return math.Abs(s.seen - s.born) }

func statusAt(points int) Status {
	if points < pointsToScore {
		return Warming
	}
	return OK
}
