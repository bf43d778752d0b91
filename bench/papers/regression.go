package main

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"tidecast/models/gp"
	"tidecast/models/tensor"
)

// regression is a zero-mean GP with an NKN kernel, on a table whose last column is the target.
//
// The network holds some fifty numbers for each pair of rows, too many to keep for a whole table.
// So it runs on one tile of the covariance at a time, and a second time for the gradient.
type regression struct {
	model *nkn
	// x and y are standardised, by the centre and the scale of each column.
	x               *mat.Dense
	y               []float64
	centres, scales []float64
	whole, tiles    *tableTape
}

// newRegression leaves the model's network for the caller to stack.
func newRegression(table *mat.Dense) *regression {
	r := &regression{whole: tensor.NewTape[float64](1), tiles: tensor.NewTape[float64](1)}
	for j := range table.RawMatrix().Cols {
		centre, scale := stat.PopMeanStdDev(mat.Col(nil, j, table), nil)
		r.centres, r.scales = append(r.centres, centre), append(r.scales, cmp.Or(scale, 1))
	}
	r.x, r.y = r.standardise(table)
	r.model = newNKN(r.x)
	return r
}

func (r *regression) standardise(table *mat.Dense) (x *mat.Dense, y []float64) {
	var standard mat.Dense
	standard.Apply(func(_, j int, value float64) float64 { return (value - r.centres[j]) / r.scales[j] }, table)
	rows, cols := standard.Dims()
	return mat.DenseCopyOf(standard.Slice(0, rows, 0, cols-1)), mat.Col(nil, cols-1, &standard)
}

// inputs puts some rows of x on a tape, a column for each.
func inputs(t *tableTape, x *mat.Dense, first, count int) tensor.Tensor {
	raw := x.RawMatrix()
	return t.Compact(t.FromLanes(count, raw.Cols, raw.Data[first*raw.Stride:]).T())
}

// eachTile computes the noisy covariance on and below the diagonal. A tile's corner is at (i, j).
func (r *regression) eachTile(weights, gradients []float64, do func(i, j int, tile tensor.Tensor)) {
	const side = 32
	t, n := r.tiles, len(r.y)
	for i := 0; i < n; i += side {
		for j := 0; j <= i; j += side {
			t.Reset(weights, gradients)
			tile := r.model.kernel(t).Covariance(t, inputs(t, r.x, i, min(side, n-i)), inputs(t, r.x, j, min(side, n-j)))
			if i == j {
				tile = t.AddDiagonal(tile, r.model.noise(t))
			}
			do(i, j, tile)
		}
	}
}

// copyBlock copies between tensors of the same shape, on different tapes, whose rows are consecutive.
func copyBlock(to *tableTape, dst tensor.Tensor, from *tableTape, src tensor.Tensor) {
	for i := range src.Rows() {
		copy(to.Values(dst.Row(i)), from.Values(src.Row(i)))
	}
}

func (r *regression) condition(weights []float64) gp.Posterior[float64] {
	t := r.whole
	t.Reset(weights, nil)
	lower := t.New(len(r.y), len(r.y))
	r.eachTile(weights, nil, func(i, j int, tile tensor.Tensor) {
		copyBlock(t, lower.Block(i, tile.Rows(), j, tile.Cols()), r.tiles, tile)
	})
	return gp.Condition(t, lower, t.Column(r.y...))
}

// loss is the objective of training: the negative log likelihood for each row.
func (r *regression) loss(_ *rand.Rand, weights, gradients []float64) float64 {
	posterior, perRow := r.condition(weights), -1/float64(len(r.y))
	sensitivity := posterior.Sensitivity()
	r.eachTile(weights, gradients, func(i, j int, tile tensor.Tensor) {
		t, share := r.tiles, perRow
		if i != j {
			share *= 2 // The tile stands for its mirror image too.
		}
		pull := t.New(tile.Rows(), tile.Cols())
		copyBlock(t, pull, r.whole, sensitivity.Block(i, tile.Rows(), j, tile.Cols()))
		t.Backward(t.Mul(tile, t.Scale(pull, share)))
	})
	return perRow * r.whole.Values(posterior.LogLikelihood())[0]
}

// outcome is the prediction of held-out rows, in the target's own units.
type outcome struct{ truth, means, spreads []float64 }

func (r *regression) predict(weights []float64, table *mat.Dense) outcome {
	t, posterior, target := r.whole, r.condition(weights), len(r.scales)-1
	x, y := r.standardise(table)
	k, query := r.model.kernel(t), inputs(t, x, 0, len(y))
	prediction := posterior.Predict(k.Covariance(t, inputs(t, r.x, 0, len(r.y)), query))
	variance := t.Add(prediction.Variance(k.Covariance(t, query, query).Diagonal().T()), r.model.noise(t))
	return outcome{
		truth:   mat.Col(nil, target, table),
		means:   t.ToLanes(nil, t.Affine(prediction.Mean, r.scales[target], r.centres[target])),
		spreads: t.ToLanes(nil, t.Scale(t.Sqrt(variance), r.scales[target])),
	}
}

func (o outcome) rmse() float64 {
	return floats.Distance(o.truth, o.means, 2) / math.Sqrt(float64(len(o.truth)))
}

// logLikelihood is the mean over the rows, each by itself.
func (o outcome) logLikelihood() (mean float64) {
	for i, y := range o.truth {
		mean += distuv.Normal{Mu: o.means[i], Sigma: o.spreads[i]}.LogProb(y) / float64(len(o.truth))
	}
	return mean
}

// summarise gives the mean of a measure over repeated runs, and its standard error.
func summarise(outcomes []outcome, measure func(outcome) float64) estimate {
	values := make([]float64, len(outcomes))
	for i, o := range outcomes {
		values[i] = measure(o)
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	return estimate{mean, stat.StdErr(deviation, float64(len(values)))}
}

// authorsNKNPlan is the same for every data set.
var authorsNKNPlan = plan{steps: 20_000, rate: 1e-3}
