package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// arena hands out views of one slice at odd offsets, with NaNs between them to catch strays.
type arena struct {
	data   []float32
	random *rand.Rand
}

func (a *arena) view(rows, cols, lanes int, low, high float32) View {
	a.data = append(a.data, slices.Repeat([]float32{float32(math.NaN())}, 1+a.random.IntN(20))...)
	view := View{At: len(a.data), Row: cols * lanes, Col: lanes}
	for range rows * cols * lanes {
		a.data = append(a.data, low+(high-low)*a.random.Float32())
	}
	a.data = append(a.data, float32(math.NaN()))
	return view
}

// strided sometimes transposes, repeats or reverses a view.
func (a *arena) strided(rows, cols int, low, high float32) View {
	switch a.random.IntN(5) {
	case 0:
		return a.view(cols, rows, Lanes, low, high).Transposed()
	case 1:
		return View{At: a.view(1, cols, Lanes, low, high).At, Col: Lanes}
	case 2:
		view := a.view(rows, cols, Lanes, low, high)
		return View{view.cell(rows-1, cols-1), -view.Row, -view.Col}
	}
	return a.view(rows, cols, Lanes, low, high)
}

// matchesPortable runs a kernel, set up afresh at awkward sizes, in each instruction set.
func matchesPortable(t *testing.T, setUp func(a *arena, shape Shape, depth int) func(data []float32)) {
	t.Helper()
	defer func(set *instructionSet) { active = set }(active)
	rapid.Check(t, func(t *rapid.T) {
		a := &arena{random: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))}
		kernel := setUp(a, Shape{1 + a.random.IntN(19), 1 + a.random.IntN(19), Lanes}, 1+a.random.IntN(19))
		want := slices.Clone(a.data)
		active = portable
		kernel(want)
		for _, active = range supported() {
			got := slices.Clone(a.data)
			kernel(got)
			for i := range got {
				g, w := float64(got[i]), float64(want[i])
				if math.IsNaN(g) != math.IsNaN(w) || math.Abs(g-w) > 3e-6*(1+math.Abs(w)) {
					t.Fatalf("%s: number %d is %v, want %v", active.name, i, g, w)
				}
			}
		}
	})
}

func TestApply(t *testing.T) {
	for op := range opCount {
		matchesPortable(t, func(a *arena, shape Shape, _ int) func([]float32) {
			high := float32(math.Pow(80, a.random.Float64()))
			if op.Sums() {
				high = 1 // Large terms that cancel would show how each form rounds.
			}
			low := -high
			if op == Log || op == Sqrt {
				low = 1e-20
			}
			dst, x := a.view(shape.Rows, shape.Cols, Lanes, 0, 1), a.strided(shape.Rows, shape.Cols, low, high)
			y, z := a.strided(shape.Rows, shape.Cols, 0.1, 1), a.strided(shape.Rows, shape.Cols, 1, 2)
			if op.Sums() {
				dst.Col = 0
			}
			if op == IfGreater || op == SumIfGreater {
				a.data[x.At] = float32(math.NaN())
			}
			return func(data []float32) { Apply(op, data, shape, dst, x, y, z) }
		})
	}
}

func TestProduct(t *testing.T) {
	matchesPortable(t, func(a *arena, shape Shape, depth int) func([]float32) {
		dst, plus := a.view(shape.Rows, shape.Cols, Lanes, 0, 1), a.strided(shape.Rows, shape.Cols, -1, 1)
		left, right := a.strided(shape.Rows, depth, -1, 1), a.strided(depth, shape.Cols, -1, 1)
		return func(data []float32) { Product(data, shape, depth, -1, dst, plus, left, right) }
	})
}

func TestDense(t *testing.T) {
	matchesPortable(t, func(a *arena, shape Shape, depth int) func([]float32) {
		dst, plus := a.view(shape.Rows, shape.Cols, Lanes, 0, 1), a.strided(shape.Rows, shape.Cols, -1, 1)
		weights, bias, x := a.view(depth, shape.Rows, 1, -1, 1).Transposed(), a.view(shape.Rows, 1, 1, -1, 1), a.view(depth, shape.Cols, Lanes, -1, 1)
		return func(data []float32) {
			in := func(view View) Matrix[float32] { return Matrix[float32]{data, view} }
			Dense(shape, depth, -0.5, in(dst), in(plus), in(weights), in(bias), in(x))
		}
	})
}

func TestPiecewise(t *testing.T) {
	matchesPortable(t, func(a *arena, shape Shape, knotCount int) func([]float32) {
		dst, x := a.view(shape.Rows, 1, Lanes, 0, 1), a.view(shape.Rows, 1, Lanes, -1, float32(knotCount)+1)
		knots, offsets, slopes := a.view(knotCount, 1, Lanes, 0, 1), a.view(knotCount+1, 1, Lanes, -1, 1), a.view(knotCount+1, 1, Lanes, 0, 1)
		for i := range knotCount * Lanes {
			a.data[knots.At+i] += float32(i / Lanes)
		}
		return func(data []float32) {
			run := func(view View, cells int) []float32 { return data[view.At:][:cells*Lanes] }
			Piecewise(Lanes, run(dst, shape.Rows), run(x, shape.Rows), run(knots, knotCount), run(offsets, knotCount+1), run(slopes, knotCount+1))
		}
	})
}

func TestTranspose(t *testing.T) {
	matchesPortable(t, func(a *arena, shape Shape, padding int) func([]float32) {
		dst, src := a.view(shape.Cols, shape.Rows, 1, 0, 1), a.view(shape.Rows, shape.Cols+padding, 1, 0, 1)
		return func(data []float32) { Transpose(data[dst.At:], data[src.At:], shape.Rows, shape.Cols, src.Row) }
	})
}
