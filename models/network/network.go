// Package network defines the forecasters, once for training and prediction: a shared extractor
// that reads the window, a Gaussian process on the support, and a flow.
//
//	y ──warp──▶ w ──less the posterior mean, over its deviation──▶ ──tails──▶ ──continuous flow──▶ N(0, 1)
//
// NGGP has all the parts. DKT has no flow. CNP has neither process nor flow, and takes the mean of
// the support's encodings instead. docs/model.md explains each part.
//
// Each lane of the tape holds one task. Tensors over points have the support's columns first,
// then the query's.
package network

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tidecast/models/tensor"
	"tidecast/window"
)

// Architecture says which parts a network has, and how wide they are.
type Architecture struct {
	Process bool `json:"process"`
	Flow    bool `json:"flow"`
	Pool    bool `json:"pool"`
	// Kernel is one of Kernels, or empty for the usual sum.
	Kernel string `json:"kernel,omitempty"`
	// Trunk, Point and Query are the widths of the networks that run once for the window, for each
	// point, and for each query point.
	Trunk int `json:"trunk"`
	Point int `json:"point"`
	Query int `json:"query"`
	// Prompts is the size of the pool that adaptation has added.
	Prompts int `json:"prompts,omitempty"`
}

// Architectures are the ones that can be trained by name. The last leaves the process out of NGGP,
// to measure what it contributes.
var Architectures = map[string]Architecture{
	"nggp": {Process: true, Flow: true, Trunk: 128, Point: 32, Query: 96},
	"dkt":  {Process: true, Trunk: 128, Point: 32, Query: 96},
	"cnp":  {Pool: true, Trunk: 96, Point: 32, Query: 32},
	"flow": {Flow: true, Trunk: 128, Point: 32, Query: 96},
}

// Kind is the name of the method that the parts add up to.
func (a Architecture) Kind() string {
	switch {
	case a.Process && a.Flow:
		return "nggp"
	case a.Process:
		return "dkt"
	case a.Flow:
		return "flow"
	}
	return "cnp"
}

// Validate refuses what no model has, before memory is spent on them.
func (a Architecture) Validate() error {
	if min(a.Trunk, a.Point, a.Query) < 1 || max(a.Trunk, a.Point, a.Query) > 2048 {
		return errors.New("a network's widths must be between 1 and 2048")
	}
	if a.Prompts < 0 || a.Prompts > MaxPrompts {
		return fmt.Errorf("a network has at most %d prompts", MaxPrompts)
	}
	if a.Kernel != "" && (!a.Process || !slices.Contains(Kernels, a.Kernel)) {
		return fmt.Errorf("kernel %q needs a model with a GP, and must be one of %s", a.Kernel, strings.Join(Kernels, ", "))
	}
	return nil
}

const (
	support = window.Support
	// features is the width to which each small network's inputs are padded, and outputs that of its results.
	features, outputs = 16, 16
	echoWidth         = 32
	pieceWidth        = 16
	// A layer that feeds others starts at the gain that keeps a ReLU's variance; a head starts near 0.
	hiddenGain, headGain = 1.7, 0.1
)

// Network lays out the weights of an Architecture. It holds none itself.
type Network struct {
	Architecture
	tensor.Layout

	read, digest, readResiduals, refine, conclude tensor.Layer

	echoContext, echoIn, echoOut tensor.Layer
	echoIdentity                 *tensor.Weight

	warpContext, pieceIn, pieceOut tensor.Layer

	pointContext, pointIn, pointHidden, pointOut tensor.Layer
	kernel, kernelNetwork, pool                  tensor.Layer

	queryContext, path, queryIn, queryPoint, queryHidden, queryOut tensor.Layer

	PromptPool PromptPool
}

// New lays out a network.
func New(a Architecture) *Network {
	n := &Network{Architecture: a}
	hidden := func(name string, inputs, outputs int) tensor.Layer { return n.Layer(name, inputs, outputs, hiddenGain) }
	head := func(name string, inputs, outputs int) tensor.Layer { return n.Layer(name, inputs, outputs, headGain) }

	n.read, n.digest = hidden("trunk.read", a.summaryWidth(), a.Trunk), hidden("trunk.digest", a.Trunk, a.Trunk)
	n.readResiduals = n.Layer("trunk.residuals", 2*support, a.Trunk, 1)
	n.refine, n.conclude = hidden("trunk.refine", a.Trunk, a.Trunk), n.Layer("trunk.conclude", a.Trunk, a.Trunk, 1)

	n.echoContext, n.echoIdentity = head("echo.context", a.Trunk, echoWidth), n.Add("echo.identity", echoWidth, window.Echoes, tensor.Uniform(0.5))
	n.echoIn, n.echoOut = hidden("echo.in", features, echoWidth), head("echo.out", echoWidth, blends)
	if a.Flow {
		n.warpContext = head("warp.context", a.Trunk, pieceWidth)
		n.pieceIn, n.pieceOut = hidden("warp.in", features, pieceWidth), head("warp.out", pieceWidth, 2)
	}
	n.pointContext, n.pointIn = head("point.context", a.Trunk, 2*a.Point), hidden("point.in", features, a.Point)
	n.pointHidden, n.pointOut = hidden("point.hidden", a.Point, a.Point), head("point.out", a.Point, outputs)
	if a.Process {
		n.kernel = head("kernel", a.Trunk, outputs)
	}
	if a.Kernel == "nkn" {
		n.kernelNetwork = n.Layer("kernel.network", a.Trunk, 2*kernelProducts*kernelTerms, 1)
	}
	if a.Pool {
		n.pool = hidden("pool", a.Point, a.Trunk)
	}
	n.queryContext, n.path = head("query.context", a.Trunk, 2*a.Query), head("query.path", a.Trunk, pathChannels*pathBasis)
	n.queryIn, n.queryPoint = n.Layer("query.in", features, a.Query, 1), n.Layer("query.point", a.Point, a.Query, 1)
	n.queryHidden, n.queryOut = hidden("query.hidden", a.Query, a.Query), head("query.out", a.Query, outputs)
	if a.Prompts > 0 {
		n.PromptPool = n.addPromptPool()
	}
	return n
}

// Pass runs a network on a tape, one batch of tasks after another.
type Pass[T tensor.Float] struct {
	*Network
	tape    *tensor.Tape[T]
	staging []T
	in      inputs
	// correlation is the window's own autocorrelation, a row from lag 0.
	correlation tensor.Tensor
	// choice is each prompt's weight in a task.
	choice tensor.Tensor

	zero, one tensor.Tensor
}

// NewPass returns a Pass of n on t.
func NewPass[T tensor.Float](n *Network, t *tensor.Tape[T]) *Pass[T] {
	return &Pass[T]{Network: n, tape: t}
}

// Predict returns the predictive distribution of each task, in the task's units. There must be from
// one task to as many as the tape has lanes, all with the same Count. The caller resets the tape.
func (p *Pass[T]) Predict(tasks []*window.Task) Distribution[T] {
	t := p.tape
	match, state := p.readWindows(tasks)
	p.choosePrompts(state)
	state = p.steer(state, earlyState)

	d := Distribution[T]{tape: t, flowing: p.Flow}
	if p.Flow {
		d.warp = p.bend(state)
	}
	observed := p.observe(d.toWarped(p.in.support()))
	guess := p.blendEchoes(state, match, d.toWarped(p.in.echoes))

	refined := t.ReLUPlus(p.refine, state, t.Linear(p.readResiduals, p.residuals(observed, guess)))
	state = p.steer(t.ReLUPlus(p.conclude, refined, state), lateState)

	points := p.describePoints(state, observed, guess)
	var belief belief
	if p.Process {
		d.process, belief = p.condition(state, observed, points)
	} else {
		belief = p.withoutProcess(points)
	}
	if p.Pool {
		state = t.ReLUPlus(p.pool, p.meanOver(points.hidden.ColSpan(0, support), p.in.supportPresent()), state)
	}
	p.shape(&d, state, points, guess, belief)
	return d
}

// readWindows loads the tasks and runs the first half of the trunk.
func (p *Pass[T]) readWindows(tasks []*window.Task) (match echoMatch, state tensor.Tensor) {
	t := p.tape
	p.zero, p.one = t.Const(0), t.Const(1)
	p.load(tasks)
	match = p.matchEchoes()
	return match, t.ReLU(p.digest, t.ReLU(p.read, p.summarise(match)))
}

// modulate runs a layer whose offsets and gains come from the trunk.
func (p *Pass[T]) modulate(layer tensor.Layer, x, plus, gain tensor.Tensor) tensor.Tensor {
	t := p.tape
	return t.Mul(t.ReLUPlus(layer, x, plus), t.Shift(gain, 1))
}

// padded stacks the parts, and zeros below them up to the given number of rows.
func (p *Pass[T]) padded(rows int, parts ...tensor.Tensor) tensor.Tensor {
	stack := p.tape.Stack(parts...)
	if stack.Rows() == rows {
		return stack
	}
	return p.tape.Stack(stack, p.zero.Broadcast(rows-stack.Rows(), 1))
}

// ratio is sum / count, and 0 when both are. A tiny divisor in that case would blow up the gradient.
func (p *Pass[T]) ratio(sum, count tensor.Tensor) tensor.Tensor {
	t := p.tape
	return t.Div(sum, t.Add(count, t.IfGreater(t.Const(1e-9), count, p.one)))
}

// meanOver is the mean of each row of x, counting the columns where the row mask is 1.
func (p *Pass[T]) meanOver(x, mask tensor.Tensor) tensor.Tensor {
	return p.ratio(p.tape.MatMul(x, mask.T()), p.tape.SumAcross(mask))
}

// meanDistance is that between the rows a and b, where the mask is 1.
func (p *Pass[T]) meanDistance(a, b, mask tensor.Tensor) tensor.Tensor {
	return p.ratio(p.tape.Misfit(a, b, mask), p.tape.SumAcross(mask))
}

// logSize compresses a size that may be 0 to about ±2.
func (p *Pass[T]) logSize(x tensor.Tensor) tensor.Tensor {
	return p.tape.Affine(p.tape.Log(p.tape.Shift(x, 0.003)), 0.5, 0.7)
}

// moves returns each column of x less the one before it.
func (p *Pass[T]) moves(x tensor.Tensor) tensor.Tensor {
	return p.tape.Sub(later(x), earlier(x))
}

// pairs is the mask of moves, given that of the values.
func (p *Pass[T]) pairs(mask tensor.Tensor) tensor.Tensor {
	return p.tape.Mul(later(mask), earlier(mask))
}

func last(x tensor.Tensor, cols int) tensor.Tensor { return x.ColSpan(x.Cols()-cols, cols) }

// later and earlier are the two ends of each move from one column to the next.
func later(x tensor.Tensor) tensor.Tensor   { return x.ColSpan(1, x.Cols()-1) }
func earlier(x tensor.Tensor) tensor.Tensor { return x.ColSpan(0, x.Cols()-1) }

// rowReader hands out the rows of a tensor in turn.
type rowReader struct {
	tensor.Tensor
	taken int
}

func (r *rowReader) next(rows int) tensor.Tensor {
	r.taken += rows
	return r.RowSpan(r.taken-rows, rows)
}
