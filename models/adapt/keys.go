package adapt

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"tidecast/models/train"
	"tidecast/window"
)

// Shares of a key's own windows: those beyond its reach, those that its fence shuts out, and those
// that it does not let in fully.
const beyondReach, shutOut, inDoubt = 0.01, 0.03, 0.2

// plane is the function normal·query + bias.
type plane struct {
	normal []float64
	bias   float64
}

// gate decides which windows get one prompt.
type gate struct{ key, fence, paces plane }

// learnKeys starts from the clusters' centres and descends 1 − cos(query, key) for the key that each
// window chooses. The frequency penalty multiplies that distance by the key's share of the choices
// so far, so that no prompt is left with too few windows to learn from.
func learnKeys(centres, queries [][]float64, random *rand.Rand) [][]float64 {
	const rate = 0.01
	keys, chosen, penalised := make([][]float64, len(centres)), make([]float64, len(centres)), make([]float64, len(centres))
	for j, centre := range centres {
		keys[j], chosen[j] = slices.Clone(centre), 1
	}
	for done, i := range random.Perm(len(queries)) {
		for j, key := range keys {
			penalised[j] = (1 - floats.Dot(key, queries[i])) * chosen[j]
		}
		j := floats.MinIdx(penalised)
		chosen[j]++
		floats.AddScaled(keys[j], rate*(1-float64(done)/float64(len(queries))), queries[i])
		normalise(keys[j])
	}
	return keys
}

// newGates gives each key the reach of its own windows, and as a fence Fisher's discriminant between
// those and the strangers. Cosines alone cannot tell the two apart: most of a query describes the
// window's latest moves, which all kinds of series share.
func newGates(keys [][]float64, windows []train.Example, queries, strangers [][]float64) ([]gate, error) {
	// The strangers' scatter counts for less than the windows' own, since it is made up.
	const strangersWeight, shrinkage = 0.3, 0.02
	groups, strange := partition(keys, queries), meanOf(strangers)
	var within [][]float64
	for _, members := range groups {
		within = append(within, centred(pick(queries, members))...)
	}
	scatter, wider := covariance(within), covariance(strangers)
	wider.ScaleSym(strangersWeight, wider)
	scatter.AddSym(scatter, wider)
	width := len(strange)
	ridge := shrinkage*mat.Trace(scatter)/float64(width) + 1e-12
	for i := range width {
		scatter.SetSym(i, i, scatter.At(i, i)+ridge)
	}
	var factor mat.Cholesky
	if !factor.Factorize(scatter) {
		return nil, errors.New("the model gives these series features that are not finite")
	}

	var gates []gate
	for _, members := range groups {
		own := pick(queries, members)
		mean := meanOf(own)
		key, normal := keys[nearest(keys, mean)], make([]float64, width)
		floats.Sub(mean, strange)
		if err := factor.SolveVecTo(mat.NewVecDense(width, normal), mat.NewVecDense(width, mean)); err != nil {
			return nil, err
		}
		shut, open := quantileAlong(normal, own, shutOut), quantileAlong(normal, own, inDoubt)
		// The windows of a series that repeats itself may all be the same, and must still be let in.
		shut = min(shut, open-1)
		floats.Scale(1/(open-shut), normal)
		reach := min(quantileAlong(key, own, beyondReach), 0.95)
		gates = append(gates, gate{key: plane{key, -reach}, fence: plane{normal, -shut / (open - shut)}, paces: pacesOf(windows, members)})
	}
	return gates, nil
}

// pacesOf spans the steps of some windows, and of their variations. Two kinds of series can give like
// queries at unlike steps, such as households by the minute and by the half hour.
func pacesOf(windows []train.Example, members []int) plane {
	const factor, slack = fastestVariation + 1, 1e-4
	low, high := math.Inf(1), 0.0
	for _, i := range members {
		pace := float64(windows[i].Traits[window.TraitPace])
		low, high = min(low, pace/factor-slack), max(high, pace*factor+slack)
	}
	return plane{[]float64{2 / (high - low)}, -(high + low) / (high - low)}
}

func centred(vectors [][]float64) [][]float64 {
	mean, result := meanOf(vectors), make([][]float64, len(vectors))
	for i, vector := range vectors {
		result[i] = floats.SubTo(make([]float64, len(mean)), vector, mean)
	}
	return result
}

// covariance is estimated from a few thousand of the vectors, evenly spaced.
func covariance(vectors [][]float64) *mat.SymDense {
	count := min(len(vectors), 4096)
	sample := mat.NewDense(count, len(vectors[0]), nil)
	for i := range count {
		sample.SetRow(i, vectors[i*len(vectors)/count])
	}
	var result mat.SymDense
	stat.CovarianceMatrix(&result, sample, nil)
	return &result
}

func quantileAlong(direction []float64, vectors [][]float64, level float64) float64 {
	lengths := make([]float64, len(vectors))
	for i, vector := range vectors {
		lengths[i] = floats.Dot(direction, vector)
	}
	slices.Sort(lengths)
	return stat.Quantile(level, stat.Empirical, lengths, nil)
}
