package adapt

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"

	"tidecast/models"
	"tidecast/models/network"
	"tidecast/models/optimise"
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

	// PromptDecay pulls the prompts towards no change, so that only what most windows agree on lasts.
	// Without it they learn rare events by heart, and do harm when a series changes its habits.
	PromptDecay = 1
	// PromptsForASet is how many prompts a run adds for each set, up to half a pool in all.
	PromptsForASet = 4
)

// member is a window that the new prompts steer.
type member struct {
	*train.Example
	query []float64
}

// task holds the members of one cluster.
type task struct{ own, varied []member }

// promptLearner trains a run's new prompts as in MEML (Bertugli et al., 2020). An episode takes one
// task. Its support is pooled into one meta-example, which gives a single inner update. Its query,
// with some strangers, then gives the outer update to the prompts and to the attention.
//
// Windows cannot be averaged as images' features can, since each has its own posterior. What is
// pooled is their losses, and so their gradients.
type promptLearner struct {
	*Descent
	// first is the place in the pool of the first new prompt.
	first     int
	attention *attention // nil for the mean
	strangers []member
	// tasks lists each once for each of its own windows.
	tasks    []*task
	random   *rand.Rand
	episodes int
}

func newPromptLearner(from *models.Model, windows *Windows, strangers []train.Example, sets int, attend bool, random *rand.Rand) (*promptLearner, error) {
	queries, _ := match(from.Network, from.Weights, windows.Learn)
	strangeQueries, strangeChoices := match(from.Network, from.Weights, strangers)
	centres := cluster(queries, min(PromptsForASet*sets, network.MaxPrompts/2, len(queries)/(4*smallestCluster)), random)
	gates, err := newGates(learnKeys(centres, queries, random), windows.Learn, queries, strangeQueries)
	if err != nil {
		return nil, err
	}
	kept := survivors(from.Network.Prompts, len(gates), strangeChoices[:len(windows.Earlier)])
	n, weights := Grow(from, kept, len(gates), random)
	for j, gate := range gates {
		gate.store(n, weights, len(kept)+j)
	}
	l := &promptLearner{Descent: NewDescent(n, weights, TermPlaces(n, len(kept), len(gates)), PromptDecay), first: len(kept), random: random}
	if attend {
		l.attention = newAttention(n.Trunk, random)
	}

	l.strangers = l.steered(strangers)
	tasks := make([]task, len(centres))
	for _, m := range l.steered(windows.Learn) {
		task := &tasks[nearest(centres, m.query)]
		task.own, l.tasks = append(task.own, m), append(l.tasks, task)
	}
	for _, m := range l.steered(windows.Varied) {
		task := &tasks[nearest(centres, m.query)]
		task.varied = append(task.varied, m)
	}
	if len(l.tasks) == 0 {
		return nil, ErrNoBetter
	}
	return l, nil
}

// steered returns the examples that choose a new prompt. The others have no gradient.
func (l *promptLearner) steered(examples []train.Example) (members []member) {
	queries, choices := match(l.network, l.weights, examples)
	for i, choice := range choices {
		if floats.Sum(choice[l.first:]) > 0 {
			members = append(members, member{&examples[i], queries[i]})
		}
	}
	return members
}

// draw returns the windows of an episode. Tasks keep their unequal sizes, and come up in proportion to them.
func (l *promptLearner) draw() (support, query []member) {
	task, drawn := l.tasks[l.random.IntN(len(l.tasks))], make([]member, supportSize+querySize)
	for i := range drawn {
		from := task.own
		if i >= len(drawn)-rehearsedInQuery && len(l.strangers) > 0 {
			from = l.strangers
		} else if l.random.Float64() < VariedShare && len(task.varied) > 0 {
			from = task.varied
		}
		drawn[i] = from[l.random.IntN(len(from))]
	}
	return drawn[:supportSize], drawn[supportSize:]
}

// Step runs one episode.
func (l *promptLearner) Step(done float64) int {
	support, query := l.draw()
	rate, even := promptRate*optimise.Schedule(done), slices.Repeat([]float32{1.0 / supportSize}, supportSize)
	l.episodes++
	shares := even
	if l.attention != nil {
		shares = l.attention.weigh(support)
	}
	l.gather(support, shares)
	l.Update(rate)

	// A window counts as much in a query as in a support.
	l.gather(query, even)
	if l.attention != nil {
		l.attention.learn(shares, l.agreements(examplesOf(support), l.random.Uint64()))
	}
	l.Update(rate)
	return supportSize + querySize
}

func (l *promptLearner) gather(members []member, shares []float32) {
	l.Gather(examplesOf(members), shares, l.episodes%jointEvery == 0, l.random)
}

func examplesOf(members []member) []*train.Example {
	examples := make([]*train.Example, len(members))
	for i, m := range members {
		examples[i] = m.Example
	}
	return examples
}

func vectorOf(x []float32) blas32.Vector { return blas32.Vector{N: len(x), Inc: 1, Data: x} }
