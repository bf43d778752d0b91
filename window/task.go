package window

import (
	"cmp"
	"math"
	"slices"
)

const (
	// MaxHorizon is the furthest step ahead that a task may ask for.
	MaxHorizon = 288
	// Support is the number of latest slots that the posterior is conditioned on.
	Support = 32
	// Recent is the number of latest slots that the extractor reads.
	Recent = 512
	// Traits is the number of facts about the series as a whole.
	Traits = 16
	// Reach is how many scales from the centre a model needs to tell values apart.
	Reach = 40

	// knotSpacing, in scales, gives a repeated value a sliver of width to hold its probability.
	knotSpacing = 0.004
)

// Task is a few-shot problem cut from a History: the Count steps from First on, given the past.
// A model works in units where Centre is 0 and Scale is 1. Masked slots are NaN.
type Task struct {
	First, Count  int
	Centre, Scale float64
	// Offset is added to each step's prediction, unless it is empty.
	Offset []float64
	// Widening is added to each step's standard deviation, unless it is empty: a quantile moves by
	// this times its normal score.
	Widening []float64

	// Recent and Echoes are raw: (x − Origin)·Gain takes them to the model's units.
	Origin, Gain float32
	// Recent ends with the newest reading.
	Recent [Recent]float32
	// Echoes has a row for each earlier cycle: its values at the Support slots, then at the steps
	// asked for, each of the two runs with EchoMargin more slots on both sides.
	Echoes []float32
	// EchoTraits[trait][echo] describes those rows.
	EchoTraits [EchoTraits][Echoes]float32
	// Knots rise strictly, and Ranks is the share of the history below each.
	Knots, Ranks [Knots]float32
	// Borders part the series' levels, in the middle of Gaps that wide; a border not in use has no
	// gap. Below has a row for each: the chance, going by past switches alone, of a value below it.
	Borders, Gaps [Levels - 1]float32
	Below         []float32
	// Churn is how restless the levels are: the chance in each step that the level is drawn afresh.
	Churn  float32
	Traits [Traits]float32
}

// Cut fills task, reusing its memory, for count steps from first on. The history must not be
// empty. What the task holds for a step does not depend on which other steps are asked for.
func (h *History) Cut(task *Task, first, count int, calendar Calendar) {
	task.First, task.Count, task.Offset = first, count, task.Offset[:0]
	task.Echoes = resize(task.Echoes, Echoes*EchoLength(count))
	task.Below = resize(task.Below, (Levels-1)*count)
	h.read(task.Recent[:], h.end-Recent)

	lags := h.seasonLags(calendar)
	d := h.refreshDigest(lags)
	h.normalise(task, d)
	task.placeKnots(d)
	h.describe(task, d, calendar)
	h.cutSeasons(task, d, calendar)
	h.cutUsual(task, d)
	h.cutLevels(task, &d.levels)
	h.maskStrays(task, d)
}

func resize(s []float32, length int) []float32 { return slices.Grow(s[:0], length)[:length] }

// normalise centres the task on the newest reading and scales it by the spread around that. Neither
// follows an outlier far, and the long history keeps the scale from collapsing while a device is off.
func (h *History) normalise(task *Task, d *digest) {
	latest := task.Recent[Recent-2*Support:]
	centre, reach, extent := latest[len(latest)-1], float32(offsetLimit), d.knots[Knots-1]-d.knots[0]
	if bulk := d.bulk(); bulk > 0 {
		// A rare level must lie within the model's reach, but a wild burst must not flatten all else.
		extent = min(d.extent, 40*bulk)
		reach = max(3*bulk, 1.2*extent)
		// A jump is believed once the reading before it agrees.
		if before := latest[len(latest)-2]; present(before) && (centre < d.low-reach || centre > d.high+reach) {
			centre = clamp(centre, before-reach, before+reach)
		}
	}
	var near, count float32
	for _, x := range latest {
		if present(x) {
			near += clamp(abs32(x-centre), 0, reach)
			count++
		}
	}
	scale := 0.55*near/max(count, 1) + 0.3*d.lately + 0.03*d.bulk() + 0.025*extent

	task.Centre = h.anchor + h.unit*float64(centre)
	task.Origin, task.Gain, task.Scale = centre, 1/scale, h.unit*float64(scale)
	if scale < 1e-30 {
		// A constant series has no spread to go by.
		size := cmp.Or(math.Abs(task.Centre), 1)
		task.Gain, task.Scale = 1, max(1e-4*min(size, 1), 1e-12*size, 1e-300)
	}
}

func (t *Task) scaled(offset float32) float32 {
	return clamp((offset-t.Origin)*t.Gain, -Reach, Reach)
}

// placeKnots moves knots that coincide apart, evenly to both sides.
func (t *Task) placeKnots(d *digest) {
	var pushedUp [Knots]float32
	floor, ceiling := float32(-2*Reach), float32(2*Reach)
	for i, knot := range d.knots {
		pushedUp[i] = clamp(t.scaled(knot), floor, ceiling)
		floor = pushedUp[i] + knotSpacing
	}
	for i := Knots - 1; i >= 0; i-- {
		pushedDown := clamp(t.scaled(d.knots[i]), -2*Reach, ceiling)
		t.Knots[i], ceiling = (pushedUp[i]+pushedDown)/2, pushedDown-knotSpacing
	}
	t.Ranks = d.ranks
}

// Traits by position. The model compresses them, so they are plain ratios.
const (
	traitAge = iota
	traitZero
	traitLately
	traitFlat
	traitHasDays
	// TraitPace is in proportion to the step, from a second up to a day. For any other series it is 0.
	TraitPace
	traitDaily
	traitLevel // one for each level
	traitSpell = iota + Levels - 1
	traitExit
	traitRegularity
)

func (h *History) describe(task *Task, d *digest, calendar Calendar) {
	traits := &task.Traits
	*traits = [Traits]float32{}
	traits[traitAge] = float32(len(h.ring)) / 64
	traits[traitZero] = float32(clamp(-task.Centre/task.Scale, -1e3, 1e3))
	traits[traitLately] = 2 * d.lately * task.Gain
	if d.knots[0] == d.knots[Knots-1] {
		traits[traitFlat] = 1
	}
	if d.lags[seasonWeek] > 0 {
		traits[traitHasDays] = 1
		if share := calendar.Step() / secondsPerDay; share < 1 {
			traits[TraitPace] = float32(200 * share)
		} else {
			traits[traitDaily] = 1
		}
	}
}

func (h *History) cutLevels(task *Task, l *levels) {
	task.Borders, task.Gaps = [Levels - 1]float32{}, [Levels - 1]float32{}
	task.Churn = l.churn
	var entries [spellEchoes + 1]int
	if l.count == 0 {
		clear(task.Below)
	} else {
		var level int32
		level, entries = h.spell(l)
		l.chancesBelow(task.Below, level, task.First, task.Count)
		for i := range l.count - 1 {
			low, high := task.scaled(l.borders[i]-l.widths[i]/2), task.scaled(l.borders[i]+l.widths[i]/2)
			task.Borders[i], task.Gaps[i] = (low+high)/2, high-low
		}
		exit := 1 - l.moves[level][level]
		task.Traits[traitLevel+level] = 1
		task.Traits[traitSpell] = exit * float32(min(h.end-entries[0], Capacity))
		task.Traits[traitExit] = 100 * exit
		task.Traits[traitRegularity] = 2 * l.regularity[level]
	}
	// Earlier spells in this level, lined up at their starts, show how this one may end.
	for i, entry := range entries[1:] {
		lag := 0
		if entry > 0 {
			lag = entries[0] - entry
		}
		h.cutEcho(task, firstSpellEcho+i, float64(lag), 1)
	}
}
