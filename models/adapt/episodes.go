package adapt

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"tidecast/models"
	"tidecast/models/network"
	"tidecast/models/optimise"
	"tidecast/models/tensor"
	"tidecast/models/train"
)

const (
	// An episode's support and query, in windows.
	supportSize, querySize = 2 * models.Batch, models.Batch
	// One episode in jointEvery also trains the correlation between steps.
	jointEvery = 4
	// So many windows of a query are strangers.
	rehearsedInQuery = 4
	promptRate       = 0.006

	// PromptsForASet is how many prompts a run adds for each set, up to half a pool in all.
	PromptsForASet = 6
)

// member is a window that the new prompts steer.
type member struct {
	*train.Example
	query []float64
	// choice is the weight of each new prompt.
	choice []float64
}

// promptLearner trains a run's new prompts as in MEML (Bertugli et al., 2020). An episode takes one
// task. Its support is pooled into one meta-example, which gives a single inner update. Its query,
// with some strangers, then gives the outer update to the prompts and to the attention.
//
// Windows cannot be averaged as images' features can, since each has its own posterior. What is
// pooled is their errors: the gradients of their losses for their prompts.
type promptLearner struct {
	network *network.Network
	weights []float32
	// first is the place in the pool of the first new prompt.
	first int
	// parts has a row for each new prompt, and a last one that is added to them all, so that what
	// holds for all the series is learnt from all their windows.
	parts, gradients []float32
	optimiser        *optimise.Adam[float32]
	attention        *attention // nil for the mean

	members, strangers []member
	// taskOf lists, for each member, the members of its cluster.
	taskOf [][]int

	tape      *tensor.Tape[float32]
	objective *train.Objective[float32]
	random    *rand.Rand
	episodes  int
}

func newPromptLearner(from *models.Model, windows *Windows, strangers []train.Example, sets int, attend bool, random *rand.Rand) (*promptLearner, error) {
	queries, _ := match(from.Network, from.Weights, windows.Learn)
	strangeQueries, strangeChoices := match(from.Network, from.Weights, strangers)
	centres := cluster(queries, min(PromptsForASet*sets, network.MaxPrompts/2, len(queries)/(4*smallestCluster)), random)
	gates, err := newGates(learnKeys(centres, queries, random), queries, strangeQueries)
	if err != nil {
		return nil, err
	}
	kept := survivors(from.Network.Prompts, len(gates), strangeChoices[:len(windows.Earlier)])

	l := &promptLearner{first: len(kept), tape: tensor.NewTape[float32](models.Batch), random: random}
	l.network, l.weights = Grow(from, kept, len(gates))
	for j, gate := range gates {
		gate.key.store(l.network.PromptPool.Keys, l.weights, l.first+j)
		gate.fence.store(l.network.PromptPool.Fences, l.weights, l.first+j)
	}
	l.objective = train.NewObjective(l.network, l.tape)
	size := (len(gates) + 1) * l.width()
	l.parts, l.gradients, l.optimiser = make([]float32, size), make([]float32, size), optimise.NewAdam[float32](size)
	if attend {
		l.attention = newAttention(l.network.Trunk, random)
	}

	l.members, l.strangers = l.steered(windows.Learn), l.steered(strangers)
	queries = queries[:0]
	for _, m := range l.members {
		queries = append(queries, m.query)
	}
	for _, task := range partition(centres, queries) {
		l.taskOf = append(l.taskOf, slices.Repeat([][]int{task}, len(task))...)
	}
	if len(l.taskOf) == 0 {
		return nil, ErrNoBetter
	}
	return l, nil
}

// steered returns the examples that choose a new prompt. The others have no gradient.
func (l *promptLearner) steered(examples []train.Example) (members []member) {
	queries, choices := match(l.network, l.weights, examples)
	for i, choice := range choices {
		if floats.Sum(choice[l.first:]) > 0 {
			members = append(members, member{&examples[i], queries[i], choice[l.first:]})
		}
	}
	return members
}

// width is the length of a prompt.
func (l *promptLearner) width() int { return l.network.PromptPool.Values.Weights.Rows }

func (l *promptLearner) Current() (network.Architecture, []float32) {
	return l.network.Architecture, l.weights
}

// Step runs one episode. Tasks keep their unequal sizes, and come up in proportion to them.
func (l *promptLearner) Step(done float64) int {
	task := l.taskOf[l.random.IntN(len(l.taskOf))]
	drawn := make([]member, supportSize+querySize)
	for i := range drawn {
		if i >= len(drawn)-rehearsedInQuery && len(l.strangers) > 0 {
			drawn[i] = l.strangers[l.random.IntN(len(l.strangers))]
		} else {
			drawn[i] = l.members[task[l.random.IntN(len(task))]]
		}
	}
	support, query := drawn[:supportSize], drawn[supportSize:]
	rate := promptRate * optimise.Schedule(done)
	l.episodes++

	supportErrors := l.errorsOf(support)
	shares := slices.Repeat([]float32{1.0 / supportSize}, supportSize)
	if l.attention != nil {
		shares = l.attention.weigh(support, supportErrors)
	}
	l.gather(support, supportErrors, shares)
	l.update(rate)

	// A window counts as much in a query as in a support.
	l.gather(query, l.errorsOf(query), slices.Repeat([]float32{1.0 / supportSize}, querySize))
	if l.attention != nil {
		l.attention.learn(shares, l.agreements(support, supportErrors))
	}
	l.update(rate)
	return len(drawn)
}

// errorsOf returns the gradient of each window's loss for its blend of prompts.
func (l *promptLearner) errorsOf(members []member) (errors [][]float32) {
	for batch := range slices.Chunk(members, models.Batch) {
		examples := make([]*train.Example, len(batch))
		for i, m := range batch {
			examples[i] = m.Example
		}
		// No weight learns on the tape, but it records only when given somewhere to put gradients.
		l.tape.Reset(l.weights, []float32{})
		l.tape.Backward(l.objective.Loss(examples, l.network.Process && l.episodes%jointEvery == 0, l.random))
		errors = slices.AppendSeq(errors, slices.Chunk(l.tape.ToLanes(nil, l.objective.Pass().Prompt().Gradient()), l.width()))
	}
	return errors
}

// eachPart visits the gradient of every part in a window's blend, with the part's weight there.
func (l *promptLearner) eachPart(m member, visit func(weight float32, gradient blas32.Vector)) {
	part := func(j int) blas32.Vector { return vectorOf(l.gradients[j*l.width():][:l.width()]) }
	for j, weight := range m.choice {
		if weight > 0 {
			visit(float32(weight), part(j))
		}
	}
	visit(float32(floats.Sum(m.choice)), part(len(m.choice)))
}

// gather adds the windows' errors, in the given shares, to the gradients.
func (l *promptLearner) gather(members []member, errors [][]float32, shares []float32) {
	for i, m := range members {
		l.eachPart(m, func(weight float32, gradient blas32.Vector) {
			blas32.Axpy(shares[i]*weight, vectorOf(errors[i]), gradient)
		})
	}
}

// agreements are the inner products of each window's gradient with the one gathered: to first order,
// how far more attention to that window would have lowered the gathered windows' loss.
func (l *promptLearner) agreements(members []member, errors [][]float32) []float32 {
	products := make([]float32, len(members))
	for i, m := range members {
		l.eachPart(m, func(weight float32, gradient blas32.Vector) {
			products[i] += weight * blas32.Dot(vectorOf(errors[i]), gradient)
		})
	}
	return products
}

// update steps the parts against the gradients.
func (l *promptLearner) update(rate float64) {
	l.optimiser.Step(l.parts, l.gradients, rate)
	l.storePrompts()
}

// storePrompts writes the prompts that the parts add up to.
func (l *promptLearner) storePrompts() {
	width := l.width()
	for i, shared := range l.parts[len(l.parts)-width:] {
		prompts := row(l.network.PromptPool.Values.Weights, l.weights, i)[l.first:]
		for j := range prompts {
			prompts[j] = shared + l.parts[j*width+i]
		}
	}
}

func vectorOf(x []float32) blas32.Vector { return blas32.Vector{N: len(x), Inc: 1, Data: x} }
