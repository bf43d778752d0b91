// Command adapt compares the prompt pool with plainer ways to adapt a model. Each is given the first
// half of a set, and judged on the second half of that set and of all the others.
package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"tidecast/ingest/datafile"
	"tidecast/models"
	"tidecast/models/adapt"
	"tidecast/models/train"
	"tidecast/window"
)

type adapter func(*models.Model, *adapt.Reservoir, train.Set, adapt.Options) (adapt.Outcome, error)

func promptPool(attention bool) adapter {
	return func(from *models.Model, reservoir *adapt.Reservoir, set train.Set, options adapt.Options) (adapt.Outcome, error) {
		options.Attention = attention
		return adapt.Run(context.Background(), from, reservoir, []train.Set{set}, options)
	}
}

var adapters = map[string]adapter{
	"attention": promptPool(true), "mean": promptPool(false), "single": plainly(singlePrompt), "fine-tuning": plainly(fineTuning),
}

type comparison struct {
	Files   []string `arg:"" type:"existingfile" help:"Sets that the model has never seen."`
	Model   string   `default:"nggp"`
	Methods []string `default:"mean,attention,single,fine-tuning" enum:"mean,attention,single,fine-tuning"`
	Only    []string `placeholder:"SET" help:"Adapt to these sets alone."`
	InTurn  []string `placeholder:"SET" help:"Also adapt to these sets one after another, and watch the first."`
	Tasks   int      `default:"${tasks}"`
	Windows int      `default:"2048" help:"Windows to judge on, in the second half of each set."`
	Seed    uint64   `default:"1"`

	base *models.Model
	sets []*halves
}

// halves is a set whose second half is a test.
type halves struct {
	first     train.Set
	second    []train.Example
	unadapted float64
}

// change is the model's loss on the second half against the unadapted model's, in percent.
func (h *halves) change(model *models.Model) float64 {
	loss, _ := train.Evaluate(model.NewPredictor(), h.second)
	return 100 * (loss/h.unadapted - 1)
}

func (c *comparison) load() (err error) {
	if c.base, err = models.Load(c.Model); err != nil {
		return err
	}
	rules, err := new(window.Options).Compile()
	if err != nil {
		return err
	}
	middle := func(series train.Series) int { return len(series.Values) / 2 }
	for _, path := range c.Files {
		readings, err := datafile.Read(path, datafile.Options{})
		if err != nil {
			return err
		}
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		h := &halves{first: train.NewSet(name, readings, rules)}
		h.second = h.first.Spread(c.Windows, window.Capacity, middle, train.NextStep)
		h.unadapted, _ = train.Evaluate(c.base.NewPredictor(), h.second)
		for i, series := range h.first.Series {
			h.first.Series[i].Values = series.Values[:middle(series)]
		}
		c.sets = append(c.sets, h)
	}
	return nil
}

// adapt returns the model that a user would be left with.
func (c *comparison) adapt(method string, from *models.Model, reservoir *adapt.Reservoir, h *halves) (*models.Model, error) {
	outcome, err := adapters[method](from, reservoir, h.first, adapt.Options{Tasks: c.Tasks, Seed: c.Seed})
	if errors.Is(err, adapt.ErrNoBetter) {
		return from, nil
	}
	return outcome.Model, err
}

func (c *comparison) oneByOne(method string) error {
	var own, others []float64
	for _, h := range c.sets {
		if len(c.Only) > 0 && !slices.Contains(c.Only, h.first.Name) {
			continue
		}
		model, err := c.adapt(method, c.base, new(adapt.Reservoir), h)
		if err != nil {
			return err
		}
		if model == c.base {
			own, others = append(own, 0), append(others, make([]float64, len(c.sets)-1)...)
			fmt.Printf("%-12s %-22s refused\n", method, h.first.Name)
			continue
		}
		worst, worstName := 0.0, "none"
		for _, other := range c.sets {
			if other == h {
				own = append(own, h.change(model))
			} else if others = append(others, other.change(model)); others[len(others)-1] > worst {
				worst, worstName = others[len(others)-1], other.first.Name
			}
		}
		fmt.Printf("%-12s %-22s %+6.2f%%   worst other %+6.2f%% (%s)\n", method, h.first.Name, own[len(own)-1], worst, worstName)
	}
	if len(own) > 0 && len(others) > 0 {
		fmt.Printf("%-12s %-22s %+6.2f%%   worst other %+6.2f%%, mean other %+.2f%%\n\n", method, "MEAN", stat.Mean(own, nil), floats.Max(others), stat.Mean(others, nil))
	}
	return nil
}

func (c *comparison) inTurn(method string) (err error) {
	model, reservoir := c.base, new(adapt.Reservoir)
	var seen []*halves
	for _, name := range c.InTurn {
		i := slices.IndexFunc(c.sets, func(h *halves) bool { return h.first.Name == name })
		if i < 0 {
			return fmt.Errorf("no file holds the set %s", name)
		}
		if model, err = c.adapt(method, model, reservoir, c.sets[i]); err != nil {
			return err
		}
		seen = append(seen, c.sets[i])
		fmt.Printf("%-12s then %-22s", method, name)
		for _, h := range seen {
			fmt.Printf(" %+6.2f%%", h.change(model))
		}
		fmt.Println()
	}
	return nil
}

func (c *comparison) Run() error {
	if err := c.load(); err != nil {
		return err
	}
	printSlowdown(c.base, c.sets[0].second)
	fmt.Printf("Change in the second half's loss from that of %s\n\n", c.base.Name())
	for _, method := range c.Methods {
		if err := c.oneByOne(method); err != nil {
			return err
		}
		if err := c.inTurn(method); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	ctx := kong.Parse(new(comparison), kong.Vars{"tasks": fmt.Sprint(adapt.DefaultTasks)})
	ctx.FatalIfErrorf(ctx.Run())
}
