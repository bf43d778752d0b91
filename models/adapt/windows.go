package adapt

import (
	"fmt"
	"math/rand/v2"

	"tidecast/models/train"
	"tidecast/window"
)

const (
	// heldBackShare is the newest share of each series.
	heldBackShare = 0.2
	// A window takes about 8 KB.
	mostWindows, fewestWindows, heldBackWindows = 1 << 14, 256, 2048
	windowsOfAVariation                         = 64
)

// Windows are the examples of a run. No answer in Learn lies in the held-back part of its series.
// Varied come from variations of the parts that Learn comes from.
type Windows struct{ Learn, Varied, HeldBack, Earlier []train.Example }

// Cut takes as many windows from each set, enough for a run of so many tasks.
func Cut(sets []train.Set, tasks int, random *rand.Rand) (*Windows, error) {
	var w Windows
	for _, set := range sets {
		older, origins := train.Set{}, 0
		for _, series := range set.Series {
			series.Values = series.Values[:heldBackFrom(series)]
			if count := len(series.Values) - train.Queries - settled(series); count > 0 {
				older.Series, origins = append(older.Series, series), origins+count
			}
		}
		if origins < fewestWindows {
			return nil, fmt.Errorf("%s is too short to adapt to: it gives %d windows and %d are needed, as from one series of 600 readings",
				set.Name, origins, fewestWindows)
		}
		wanted := max(fewestWindows, min(tasks/3, mostWindows)/len(sets))
		w.Learn = append(w.Learn, learning(older, min(origins, wanted), random)...)
		for range wanted / windowsOfAVariation {
			w.Varied = append(w.Varied, learning(train.Set{Series: []train.Series{vary(older, random)}}, windowsOfAVariation, random)...)
		}
		w.HeldBack = append(w.HeldBack, judging(set, max(fewestWindows, heldBackWindows/len(sets)), heldBackFrom)...)
	}
	if len(w.Learn) < fewestWindows/2 {
		return nil, fmt.Errorf("the series are too sparse to adapt to: only %d windows have a reading in the next %d steps", len(w.Learn), train.Queries)
	}
	return &w, nil
}

func learning(set train.Set, count int, random *rand.Rand) []train.Example {
	return set.Spread(count, window.Capacity, settled, func() int { return train.FirstStep(random) })
}

// judging cuts windows to compare models on. Their weights are capped as in training, or else one
// series that hardly moves would decide for all.
func judging(set train.Set, count int, from func(train.Series) int) []train.Example {
	examples := set.Spread(count, window.Capacity, from, train.NextStep)
	for i := range examples {
		examples[i].Weight = min(examples[i].Weight, train.GreatestWeight)
	}
	return examples
}

func heldBackFrom(series train.Series) int {
	return max(0, len(series.Values)-max(train.Queries+8, int(heldBackShare*float64(len(series.Values)))))
}

// settled is the slot from which a series' windows are much like those that it will give from now on.
func settled(series train.Series) int { return min(window.Recent, len(series.Values)/4) }
