package adapt

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"

	"tidecast/models"
	"tidecast/models/network"
	"tidecast/models/optimise"
	"tidecast/models/tensor"
	"tidecast/models/train"
)

// Descent moves some of a network's weights down the training loss, and leaves the others as they are.
type Descent struct {
	network            *network.Network
	weights, gradients []float32
	// places lists the weights that learn, and start what they were.
	places    []int
	start     []float32
	optimiser *optimise.Adam[float32]
	tape      *tensor.Tape[float32]
	objective *train.Objective[float32]
}

// NewDescent takes over the weights, of which those at the given places learn, and decay towards 0.
func NewDescent(n *network.Network, weights []float32, places []int, decay float64) *Descent {
	d := &Descent{
		network: n, weights: weights, gradients: make([]float32, len(weights)), places: places, start: pick(weights, places),
		optimiser: optimise.NewAdam[float32](len(places)), tape: tensor.NewTape[float32](models.Batch),
	}
	d.objective = train.NewObjective(n, d.tape)
	// Clipping keeps a rare window with a huge gradient, as when a device switches, from setting the course.
	d.optimiser.SquareMemory, d.optimiser.Decay, d.optimiser.Clip = 0.98, decay, 0.3
	return d
}

// Gather adds the gradients of the examples' losses, in the given shares. They must fill whole batches.
func (d *Descent) Gather(examples []*train.Example, shares []float32, joint bool, random *rand.Rand) {
	for at := 0; at < len(examples); at += models.Batch {
		d.tape.Reset(d.weights, d.gradients)
		losses := d.objective.Loss(examples[at:][:models.Batch], joint && d.network.Process, random)
		d.tape.Backward(d.tape.Mul(losses, d.tape.FromLanes(1, 1, shares[at:][:models.Batch])))
	}
}

// Update steps against the gathered gradients, and forgets them.
func (d *Descent) Update(rate float64) {
	learnt := pick(d.weights, d.places)
	d.optimiser.Step(learnt, pick(d.gradients, d.places), rate)
	for i, place := range d.places {
		d.weights[place] = learnt[i]
	}
	clear(d.gradients)
}

// Model returns a copy whose weights have gone the given share of their way.
func (d *Descent) Model(strength float32) *models.Model {
	weights := slices.Clone(d.weights)
	for i, place := range d.places {
		weights[place] = d.start[i] + strength*(weights[place]-d.start[i])
	}
	return models.New(network.New(d.network.Architecture), weights, nil)
}

// agreements are the slopes of the examples' losses along the gathered gradient: to first order, how
// far more attention to each would have lowered the gathered examples' loss.
func (d *Descent) agreements(examples []*train.Example, seed uint64) []float32 {
	const probe = 0.003
	moved, norm := slices.Clone(d.weights), max(blas32.Nrm2(vectorOf(pick(d.gradients, d.places))), 1e-20)
	for _, place := range d.places {
		moved[place] += probe * d.gradients[place] / norm
	}
	slopes := d.losses(moved, examples, seed)
	for i, loss := range d.losses(d.weights, examples, seed) {
		slopes[i] = (slopes[i] - loss) * norm / probe
	}
	return slopes
}

func (d *Descent) losses(weights []float32, examples []*train.Example, seed uint64) (losses []float32) {
	random := rand.New(rand.NewPCG(seed, 0))
	for batch := range slices.Chunk(examples, models.Batch) {
		d.tape.Reset(weights, nil)
		losses = append(losses, d.tape.Values(d.objective.Loss(batch, false, random))...)
	}
	return losses
}
