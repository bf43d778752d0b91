package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
)

// sines is a family of tasks: A·sin(x + φ), with noise.
type sines struct {
	name string
	// mixed noise grows with |x + φ|.
	mixed bool
	// published holds MSE and joint NLL for each model, in range and then out of it. They are the
	// saved outputs of notebooks/Sines_results.ipynb in gmum/non-gaussian-gaussian-processes.
	published map[string][2]scores
}

var (
	standardNoise = sines{name: "sines", published: map[string][2]scores{
		"DKT RBF":        {{mse: 1.357, joint: -0.760}, {mse: 2.942, joint: -0.694}},
		"DKT spectral":   {{mse: 0.019, joint: -0.835}, {mse: 0.036, joint: -0.698}},
		"DKT NN-linear":  {{mse: 0.024, joint: -0.732}, {mse: 6.614, joint: 38.385}},
		"NGGP RBF":       {{mse: 1.020, joint: -0.736}, {mse: 3.020, joint: -0.653}},
		"NGGP spectral":  {{mse: 0.018, joint: -0.833}, {mse: 0.026, joint: -0.799}},
		"NGGP NN-linear": {{mse: 0.038, joint: -0.727}, {mse: 7.335, joint: 29.859}},
	}}
	mixedNoise = sines{name: "mixed", mixed: true, published: map[string][2]scores{
		"DKT RBF":        {{mse: 1.569, joint: 0.479}, {mse: 2.985, joint: 2.006}},
		"DKT spectral":   {{mse: 0.175, joint: 0.366}, {mse: 1.328, joint: 1.574}},
		"DKT NN-linear":  {{mse: 0.181, joint: 0.453}, {mse: 5.849, joint: 8.636}},
		"NGGP RBF":       {{mse: 1.303, joint: 0.327}, {mse: 3.899, joint: 1.825}},
		"NGGP spectral":  {{mse: 0.218, joint: 0.435}, {mse: 1.137, joint: 1.347}},
		"NGGP NN-linear": {{mse: 0.195, joint: 0.170}, {mse: 4.738, joint: 2.919}},
	}}
)

// Training sees x from −5 to 5. Out of range, tests go on to 10.
var sineRanges = [...]struct {
	name string
	end  float64
}{{"in", 5}, {"out", 10}}

// sinesSteps is how long NGGP trains on them in the default run.
const sinesSteps = 4000

func (f sines) draw(random *rand.Rand, count int, end float64) (p points) {
	amplitude, phase := uniform(random, 0.1, 5), uniform(random, 0, math.Pi)
	for range count {
		x, noise := uniform(random, -5, end), 0.1*random.NormFloat64()
		if f.mixed {
			noise *= math.Abs(x + phase)
		}
		p.add(x, amplitude*math.Sin(x+phase)+noise)
	}
	return p
}

func (f sines) training(random *rand.Rand) points { return f.draw(random, 10, 5) }

// testing follows the authors, whose 200 query points include the 5 of the support.
func (f sines) testing(end float64) func(*rand.Rand) task {
	return func(random *rand.Rand) task {
		p := f.draw(random, 200, end)
		return task{p.slice(0, 5), p}
	}
}

// compare trains and scores every model. It returns the scores in range, by method and kernel.
func (f sines) compare(s *study, title string) (map[string]map[string]scores, error) {
	results := newTable(title, "model", "range", "MSE", "published", "joint NLL", "published", "held-out NLL")
	inRange := map[string]map[string]scores{dkt: {}, nggp: {}}
	var panels []panel
	for _, method := range methods {
		for _, kernelName := range []string{rbf, spectral, nnLinear} {
			m, err := s.trainDeepGP(f.name, method, kernelName, sinesSteps, f.training)
			if err != nil {
				return nil, err
			}
			for i, r := range sineRanges {
				ours, theirs := s.score(m, f.name+r.name, manyTasks, f.testing(r.end)), f.published[m.name][i]
				results.add(m.name, r.name, ours.mse, theirs.mse, ours.joint, theirs.joint, ours.heldOut)
				if i == 0 {
					inRange[method][kernelName] = ours
				}
			}
			panels = append(panels, m.illustrate(m.name, f.testing(5)(s.random("example", f.name))))
		}
	}
	return inRange, errors.Join(s.print(results), s.figure(f.name, 3, panels...))
}

func (s *study) standardSines() error {
	results, err := standardNoise.compare(s, "Sines")
	if err != nil {
		return err
	}
	for _, method := range methods {
		r := results[method][spectral]
		s.claim(r.mse <= 0.03 && r.joint <= -0.8, fmt.Sprintf("in range, spectral %s has MSE at most 0.03 and joint NLL at most -0.80", method))
	}
	return nil
}

func (s *study) mixedSines() error {
	results, err := mixedNoise.compare(s, "Sines with mixed noise")
	if err != nil {
		return err
	}
	best := func(method string) float64 {
		return min(results[method][rbf].joint, results[method][spectral].joint, results[method][nnLinear].joint)
	}
	s.claim(best(nggp) <= 0.2 && best(nggp) < best(dkt), "in range, the best NGGP has joint NLL at most 0.20, and below the best DKT's")
	return nil
}
