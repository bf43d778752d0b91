package network

import (
	"tidecast/models/tensor"
	"tidecast/window"
)

const (
	// MaxPrompts bounds a pool, and with it the time that prompts add to a forecast.
	MaxPrompts = 32
	// chosenPrompts is the most prompts that one window blends.
	chosenPrompts = 3
	// Prompts fade in over this margin of cosine, so that a forecast does not jump at a key's edge.
	promptRamp = 0.03
)

// A prompt has a gain and an offset for each unit of these states of the trunk.
const (
	earlyState = iota
	lateState
	steeredStates
)

// PromptPool steers a frozen network (Wang et al., Learning to Prompt, 2022). For a window with the
// unit query q, prompt j has the margin
//
//	mⱼ = max(0, keyⱼ·q − reachⱼ) · clamp(fenceⱼ·q + biasⱼ, 0, 1)
//
// and the prompts with the greatest margins are blended in proportion to them. Where all margins
// are 0, the network computes exactly what it would without a pool.
type PromptPool struct {
	// Keys has a unit row for each prompt, and minus its reach as the bias.
	Keys tensor.Layer
	// Fences shut out windows that are within a key's reach but of another kind than it was made for.
	Fences tensor.Layer
	// Values has a column for each prompt. Its bias stays 0.
	Values tensor.Layer
}

func (n *Network) addPromptPool() PromptPool {
	return PromptPool{
		Keys:   n.Layer("prompt.keys", n.Trunk, n.Prompts, 0),
		Fences: n.Layer("prompt.fences", n.Trunk, n.Prompts, 0),
		Values: n.Layer("prompt.values", n.Prompts, 2*steeredStates*n.Trunk, 0),
	}
}

// Match returns each task's query, which no prompt affects, and the weight that it gives each
// prompt. Both are columns. The caller resets the tape.
func (p *Pass[T]) Match(tasks []*window.Task) (query, choice tensor.Tensor) {
	_, state := p.readWindows(tasks)
	p.choosePrompts(state)
	return p.query(state), p.choice
}

// Prompt is the blend of prompts that steered the last prediction. On a learning tape it has a gradient.
func (p *Pass[T]) Prompt() tensor.Tensor { return p.prompt }

func (p *Pass[T]) query(state tensor.Tensor) tensor.Tensor {
	t, state := p.tape, state.Detached()
	return t.Mul(state, p.ratio(p.one, t.Sqrt(t.MatMul(state.T(), state))))
}

func (p *Pass[T]) choosePrompts(state tensor.Tensor) {
	if p.Prompts == 0 {
		return
	}
	t, pool := p.tape, &p.PromptPool
	mark := t.Mark()
	query := p.query(state)
	margins := t.Mul(t.ReLU(pool.Keys, query), t.Clamp(t.Linear(pool.Fences, query), 0, 1)).Detached()
	// A prompt's rank is the number of others with a greater margin.
	ranks := t.SumAcross(t.IfGreater(margins.T(), margins, p.one))
	margins = t.IfGreater(t.Const(chosenPrompts), ranks, margins)
	p.choice = t.Keep(mark, t.Div(margins, t.AtLeast(t.SumDown(margins), promptRamp)))
	p.prompt = t.Watch(t.Linear(pool.Values, p.choice))
}

// steer returns state·(1 + gain) + offset.
func (p *Pass[T]) steer(state tensor.Tensor, which int) tensor.Tensor {
	if p.Prompts == 0 {
		return state
	}
	part := rowReader{Tensor: p.prompt.RowSpan(2*which*p.Trunk, 2*p.Trunk)}
	return p.tape.MulAdd(state, part.next(p.Trunk), p.tape.Add(state, part.next(p.Trunk)))
}
