package main

import (
	"errors"
	"math/rand/v2"
	"slices"
)

// A task from a recording is so many readings, so many rows apart. Half as many make the support.
const stretchPoints, stretchStride = 10, 5

// recording is a series scaled to run from 0 to 1.
type recording []float64

// stretch draws evenly spaced readings from between two rows. Each gets its input from its row in
// the recording and its place in the stretch.
func (r recording) stretch(random *rand.Rand, from, to int, input func(row, place int) float64) (p points) {
	start := from + random.IntN(to-from-(stretchPoints-1)*stretchStride)
	for i := range stretchPoints {
		row := start + i*stretchStride
		p.add(input(row, i), r[row])
	}
	return p
}

// resampled makes the authors' kind of task: its support is drawn from its query, with replacement.
func (p points) resampled(random *rand.Rand) task {
	var support points
	for range len(p.x) / 2 {
		i := random.IntN(len(p.x))
		support.add(float64(p.x[i]), float64(p.y[i]))
	}
	return task{support, p}
}

// protocol is a way to train and test on a recording.
type protocol struct {
	name     string
	training func(*rand.Rand) points
	testing  func(*rand.Rand) task
}

// protocols returns that of the authors' code, which tests on the training rows, and a forecast of
// rows that training never saw.
func (r recording) protocols(s *study) []protocol {
	nearlyAll, most := len(r)*99/100, len(r)*7/10
	// The authors feed raw row numbers. At a short run's learning rate, those leave DKT learning nothing.
	byRow := func(row, _ int) float64 { return choose(s, 10*float64(row)/float64(len(r))-5, float64(row)) }
	byPlace := func(_, place int) float64 { return float64(place - stretchPoints/2) }
	authors := func(random *rand.Rand) points { return r.stretch(random, 0, nearlyAll, byRow) }
	return []protocol{
		{"authors'", authors, func(random *rand.Rand) task { return authors(random).resampled(random) }},
		{
			"held out", func(random *rand.Rand) points { return r.stretch(random, 0, most, byPlace) },
			func(random *rand.Rand) task { return r.stretch(random, most, len(r), byPlace).split(stretchPoints / 2) },
		},
	}
}

// The quoted figures are a reader's notes on table 4 of the NGGP paper, which we could not confirm.
func (s *study) nasdaq() error {
	return s.compareOnRecording("nasdaq", "nasdaq100-ndx.csv.gz", "NDX",
		"NASDAQ100 (quoted out of range, DKT and NGGP: MSE×100 0.181 and 0.016, joint NLL 1.049 and -2.978)")
}

func (s *study) eeg() error {
	return s.compareOnRecording("eeg", "eeg-ssvep-A001SB1_1.csv.gz", "AF4", "EEG (quoted in range, DKT and NGGP: joint NLL -1.640 and -1.715)")
}

func (s *study) compareOnRecording(name, file, series, title string) error {
	readings, err := s.readSeries(file, series, 10*stretchPoints*stretchStride)
	if err != nil {
		return err
	}
	r := recording(values(readings))
	low, high := slices.Min(r), slices.Max(r)
	for i := range r {
		r[i] = (r[i] - low) / (high - low)
	}
	results := newTable(title, "model", "protocol", "MSE×100", "joint NLL", "held-out NLL")
	var panels []panel
	for _, p := range r.protocols(s) {
		for _, method := range methods {
			m, err := s.trainDeepGP(name+" "+p.name, method, rbf, 3000, p.training)
			if err != nil {
				return err
			}
			ours := s.score(m, name+p.name, manyTasks, p.testing)
			results.add(m.name, p.name, 100*ours.mse, ours.joint, ours.heldOut)
			panels = append(panels, m.illustrate(m.name+", "+p.name, p.testing(s.random("example", name))))
		}
	}
	return errors.Join(s.print(results), s.figure(name, 2, panels...))
}
