package main

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"tidecast/models/naming"
	"tidecast/models/tensor"
	"tidecast/models/vector"
)

type compareCommand struct {
	Files    []string `arg:"" optional:"" type:"existingfile" help:"Real series that the model has not learnt from."`
	Model    string   `type:"existingfile" help:"A model file, in place of the embedded one."`
	Episodes int      `default:"600"`
	Seed     uint64   `default:"3"`
}

// pools are the unlabelled incidents of an episode, by kind.
var (
	mixedPool = []int{8, 8, 8, 8, 8, 8, 8}
	pools     = []struct {
		name   string
		pooled []int
	}{
		{"12 of each listed kind", []int{12, 12, 12, 12, 12, 0, 0}},
		{"2 of each listed kind, 12 of each unlisted", []int{2, 2, 2, 2, 2, 12, 12}},
		{"12 of each unlisted kind alone", []int{0, 0, 0, 0, 0, 12, 12}},
	}
)

type comparison struct {
	*compareCommand
	model   *naming.Model
	methods map[*source][]method
	w       io.Writer
}

func (c *compareCommand) Run() error {
	model, err := c.load()
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(c.Seed, 0))
	sources := []*source{
		simulate(random, "simulated", heldOutFamilies, 550, shapeAndSize),
		simulate(random, "simulated, shape alone", heldOutFamilies, 110, shapeAlone),
	}
	for _, path := range c.Files {
		s, err := readKinds(path, appliance)
		if err != nil {
			return err
		}
		sources = append(sources, s)
	}
	x := comparison{compareCommand: c, model: model, methods: map[*source][]method{}, w: os.Stdout}
	for _, s := range sources {
		x.methods[s] = x.methodsFor(s)
	}
	x.writeAccuracy(sources)
	x.writeUnknown(sources)
	x.writePools(sources)
	x.writeAges(sources)
	return nil
}

// appliance is the start of a name such as Freezer.dev_D36601_2012.01.22.
func appliance(series string) string {
	kind, _, _ := strings.Cut(series, ".")
	return kind
}

func (c *compareCommand) load() (*naming.Model, error) {
	if c.Model == "" {
		return naming.Embedded()
	}
	data, err := os.ReadFile(c.Model)
	if err != nil {
		return nil, err
	}
	return naming.DecodeModel(data)
}

// methodsFor favours soft k-means: it gets the settings that do best on the very episodes of the first table.
func (c *comparison) methodsFor(s *source) []method {
	var best method
	var highest float64
	for _, rounds := range []int{1, 2} {
		for _, weight := range []float32{0.5, 1, 2, 4, 8} {
			m := softKMeans(rounds, weight)
			if accuracy := stat.Mean(c.measure(m, fixedPlan(s, 1, fullAge, mixedPool)).accuracy, nil); accuracy > highest {
				best, highest = m, accuracy
			}
		}
	}
	return []method{means, best, neuralODE}
}

func fixedPlan(s *source, shots, stage int, pooled []int) *plan {
	return &plan{s, stage, [ways]int(slices.Repeat([]int{shots}, ways)), pooled}
}

// outcome holds percentages.
type outcome struct {
	// For each episode: the listed kinds' incidents whose nearest name is right, those of them that
	// are called unknown, and the unlisted kinds' that are.
	accuracy, listedUnknown, unlistedUnknown []float64
	// For each incident that was given a name: its confidence, and 100 if it was right.
	confidence, right []float64
}

// measure gives every method the same episodes for the same plan.
func (c *comparison) measure(m method, p *plan) (o outcome) {
	var (
		random, t = rand.New(rand.NewPCG(c.Seed, 1)), tensor.NewTape[float32](vector.Lanes)
		b         batch
		shares    []float32
	)
	for len(o.accuracy) < c.Episodes {
		b.reset(naming.LargestPool)
		for range vector.Lanes {
			b.add(random, p)
		}
		t.Reset(c.model.Weights, nil)
		episode, asked := b.encode(t, c.model.Network)
		shares = t.ToLanes(shares, naming.Shares(t, m.learn(t, c.model.Network, episode).LogOdds(t, asked)).T())
		for lane := range min(vector.Lanes, c.Episodes-len(o.accuracy)) {
			o.add(shares[lane*queries*ways:])
		}
	}
	return o
}

func (o *outcome) add(shares []float32) {
	var right, listedUnknown, unlistedUnknown float64
	for q := range queries {
		truth, row := q/queriesEach, shares[q*ways:][:ways]
		hit := 0.0
		if slices.Index(row, slices.Max(row)) == truth {
			hit = 100
		}
		right += hit
		switch choice, confidence := naming.Choose(row); {
		case choice >= 0:
			o.confidence, o.right = append(o.confidence, 100*confidence), append(o.right, hit)
		case truth < ways:
			listedUnknown += 100
		default:
			unlistedUnknown += 100
		}
	}
	o.accuracy = append(o.accuracy, right/(ways*queriesEach))
	o.listedUnknown = append(o.listedUnknown, listedUnknown/(ways*queriesEach))
	o.unlistedUnknown = append(o.unlistedUnknown, unlistedUnknown/(unlisted*queriesEach))
}

// interval is a mean with its 95% interval.
func interval(format string, values []float64) string {
	mean, deviation := stat.MeanStdDev(values, nil)
	return fmt.Sprintf(format+" ± %.1f", mean, 1.96*deviation/math.Sqrt(float64(len(values))))
}

func (c *comparison) heading(title string, columns ...string) {
	fmt.Fprintf(c.w, "\n%s\n\n", title)
	c.row(columns...)
	c.row(slices.Repeat([]string{"---"}, len(columns))...)
}

func (c *comparison) row(cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(c.w, "| %s ", cell)
	}
	fmt.Fprintln(c.w, "|")
}

var accuracyColumns = []string{"mean", "soft k-means", "neural ODE", "ODE − mean", "ODE − soft k-means"}

func (c *comparison) accuracies(p *plan) (cells []string) {
	var all [][]float64
	for _, m := range c.methods[p.source] {
		all = append(all, c.measure(m, p).accuracy)
		cells = append(cells, interval("%.1f", all[len(all)-1]))
	}
	for _, plain := range all[:2] {
		cells = append(cells, interval("%+.1f", floats.SubTo(make([]float64, len(plain)), all[2], plain)))
	}
	return cells
}

func (c *comparison) writeAccuracy(sources []*source) {
	c.heading("5-way accuracy", append([]string{"kinds", "examples"}, accuracyColumns...)...)
	for _, s := range sources {
		for _, shots := range []int{1, mostShots} {
			name := fmt.Sprintf("%s (%d)", s.name, len(s.kinds))
			c.row(append([]string{name, fmt.Sprint(shots)}, c.accuracies(fixedPlan(s, shots, fullAge, mixedPool))...)...)
		}
	}
}

func (c *comparison) writePools(sources []*source) {
	c.heading("From 1 example, with other pools", append([]string{"kinds", "unlabelled"}, accuracyColumns...)...)
	for _, s := range sources {
		for _, pool := range pools {
			c.row(append([]string{s.name, pool.name}, c.accuracies(fixedPlan(s, 1, fullAge, pool.pooled))...)...)
		}
	}
}

func (c *comparison) writeUnknown(sources []*source) {
	c.heading("Called unknown: unlisted / listed kinds", "kinds", "examples", "mean", "soft k-means", "neural ODE", "ODE's names: confidence / right")
	for _, s := range sources {
		for _, shots := range []int{1, mostShots} {
			cells := []string{s.name, fmt.Sprint(shots)}
			var o outcome
			for _, m := range c.methods[s] {
				o = c.measure(m, fixedPlan(s, shots, fullAge, mixedPool))
				cells = append(cells, fmt.Sprintf("%s / %.1f", interval("%.1f", o.unlistedUnknown), stat.Mean(o.listedUnknown, nil)))
			}
			c.row(append(cells, fmt.Sprintf("%.0f / %.0f", stat.Mean(o.confidence, nil), stat.Mean(o.right, nil)))...)
		}
	}
}

func (c *comparison) writeAges(sources []*source) {
	columns := []string{"kinds"}
	for _, age := range naming.Ages {
		columns = append(columns, fmt.Sprint(age))
	}
	c.heading("The ODE's accuracy from 1 example, by readings seen", columns...)
	for _, s := range sources {
		cells := []string{s.name}
		for stage := range naming.Ages {
			cells = append(cells, fmt.Sprintf("%.1f", stat.Mean(c.measure(neuralODE, fixedPlan(s, 1, stage, mixedPool)).accuracy, nil)))
		}
		c.row(cells...)
	}
}
