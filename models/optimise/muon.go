package optimise

import (
	"math"
	"slices"

	"tidecast/models/tensor"
	"tidecast/models/vector"
)

// Matrices lists the weights that suit Muon: those whose sides are whole numbers of vector cells.
func Matrices(layout *tensor.Layout) []*tensor.Weight {
	return slices.DeleteFunc(slices.Clone(layout.Weights), func(w *tensor.Weight) bool {
		return w.Frozen || w.Rows%vector.Lanes != 0 || w.Cols%vector.Lanes != 0
	})
}

// muonStep follows the momentum with all its singular values set to about 1, so that rare
// directions are learnt as fast as common ones (Jordan et al., 2024). It is as long as a step of Adam's.
func (a *Adam[T]) muonStep(w *tensor.Weight, weights, gradients []T, rate float64) {
	direction := tensor.Of(w, gradients)
	for i, mean := range tensor.Of(w, a.Mean) {
		direction[i] += meanMemory * (mean - direction[i])
	}
	a.orthogonaliser.run(direction, w.Rows, w.Cols)
	length, matrix := T(rate*0.2*math.Sqrt(float64(max(w.Rows, w.Cols)))), tensor.Of(w, weights)
	for i, d := range direction {
		matrix[i] -= length * d
	}
}

// orthogonaliser holds the buffers of the Newton–Schulz iteration X ← (a + b·XXᵀ + c·(XXᵀ)²)·X.
type orthogonaliser[T tensor.Float] struct{ turned, gram, factor []T }

func (o *orthogonaliser[T]) run(x []T, rows, cols int) {
	const iterations, a, b, c = 5, 3.4445, -4.7750, 2.0315
	var squares float64
	for _, value := range x {
		squares += float64(value) * float64(value)
	}
	for i, scale := 0, T(1/math.Sqrt(squares)); i < len(x); i++ {
		x[i] *= scale
	}
	side := min(rows, cols)
	o.turned, o.gram, o.factor = resize(o.turned, len(x)), resize(o.gram, side*side), resize(o.factor, side*side)
	for range iterations {
		vector.Transpose(o.turned, x, rows, cols, cols)
		if rows <= cols {
			multiply(o.gram, x, o.turned, side, side)
		} else {
			multiply(o.gram, o.turned, x, side, side)
		}
		multiply(o.factor, o.gram, o.gram, side, side)
		for i, g := range o.gram {
			o.factor[i] = b*g + c*o.factor[i]
		}
		for i := range side {
			o.factor[i*side+i] += a
		}
		if rows <= cols {
			multiply(o.turned, o.factor, x, rows, cols)
		} else {
			multiply(o.turned, x, o.factor, rows, cols)
		}
		copy(x, o.turned)
	}
}

func resize[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

// multiply sets dst, rows × cols, to a·b.
func multiply[T tensor.Float](dst, a, b []T, rows, cols int) {
	clear(dst)
	depth, byCells := len(a)/rows, vector.View{Row: cols, Col: vector.Lanes}
	sum := vector.Matrix[T]{Data: dst, View: byCells}
	vector.Dense(vector.Shape{Rows: rows, Cols: cols / vector.Lanes, Lanes: vector.Lanes}, depth, T(math.Inf(-1)), sum, sum,
		vector.Matrix[T]{Data: a, View: vector.View{Row: depth, Col: 1}}, vector.Matrix[T]{Data: make([]T, 1)}, vector.Matrix[T]{Data: b, View: byCells})
}
