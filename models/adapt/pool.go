package adapt

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"tidecast/models"
	"tidecast/models/network"
	"tidecast/models/tensor"
	"tidecast/models/train"
	"tidecast/window"
)

// Grow returns a copy of the model whose pool has the listed prompts of its own, and then so many
// new ones, which change nothing yet and which no window chooses. Only the prompts' terms take gradients.
func Grow(from *models.Model, kept []int, added int, random *rand.Rand) (*network.Network, []float32) {
	architecture := from.Network.Architecture
	architecture.Prompts = len(kept) + added
	n := network.New(architecture)
	pool, weights := &n.PromptPool, make([]float32, n.Size)
	copy(weights[:pool.Keys.Weights.At], from.Weights)
	for _, w := range n.Weights {
		w.Frozen = w.At < pool.Reads[0].Weights.At
	}
	// Reads and writes that were both 0 would have no gradient.
	start := tensor.Uniform(1.7 / math.Sqrt(float64(n.Trunk)))
	for _, layer := range pool.Reads {
		for i := range layer.Weights.Rows * layer.Weights.Cols {
			weights[layer.Weights.At+i] = float32(start(random, i))
		}
	}
	for j, was := range kept {
		places := slices.Concat(gatePlaces(n, j), TermPlaces(n, j, 1))
		for i, place := range slices.Concat(gatePlaces(from.Network, was), TermPlaces(from.Network, was, 1)) {
			weights[places[i]] = from.Weights[place]
		}
	}
	return n, weights
}

// TermPlaces lists where the terms of so many prompts, from the first on, lie among a network's weights.
func TermPlaces(n *network.Network, first, count int) (places []int) {
	rank := n.PromptPool.Reads[0].Weights.Rows / n.Prompts
	for state, reads := range n.PromptPool.Reads {
		places = append(places, rowPlaces(reads, first*rank, count*rank)...)
		places = append(places, blockPlaces(n.PromptPool.Writes[state].Weights, 0, n.Trunk, first*rank, count*rank)...)
	}
	return places
}

// gatePlaces lists those of a prompt's key, fence and paces, each a normal and a bias.
func gatePlaces(n *network.Network, j int) []int {
	return slices.Concat(rowPlaces(n.PromptPool.Keys, j, 1), rowPlaces(n.PromptPool.Fences, j, 1), rowPlaces(n.PromptPool.Paces, j, 1))
}

func rowPlaces(layer tensor.Layer, row, rows int) []int {
	return slices.Concat(blockPlaces(layer.Weights, row, rows, 0, layer.Weights.Cols), blockPlaces(layer.Bias, row, rows, 0, 1))
}

func blockPlaces(w *tensor.Weight, row, rows, col, cols int) []int {
	places := make([]int, rows*cols)
	for i := range places {
		places[i] = w.At + (row+i/cols)*w.Cols + col + i%cols
	}
	return places
}

func (g gate) store(n *network.Network, weights []float32, j int) {
	values := slices.Concat(g.key.normal, []float64{g.key.bias}, g.fence.normal, []float64{g.fence.bias}, g.paces.normal, []float64{g.paces.bias})
	for i, place := range gatePlaces(n, j) {
		weights[place] = float32(values[i])
	}
}

// survivors lists the prompts that stay when so many are added: all, or in a full pool those that the
// given choices use most.
func survivors(prompts, added int, choices [][]float64) []int {
	use, kept := make([]float64, prompts), make([]int, prompts)
	for _, choice := range choices {
		floats.Add(use, choice)
	}
	for j := range kept {
		kept[j] = j
	}
	slices.SortStableFunc(kept, func(a, b int) int { return cmp.Compare(use[b], use[a]) })
	kept = kept[:min(prompts, network.MaxPrompts-added)]
	slices.Sort(kept)
	return kept
}

// match returns each example's query, and the weight that it gives each of the network's prompts.
func match(n *network.Network, weights []float32, examples []train.Example) (queries, choices [][]float64) {
	tape := tensor.NewTape[float32](models.Batch)
	pass := network.NewPass(n, tape)
	var tasks []*window.Task
	appendLanes := func(all [][]float64, x tensor.Tensor) [][]float64 {
		for lane := range tasks {
			column := make([]float64, x.Rows())
			for i := range column {
				column[i] = float64(tape.Cell(x, i, 0)[lane])
			}
			all = append(all, column)
		}
		return all
	}
	for batch := range slices.Chunk(examples, models.Batch) {
		tasks = tasks[:0]
		for i := range batch {
			tasks = append(tasks, &batch[i].Task)
		}
		tape.Reset(weights, nil)
		query, choice := pass.Match(tasks)
		queries, choices = appendLanes(queries, query), appendLanes(choices, choice)
	}
	return queries, choices
}
