package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"tidecast/models/kernel"
	"tidecast/models/tensor"
)

// A table is one large problem with little noise, so it takes a float64 tape of one lane.
type tableTape = tensor.Tape[float64]

// parameter puts a learnt, positive tensor on a tape.
type parameter func(*tableTape) tensor.Tensor

// primitive puts a learnt kernel on a tape.
type primitive func(*tableTape) kernel.Kernel[float64]

// nkn lays out a Neural Kernel Network with the starting values of the authors' code.
type nkn struct {
	layout tensor.Layout
	// lengths holds a typical distance along each input, which lengthscales start as multiples of.
	lengths    []float64
	noise      parameter
	primitives []primitive
	layers     [][2]parameter
}

// newNKN takes the training inputs, a row for each point.
func newNKN(x *mat.Dense) *nkn {
	n, dimensions := x.Dims()
	m := &nkn{}
	gaps := make([]float64, 0, n*n/2)
	for d := range dimensions {
		gaps = gaps[:0]
		for i := range n {
			for j := range i {
				gaps = append(gaps, math.Abs(x.At(i, d)-x.At(j, d)))
			}
		}
		slices.Sort(gaps)
		m.lengths = append(m.lengths, cmp.Or(math.Sqrt(float64(dimensions))*gaps[len(gaps)/2], 1))
	}
	m.noise = m.positive(1, 1, constant(0.1))
	return m
}

func (m *nkn) positive(rows, cols int, start func(*rand.Rand, int) float64) parameter {
	const floor = 1e-6
	w := m.layout.Add(fmt.Sprint(len(m.layout.Weights)), rows, cols, func(random *rand.Rand, i int) float64 {
		return math.Log(math.Expm1(start(random, i) - floor))
	})
	return func(t *tableTape) tensor.Tensor { return t.Shift(softplus(t, t.Weight(w)), floor) }
}

func (m *nkn) scales(multiple float64) parameter {
	return m.positive(len(m.lengths), 1, func(_ *rand.Rand, d int) float64 { return multiple * m.lengths[d] })
}

func (m *nkn) linear() primitive {
	variances := m.positive(len(m.lengths), 1, constant(1))
	return func(t *tableTape) kernel.Kernel[float64] { return kernel.Linear[float64]{Variances: variances(t)} }
}

func (m *nkn) rbf(length float64) primitive {
	variance, lengthscales := m.positive(1, 1, constant(1)), m.scales(length)
	return func(t *tableTape) kernel.Kernel[float64] {
		return kernel.Stationary[float64]{Profile: kernel.RBF[float64], Variance: variance(t), Lengthscales: lengthscales(t)}
	}
}

func (m *nkn) rational(length, startingAlpha float64) primitive {
	variance, lengthscales, alpha := m.positive(1, 1, constant(1)), m.scales(length), m.positive(1, 1, constant(startingAlpha))
	return func(t *tableTape) kernel.Kernel[float64] {
		return kernel.Rational[float64]{Variance: variance(t), Lengthscales: lengthscales(t), Alpha: alpha(t)}
	}
}

// periodic is for a single input. The authors' lengthscale is half of package kernel's.
func (m *nkn) periodic(length float64) primitive {
	variance, lengthscale, period := m.positive(1, 1, constant(1)), m.scales(length), m.scales(length)
	return func(t *tableTape) kernel.Kernel[float64] {
		return kernel.Seasonal[float64]{Variance: variance(t), Lengthscale: t.Scale(lengthscale(t), 2), Period: period(t)}
	}
}

// The widths of the linear layers: the paper's network, and a weighted sum.
var networkWidths, sumWidths = []int{8, 4, 1}, []int{1}

// stack completes the network with linear layers of these widths over the primitives.
func (m *nkn) stack(widths []int, primitives ...primitive) {
	m.primitives = primitives
	inputs := len(primitives)
	for _, outputs := range widths {
		even := 1 / float64(inputs)
		weights := m.positive(outputs, inputs, func(random *rand.Rand, _ int) float64 { return even * uniform(random, 0.5, 1.5) })
		m.layers = append(m.layers, [2]parameter{weights, m.positive(outputs, 1, constant(0.01))})
		inputs = outputs / 2
	}
}

func (m *nkn) kernel(t *tableTape) (network kernel.Network[float64]) {
	for _, p := range m.primitives {
		network.Primitives = append(network.Primitives, p(t))
	}
	for _, layer := range m.layers {
		network.Layers = append(network.Layers, kernel.Layer{Weights: layer[0](t), Bias: layer[1](t)})
	}
	return network
}
