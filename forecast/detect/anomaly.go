package detect

import "math"

// bars holds, for each sensitivity, the strength at which a finding alerts.
var bars = [MaxSensitivity + 1]float64{1: 2, 2: 1.4, 3: 1, 4: 0.8, 5: 0.65}

const (
	// An incident closes after this many readings back where the series was,
	recovered = 10
	// or after this many without a finding, when a lasting change has become the new normal.
	accepted = 30
	// A stuck sensor is given longer.
	acceptedStuck = 500
	// shiftReadings away from the old level turn a spike or a drop into a level shift.
	shiftReadings = 8
	// After an incident the bar starts restGain higher, and sinks back over restReadings.
	restReadings = 200
	restGain     = 0.5
	// A return from a level shift within this many readings is a recovery, and no news.
	returnReadings = 500
)

// bandScore is the normal score that bounds the 99% band which events report.
const bandScore = 2.5758293035489004

type stage uint8

const (
	quiet   stage = iota
	pending       // found, but not yet for MinDuration
	open
)

// anomaly turns a series' findings into incidents, one at a time.
type anomaly struct {
	Stage stage
	Kind  Kind
	// Channel is the slow channel that found it, or jump.
	Channel int8
	Start   instant
	// From is what was expected at the start, and To what came.
	From, To float64
	// Away and Back count the latest readings that stayed with the change or did not; Calm those
	// since the last finding; and Wary counts down from the incident's end.
	Away, Back, Calm, Wary uint16
	// Shifted counts down from the end of an incident that left the series at a new level.
	Shifted uint16

	PeakTime                                   instant
	PeakValue, PeakExpected, PeakLow, PeakHigh float64
	// Strength is the peak's, and Announced what it was in the latest event.
	Strength, Announced float32
}

// follow takes the next reading, and returns the event that it causes, if any.
func (a *anomaly) follow(r *Reading, predicted Prediction, seen *sighting, s *Settings) State {
	var found *finding
	if f := a.strongest(r, seen, s); f.kind != None {
		found = &f
	}
	if a.Stage == quiet {
		a.Wary, a.Shifted = max(a.Wary, 1)-1, max(a.Shifted, 1)-1
		if found == nil {
			a.overlook(r, seen)
			return ""
		}
		if a.Shifted > 0 && math.Abs(r.Value-a.From) < math.Abs(a.To-a.From)/4 {
			a.Shifted, a.Wary = 0, restReadings
			return ""
		}
		*a = anomaly{Stage: pending, Kind: found.kind, Channel: found.channel, Start: instantOf(r.Time), From: found.expected, To: r.Value}
	}
	a.count(r, seen, found)
	if found != nil && float32(found.strength) > a.Strength {
		a.notePeak(r, predicted, found)
	}
	revised := a.revise(found)
	switch {
	case a.Stage == pending:
		return a.confirm(r, s)
	case a.over(seen):
		a.Stage, a.Wary = quiet, restReadings
		if a.Away > 0 && a.Kind == LevelShift {
			a.Shifted = returnReadings
		}
		return Closed
	case revised || a.Strength >= 2*a.Announced:
		a.Announced = a.Strength
		return Updated
	}
	return ""
}

// overlook remembers a jump that the settings ruled out, so that the way back raises no alert either.
func (a *anomaly) overlook(r *Reading, seen *sighting) {
	for i := range 2 {
		if f := &seen.sides[i]; f.strength >= 1 && f.channel == jump && a.Shifted == 0 {
			a.From, a.To, a.Shifted = f.expected, r.Value, accepted
		}
	}
}

// strongest is the strongest finding that clears the bar and that the settings admit.
func (a *anomaly) strongest(r *Reading, seen *sighting, s *Settings) (found finding) {
	bar := bars[s.Sensitivity] * (1 + restGain*float64(a.Wary)/float64(restReadings))
	if seen.strength < bar {
		return found
	}
	for i, side := range directions {
		if f := &seen.sides[i]; f.strength >= bar && s.admits(r.Value, f.expected, side) {
			found, bar = *f, f.strength
		}
	}
	return found
}

func (a *anomaly) count(r *Reading, seen *sighting, found *finding) {
	away := (r.Value-a.From)/(a.To-a.From) > 0.5
	if a.Channel != jump {
		away = seen.lasting&(1<<a.Channel) != 0
	}
	if away {
		a.Away, a.Back = increment(a.Away), 0
	} else {
		a.Away, a.Back = 0, increment(a.Back)
	}
	if a.Calm = increment(a.Calm); found != nil && (found.channel == jump || !away) {
		a.Calm = 0
	}
}

func (a *anomaly) notePeak(r *Reading, predicted Prediction, found *finding) {
	// A slow change is measured from where the series should be, which the prediction has left.
	shift := found.expected - predicted.Value(0)
	a.PeakTime, a.PeakValue, a.PeakExpected = instantOf(r.Time), r.Value, found.expected
	a.PeakLow, a.PeakHigh = predicted.Value(-bandScore)+shift, predicted.Value(bandScore)+shift
	a.Strength = float32(min(found.strength, math.MaxFloat32))
}

// revise renames an incident that began with a jump, once its sequel tells more.
func (a *anomaly) revise(found *finding) bool {
	was := a.Kind
	switch brief := was == Spike || was == Drop; {
	case found != nil && found.kind == Stuck:
		a.Kind = Stuck
	case brief && a.Away >= shiftReadings:
		a.Kind = LevelShift
	case brief && a.Back > 0 && found != nil && found.kind == Variance:
		a.Kind, a.Channel = Variance, found.channel
	}
	return a.Kind != was
}

// confirm opens a pending incident that has lasted long enough, or drops one that has not.
func (a *anomaly) confirm(r *Reading, s *Settings) State {
	lasting := a.Back == 0 || a.Calm == 0
	switch {
	case lasting && instantOf(r.Time).since(a.Start) >= s.MinDuration.Seconds():
		a.Stage, a.Announced, a.Calm = open, a.Strength, 0
		return Opened
	case min(a.Back, a.Calm) > 2:
		a.Stage = quiet
	}
	return ""
}

func (a *anomaly) over(seen *sighting) bool {
	if a.Kind == Stuck && seen.repeat {
		return a.Calm >= acceptedStuck
	}
	return a.Calm >= accepted || min(a.Back, a.Calm) >= recovered
}

func (a *anomaly) event() Event {
	return Event{Kind: a.Kind, Start: a.Start.time(), Peak: Peak{
		Time: a.PeakTime.time(), Value: a.PeakValue, Score: scoreOf(float64(a.Strength)),
		Expected: a.PeakExpected, Low: a.PeakLow, High: a.PeakHigh,
	}}
}
