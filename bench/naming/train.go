package main

import (
	"encoding/json"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/floats"

	"tidecast/models/naming"
	"tidecast/models/optimise"
	"tidecast/models/tensor"
	"tidecast/models/vector"
)

type trainCommand struct {
	EncoderFiles []string `type:"existingfile" help:"Real series for the encoder, beside simulated shapes."`
	FieldFiles   []string `type:"existingfile" help:"Others for the ODE, which must learn to handle kinds that are new to the encoder."`
	Out          string   `required:"" json:"-" help:"Model file to write."`
	Kinds        int      `default:"4000" help:"Simulated kinds."`
	EncoderSteps int      `default:"12000" help:"Steps of 16 episodes that train the encoder."`
	FieldSteps   int      `default:"6000" help:"Steps of 16 episodes that then train the ODE."`
	Seed         uint64   `default:"1"`
}

// realShare of the episodes come from the files.
const realShare = 0.4

// Without this discount, the hard kinds that it learns from make the ODE too quick to say "unknown".
const unlistedDiscount = 0.25

type trainer struct {
	*naming.Model
	random          *rand.Rand
	simulated, real []*source
}

func (c *trainCommand) Run() error {
	model, err := c.train()
	if err != nil {
		return err
	}
	data, err := model.Marshal()
	if err != nil {
		return err
	}
	return os.WriteFile(c.Out, data, 0o644)
}

// train fits the encoder to mean prototypes first and then freezes it, as MetaNODE does, so that it
// owes nothing to the ODE that those are compared with.
func (c *trainCommand) train() (*naming.Model, error) {
	random, n := rand.New(rand.NewPCG(c.Seed, 0)), naming.NewNetwork()
	tr := trainer{Model: &naming.Model{Network: n, Weights: tensor.Initial[float32](&n.Layout, random)}, random: random}
	tr.simulated = []*source{simulate(random, "simulated", trainingFamilies, c.Kinds, everything)}
	if err := tr.read(c.EncoderFiles); err != nil {
		return nil, err
	}
	tr.fit(means, c.EncoderSteps, 0, 0)
	for _, w := range n.Weights {
		w.Frozen = strings.HasPrefix(w.Name, "encoder.")
	}
	if err := tr.read(c.FieldFiles); err != nil {
		return nil, err
	}
	// The encoder hardly errs on the kinds that it knows, so the ODE gets harder ones too.
	tr.simulated = append(tr.simulated,
		simulate(random, "shape alone", trainingFamilies, c.Kinds/4, shapeAlone),
		simulateClumps(random, trainingFamilies, c.Kinds/4))
	tr.fit(neuralODE, c.FieldSteps, naming.LargestPool, unlistedDiscount)
	recipe := *c
	recipe.EncoderFiles, recipe.FieldFiles = baseNames(c.EncoderFiles), baseNames(c.FieldFiles)
	var err error
	tr.Recipe, err = json.Marshal(recipe)
	return tr.Model, err
}

// read replaces the real kinds with the files' series.
func (tr *trainer) read(paths []string) error {
	tr.real = nil
	for _, path := range paths {
		s, err := readKinds(path, func(series string) string { return series })
		if err != nil {
			return err
		}
		tr.real = append(tr.real, s)
	}
	return nil
}

func baseNames(paths []string) (names []string) {
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

func (tr *trainer) fit(m method, steps, poolSize int, discount float32) {
	const rate, reports = 0.01, 5
	var (
		t, adam   = tensor.NewTape[float32](vector.Lanes), optimise.NewAdam[float32](tr.Size)
		gradients = make([]float32, tr.Size)
		b         batch
		losses    []float64
	)
	adam.Clip = 100
	for step := range steps {
		b.reset(poolSize)
		for range vector.Lanes {
			b.add(tr.random, tr.plan(poolSize > 0))
		}
		t.Reset(tr.Weights, gradients)
		episode, asked := b.encode(t, tr.Network)
		loss := crossEntropy(t, m.learn(t, tr.Network, episode).LogOdds(t, asked), discount)
		for _, sum := range t.Values(loss) {
			losses = append(losses, float64(sum)/queries)
		}
		t.Backward(loss)
		adam.Step(tr.Weights, gradients, rate*optimise.Schedule(float64(step)/float64(steps)))
		if (step+1)%max(steps/reports, 1) == 0 {
			slog.Info("training", "for", m.name, "step", step+1, "loss", floats.Sum(losses)/float64(len(losses)))
			losses = losses[:0]
		}
	}
}

// plan varies all that varies between users: the examples to a name, and how many of the unlabelled
// incidents there are of each kind, down to none.
func (tr *trainer) plan(withPool bool) *plan {
	r := tr.random
	p := &plan{source: tr.simulated[0], stage: min(r.IntN(fullAge+3), fullAge), pooled: make([]int, ways+unlisted)}
	if len(tr.real) > 0 && r.Float64() < realShare {
		p.source = tr.real[r.IntN(len(tr.real))]
	} else if len(tr.simulated) > 1 {
		p.source = tr.simulated[r.IntN(len(tr.simulated))]
	}
	most := []int{1, 1, 1, 2, mostShots}[r.IntN(5)]
	for i := range p.shots {
		p.shots[i] = 1 + r.IntN(most)
	}
	if !withPool {
		return p
	}
	p.pooled = drawPool(r, min(ways+unlisted+r.IntN(4), len(p.source.kinds)))
	return p
}

// drawPool returns how many unlabelled incidents there are of each kind.
func drawPool(r *rand.Rand, kinds int) []int {
	pooled := make([]int, kinds)
	draw := func(counts []int, least, most int) {
		for i := range counts {
			counts[i] = least + r.IntN(most-least+1)
		}
	}
	switch r.IntN(6) {
	case 0: // One kind floods the others.
		draw(pooled, 0, r.IntN(5))
		pooled[r.IntN(ways+1)] = 16 + r.IntN(naming.LargestPool-16)
	case 1, 2: // All kinds are about as common.
		usual := 2 + r.IntN(10)
		draw(pooled, usual/2, usual/2+usual)
	default:
		draw(pooled[:ways], 0, []int{0, 6, 16, 16, 20, 20}[r.IntN(6)])
		draw(pooled[ways:], 0, []int{0, 4, 12, 16}[r.IntN(4)])
	}
	return pooled
}
