package adapt

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"tidecast/models"
	"tidecast/models/train"
	"tidecast/window"
)

const (
	// reservoirSize stretches of a series are kept, each long enough to fill a history.
	reservoirSize, stretchLength = 64, window.Capacity + 512
	rehearsedWindows             = 3072
)

// Reservoir is an even sample of all the stretches of series that a model has been adapted to.
type Reservoir struct {
	Stretches []train.Series
	// Seen counts the stretches ever offered.
	Seen int
}

// offer cuts each series into stretches of equal length.
func (r *Reservoir) offer(set train.Set, random *rand.Rand) {
	for _, series := range set.Series {
		length := len(series.Values)
		parts := (length + stretchLength - 1) / stretchLength
		for part := range parts {
			r.add(train.Series{Values: series.Values[part*length/parts : (part+1)*length/parts], Step: series.Step}, random)
		}
	}
}

// add is Vitter's algorithm R: each stretch ever offered is as likely to be kept.
func (r *Reservoir) add(stretch train.Series, random *rand.Rand) {
	r.Seen++
	if len(r.Stretches) < reservoirSize {
		r.Stretches = append(r.Stretches, stretch)
	} else if slot := random.IntN(r.Seen); slot < reservoirSize {
		r.Stretches[slot] = stretch
	}
}

func (r *Reservoir) windows() []train.Example {
	if len(r.Stretches) == 0 {
		return nil
	}
	laterPart := func(series train.Series) int { return len(series.Values) / 3 }
	return judging(train.Set{Series: r.Stretches}, rehearsedWindows, laterPart)
}

// In a model file, a stretch is a vector of its step, its anchor and then its values less the anchor,
// in units of their greatest distance from it. A model heeds no unit, so that is not kept. The file
// takes no NaN, so an empty slot is marked.
const (
	seenTensor, stretchTensor = "rehearsal.seen", "rehearsal.%d"
	stretchHeader             = 2
	emptySlot                 = 2
)

// Extras returns the reservoir as vectors to store beside a model.
func (r *Reservoir) Extras() models.Extras {
	extras := models.Extras{seenTensor: {float32(r.Seen)}}
	for i, stretch := range r.Stretches {
		extras[fmt.Sprintf(stretchTensor, i)] = encodeStretch(stretch)
	}
	return extras
}

func encodeStretch(stretch train.Series) []float32 {
	var anchor, unit float64
	if readings := slices.DeleteFunc(slices.Clone(stretch.Values), math.IsNaN); len(readings) > 0 {
		slices.Sort(readings)
		anchor = readings[len(readings)/2]
		unit = max(anchor-readings[0], readings[len(readings)-1]-anchor)
	}
	if unit == 0 {
		unit = max(1, math.Abs(anchor))
	}
	stored := []float32{float32(stretch.Step), float32(anchor / unit)}
	for _, value := range stretch.Values {
		if offset := (value - anchor) / unit; math.IsNaN(offset) {
			stored = append(stored, emptySlot)
		} else {
			stored = append(stored, float32(offset))
		}
	}
	return stored
}

// ReservoirOf reads what Extras wrote. A model that was never adapted has an empty one.
func ReservoirOf(extras models.Extras) (*Reservoir, error) {
	var r Reservoir
	if seen := extras[seenTensor]; len(seen) == 1 {
		r.Seen = int(max(0, min(seen[0], 1<<30)))
	}
	for i := range min(r.Seen, reservoirSize) {
		stored := extras[fmt.Sprintf(stretchTensor, i)]
		if len(stored) <= stretchHeader || len(stored) > stretchHeader+stretchLength {
			return nil, errors.New("the model's rehearsal set is damaged")
		}
		stretch := train.Series{Step: float64(stored[0])}
		for _, offset := range stored[stretchHeader:] {
			if offset == emptySlot {
				offset = float32(math.NaN())
			}
			stretch.Values = append(stretch.Values, float64(stored[1])+float64(offset))
		}
		r.Stretches = append(r.Stretches, stretch)
	}
	return &r, nil
}
