package network

import (
	"tidecast/models/tensor"
	"tidecast/window"
)

const (
	// MaxPrompts bounds a pool, and with it the time that prompts add to a forecast.
	MaxPrompts = 24
	// chosenPrompts is the most prompts that one window blends.
	chosenPrompts = 3
	// promptRank is the number of directions in which a prompt reads a state, and in which it moves it.
	promptRank = 3
	// Prompts fade in over this margin of cosine, so that a forecast does not jump at a key's edge.
	promptRamp = 0.03
)

// A prompt adds a term of low rank to each of these states of the trunk.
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
// or 0 if the window's pace is outside the prompt's range. The prompts with the greatest margins
// are blended in proportion to them. Where all margins are 0, the network computes exactly what it
// would without a pool.
type PromptPool struct {
	// Keys has a unit row for each prompt, and minus its reach as the bias.
	Keys tensor.Layer
	// Fences shut out windows that are within a key's reach but of another kind than it was made for.
	Fences tensor.Layer
	// Paces takes each prompt's range of paces to (−1, 1).
	Paces tensor.Layer
	// Reads has promptRank rows for each prompt, and Writes as many columns. The bias of Writes stays 0.
	Reads, Writes [steeredStates]tensor.Layer
}

func (n *Network) addPromptPool() PromptPool {
	pool := PromptPool{Keys: n.Layer("prompt.keys", n.Trunk, n.Prompts, 0), Fences: n.Layer("prompt.fences", n.Trunk, n.Prompts, 0)}
	pool.Paces = n.Layer("prompt.paces", 1, n.Prompts, 0)
	for state, name := range [steeredStates]string{"prompt.early", "prompt.late"} {
		pool.Reads[state] = n.Layer(name+".reads", n.Trunk, n.Prompts*promptRank, 0)
		pool.Writes[state] = n.Layer(name+".writes", n.Prompts*promptRank, n.Trunk, 0)
	}
	return pool
}

// Match returns each task's query, which no prompt affects, and the weight that it gives each
// prompt. Both are columns. The caller resets the tape.
func (p *Pass[T]) Match(tasks []*window.Task) (query, choice tensor.Tensor) {
	_, state := p.readWindows(tasks)
	p.choosePrompts(state)
	return p.query(state), p.choice
}

func (p *Pass[T]) query(state tensor.Tensor) tensor.Tensor {
	t, state := p.tape, state.Detached()
	return t.Mul(state, p.ratio(p.one, t.Sqrt(t.MatMul(state.T(), state))))
}

func (p *Pass[T]) choosePrompts(state tensor.Tensor) {
	if p.Prompts == 0 {
		return
	}
	t, pool := p.tape, &p.PromptPool
	query := p.query(state)
	margins := t.Mul(t.ReLU(pool.Keys, query), t.Clamp(t.Linear(pool.Fences, query), 0, 1)).Detached()
	margins = t.IfGreater(p.one, t.Abs(t.Linear(pool.Paces, p.in.traits.Row(window.TraitPace))), margins)
	// A prompt's rank is the number of others with a greater margin.
	ranks := t.SumAcross(t.IfGreater(margins.T(), margins, p.one))
	margins = t.IfGreater(t.Const(chosenPrompts), ranks, margins)
	p.choice = t.Div(margins, t.AtLeast(t.SumDown(margins), promptRamp))
}

// steer returns state + Σⱼ choiceⱼ·Writesⱼ·(Readsⱼ·state + biasⱼ).
func (p *Pass[T]) steer(state tensor.Tensor, which int) tensor.Tensor {
	if p.Prompts == 0 {
		return state
	}
	t, pool := p.tape, &p.PromptPool
	read := t.Mul(t.Linear(pool.Reads[which], state).Reshape(p.Prompts, promptRank), p.choice)
	return t.LinearPlus(pool.Writes[which], read.Reshape(p.Prompts*promptRank, 1), state)
}
