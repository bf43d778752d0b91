package window

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// folds is the number of stretches of time that take turns at being held out.
	folds = 4
	// fading is the weight of a stretch relative to the next newer one.
	fading = 0.6
	// ridge is the penalty on standardised weights, in rows.
	ridge = 4
	// chanceRows over the number of rows is a gain that luck may bring.
	chanceRows = 48
)

// regression is a ridge regression that is only believed as far as it predicts rows that it was not
// fitted to. A row holds controls, then inputs, then targets; rows run from newest to oldest.
type regression struct {
	width int
	rows  []float64
	// group is the number of neighbouring regressors, after the first, that stem from one series.
	group int
	// minGain is the share of the held-out squared error that the inputs must remove to be used.
	minGain float64
}

// add keeps a copy of a row, if it is complete.
func (r *regression) add(row []float64) {
	if finite(floats.Sum(row)) {
		r.rows = append(r.rows, row...)
	}
}

// solve gives for each target the weights, on controls and inputs, of what the inputs add to a
// prediction from the controls alone. They are zero unless that helps out of sample.
func (r *regression) solve(controls, targets int) [][]float64 {
	count, regressors := len(r.rows)/r.width, r.width-targets
	weights := make([][]float64, targets)
	for t := range weights {
		weights[t] = make([]float64, regressors)
	}
	if count < 2*regressors {
		return weights
	}
	scales := r.standardise(regressors)
	parts, whole := r.grams()
	trials := make([]trial, targets)
	for _, part := range parts {
		var rest mat.Dense
		rest.Sub(whole, part)
		base, added := fitGram(&rest, controls, regressors)
		for t := range trials {
			trials[t].add(part, base.ColView(t), added.ColView(t))
		}
	}
	_, added := fitGram(whole, controls, regressors)
	for t, trial := range trials {
		for i, belief := 0, trial.belief(max(r.minGain, chanceRows/float64(count))); i < regressors && belief > 0; i++ {
			weights[t][i] = belief * added.At(i, t) * scales[regressors+t] / scales[i]
		}
	}
	return weights
}

// standardise scales each column to a mean size of 1, gives those scales, and shrinks any row so
// extreme that it would decide the fit by itself.
func (r *regression) standardise(regressors int) []float64 {
	const extreme = 12
	scales, count := make([]float64, r.width), float64(len(r.rows)/r.width)
	for i := range scales {
		scales[i] = 1
	}
	for range 2 { // Glitches inflate the first scales.
		sizes := make([]float64, r.width)
		for row := range slices.Chunk(r.rows, r.width) {
			for i, x := range row {
				sizes[i] += math.Abs(x) / count
			}
		}
		// A group shares one scale, so that the penalty holds down a regressor that is seldom active.
		for group := range slices.Chunk(sizes[1:regressors], r.group) {
			size := slices.Max(group)
			for i := range group {
				group[i] = size
			}
		}
		for i, size := range sizes {
			if size == 0 {
				sizes[i] = 1
			}
		}
		floats.Mul(scales, sizes)
		for row := range slices.Chunk(r.rows, r.width) {
			floats.Div(row, sizes)
			if size := floats.Norm(row, math.Inf(1)); size > extreme {
				floats.Scale(extreme*extreme/(size*size), row)
			}
		}
	}
	return scales
}

// grams gives RᵀR, faded by age, for each fold's rows R, and the sum of those.
func (r *regression) grams() (parts [folds]*mat.SymDense, whole *mat.Dense) {
	count := len(r.rows) / r.width
	whole = mat.NewDense(r.width, r.width, nil)
	for f := range parts {
		from, to := f*count/folds, (f+1)*count/folds
		parts[f] = new(mat.SymDense)
		parts[f].SymOuterK(math.Pow(fading, float64(f)), mat.NewDense(to-from, r.width, r.rows[from*r.width:to*r.width]).T())
		whole.Add(whole, parts[f])
	}
	return parts, whole
}

// fitGram gives a column for each target, as weights on whole rows: base yields the error that the
// controls leave, and added what the inputs change in the prediction.
func fitGram(gram *mat.Dense, controls, regressors int) (base, added *mat.Dense) {
	width, _ := gram.Dims()
	fit := func(n int) *mat.Dense {
		penalised := mat.NewSymDense(n, mat.DenseCopyOf(gram.Slice(0, n, 0, n)).RawMatrix().Data)
		for i := range n {
			penalised.SetSym(i, i, penalised.At(i, i)+ridge)
		}
		var factor mat.Cholesky
		var solution mat.Dense
		weights := mat.NewDense(width, width-regressors, nil)
		if factor.Factorize(penalised) && factor.SolveTo(&solution, gram.Slice(0, n, regressors, width)) == nil {
			weights.Copy(&solution)
		}
		return weights
	}
	base, added = fit(controls), fit(regressors)
	added.Sub(added, base)
	base.Scale(-1, base)
	for t := range width - regressors {
		base.Set(regressors+t, t, 1)
	}
	return base, added
}

// trial sums, over held-out rows, the products of the error e that the controls leave and the
// correction c that the inputs offer.
type trial struct {
	ee, ec, cc float64
	wins       int
}

func (t *trial) add(gram mat.Matrix, base, added mat.Vector) {
	ec := mat.Inner(base, gram, added)
	t.ee, t.ec, t.cc = t.ee+mat.Inner(base, gram, base), t.ec+ec, t.cc+mat.Inner(added, gram, added)
	if ec > 0 {
		t.wins++
	}
}

// belief is the share of the correction that would have been best, or 0 if it did not plainly help.
func (t *trial) belief(minGain float64) float64 {
	share := min(t.ec/t.cc, 1)
	gain := share * (2*t.ec - share*t.cc) / t.ee
	if t.wins >= folds-1 && share > 0 && gain > minGain {
		return share
	}
	return 0
}
