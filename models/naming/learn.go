package naming

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tidecast/models/tensor"
)

// The most names in a file, and the most characters in a name.
const (
	MaxKinds    = 200
	LongestName = 100
)

// mostUnlabelled bounds the work of the ODE, which grows with the square of the pool.
const mostUnlabelled = 512

// Learn makes a prototype for each name, from its examples and from incidents that have no name.
// All excerpts must have reached the age After.
func (m *Model) Learn(examples map[string][]Excerpt, unlabelled []Excerpt) (*Prototypes, error) {
	var kinds []Kind
	for _, name := range slices.Sorted(maps.Keys(examples)) {
		kinds = append(kinds, Kind{name, len(examples[name])})
	}
	if err := validate(kinds); err != nil {
		return nil, err
	}
	pool, members := thin(unlabelled, mostUnlabelled), 0
	if len(pool) > 0 {
		members = min(len(kinds)+len(pool), mostMembers(len(kinds)))
	}
	p := newPrototypes(kinds, members)
	p.weights = make([]float32, p.layout.Size)
	copy(p.weights, m.Weights[:p.scorers[0].At])

	t := tensor.NewTape[float32](1)
	for stage := range Ages {
		t.Reset(m.Weights, nil)
		var means, counts []tensor.Tensor
		for _, kind := range kinds {
			count := t.Const(float32(kind.Examples))
			means = append(means, t.Div(t.SumAcross(m.encodeAll(t, stage, examples[kind.Name]...)), count))
			counts = append(counts, count)
		}
		var isStage [len(Ages)]float32
		isStage[stage] = 1
		e := &Episode{Stage: t.Column(isStage[:]...), Means: t.Join(means...), Counts: t.Join(counts...)}
		scorer := m.OfMeans.Scorer(t, e, e.Means)
		if len(pool) > 0 {
			e.Pool = m.encodeAll(t, stage, pool...)
			e.Mass = t.Const(min(LargestPool/float32(len(pool)), 1)).Broadcast(1, len(pool))
			scorer = m.Refine(t, e).condensed(t, members)
		}
		p.store(t, stage, scorer)
	}
	return p, nil
}

// thin returns at most so many of the excerpts, evenly spread.
func thin(excerpts []Excerpt, most int) []Excerpt {
	kept := make([]Excerpt, min(len(excerpts), most))
	for i := range kept {
		kept[i] = excerpts[i*len(excerpts)/len(kept)]
	}
	return kept
}

func validate(kinds []Kind) error {
	if len(kinds) == 0 || len(kinds) > MaxKinds {
		return fmt.Errorf("there are %d names: want 1 to %d", len(kinds), MaxKinds)
	}
	for _, kind := range kinds {
		if err := CheckName(kind.Name); err != nil {
			return err
		}
		if kind.Examples < 1 {
			return fmt.Errorf("the name %q has no example", kind.Name)
		}
	}
	return nil
}

// CheckName says why a text cannot be a name.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is missing")
	case strings.EqualFold(name, Unknown):
		return fmt.Errorf("the name %q is kept for incidents that are like no example", name)
	case utf8.RuneCountInString(name) > LongestName:
		return fmt.Errorf("the name %.20q… has more than %d characters", name, LongestName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("the name %q is not one line of UTF-8 text", name)
	}
	return nil
}
