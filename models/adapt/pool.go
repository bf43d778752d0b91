package adapt

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"tidecast/models"
	"tidecast/models/network"
	"tidecast/models/tensor"
	"tidecast/models/train"
	"tidecast/window"
)

// Grow returns a frozen copy of the model whose pool has the listed prompts of its own, and then so
// many empty ones, which no window chooses.
func Grow(from *models.Model, kept []int, added int) (*network.Network, []float32) {
	old, architecture := from.Network, from.Network.Architecture
	architecture.Prompts = len(kept) + added
	n := network.New(architecture)
	weights := make([]float32, n.Size)
	copy(weights[:n.PromptPool.Keys.Weights.At], from.Weights)
	for _, w := range n.Weights {
		w.Frozen = true
	}
	for j, was := range kept {
		for _, layers := range [][2]tensor.Layer{{n.PromptPool.Keys, old.PromptPool.Keys}, {n.PromptPool.Fences, old.PromptPool.Fences}} {
			copy(row(layers[0].Weights, weights, j), row(layers[1].Weights, from.Weights, was))
			copy(row(layers[0].Bias, weights, j), row(layers[1].Bias, from.Weights, was))
		}
		for i := range n.PromptPool.Values.Weights.Rows {
			row(n.PromptPool.Values.Weights, weights, i)[j] = row(old.PromptPool.Values.Weights, from.Weights, i)[was]
		}
	}
	return n, weights
}

func row(w *tensor.Weight, all []float32, i int) []float32 {
	return tensor.Of(w, all)[i*w.Cols:][:w.Cols]
}

func (p plane) store(layer tensor.Layer, weights []float32, j int) {
	for i, value := range p.normal {
		row(layer.Weights, weights, j)[i] = float32(value)
	}
	row(layer.Bias, weights, j)[0] = float32(p.bias)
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
