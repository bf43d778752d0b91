package main

import (
	"math/rand/v2"
	"slices"

	"tidecast/models/naming"
	"tidecast/models/tensor"
	"tidecast/models/vector"
)

// An episode has ways listed kinds and some unlisted ones, and asks about queriesEach new incidents of each.
const (
	ways        = 5
	unlisted    = 2
	queriesEach = 3
	mostShots   = 5
	queries     = (ways + unlisted) * queriesEach
	fullAge     = len(naming.Ages) - 1
)

// source is a set of kinds that may meet in an episode.
type source struct {
	name  string
	kinds []kind
}

// kind holds, for each stage, the traits of its incidents one after another.
type kind struct {
	family int
	traits [len(naming.Ages)][]float32
}

func (s *source) add(family int, incidents []naming.Excerpt) {
	k := kind{family: family}
	for stage := range k.traits {
		k.traits[stage] = make([]float32, 0, len(incidents)*naming.Traits)
		for _, e := range incidents {
			k.traits[stage] = e.AppendTraits(k.traits[stage], stage)
		}
	}
	s.kinds = append(s.kinds, k)
}

// plan says what an episode is like.
type plan struct {
	source *source
	stage  int
	shots  [ways]int
	// pooled is how many unlabelled incidents each kind adds, as far as it has them and there is room.
	// The listed kinds come first, then the unlisted ones that are asked about, then any others.
	pooled []int
}

// batch is an episode for each lane. Each slice holds the lanes one after another.
type batch struct {
	poolSize                          int
	stages, examples, members, counts []float32
	pool, mass, queries               []float32
}

func (b *batch) reset(poolSize int) {
	*b = batch{poolSize, b.stages[:0], b.examples[:0], b.members[:0], b.counts[:0], b.pool[:0], b.mass[:0], b.queries[:0]}
}

// add draws an episode. No incident serves twice in it, and no two of its kinds are of one family.
func (b *batch) add(r *rand.Rand, p *plan) {
	b.stages = appendOneHot(b.stages, len(naming.Ages), p.stage, 1)
	var families []int
	var pooled int
	for i, share := range p.pooled {
		k := &p.source.kinds[r.IntN(len(p.source.kinds))]
		for slices.Contains(families, k.family) {
			k = &p.source.kinds[r.IntN(len(p.source.kinds))]
		}
		families = append(families, k.family)
		deck := deck{k.traits[p.stage], r.Perm(len(k.traits[p.stage]) / naming.Traits)}
		if i < ways {
			b.addExamples(&deck, i, p.shots[i])
		}
		if i < ways+unlisted {
			b.queries = deck.deal(b.queries, queriesEach)
		}
		share = min(share, len(deck.order), b.poolSize-pooled)
		b.pool, pooled = deck.deal(b.pool, share), pooled+share
	}
	b.pool = appendZeros(b.pool, (b.poolSize-pooled)*naming.Traits)
	b.mass = appendZeros(append(b.mass, slices.Repeat([]float32{1}, pooled)...), b.poolSize-pooled)
}

func (b *batch) addExamples(d *deck, way, shots int) {
	b.examples = appendZeros(d.deal(b.examples, shots), (mostShots-shots)*naming.Traits)
	for range shots {
		b.members = appendOneHot(b.members, ways, way, 1/float32(shots))
	}
	b.members, b.counts = appendZeros(b.members, (mostShots-shots)*ways), append(b.counts, float32(shots))
}

// deck is a kind's incidents, shuffled.
type deck struct {
	traits []float32
	order  []int
}

func (d *deck) deal(dst []float32, count int) []float32 {
	for _, i := range d.order[:count] {
		dst = append(dst, d.traits[i*naming.Traits:][:naming.Traits]...)
	}
	d.order = d.order[count:]
	return dst
}

func appendZeros(dst []float32, count int) []float32 { return append(dst, make([]float32, count)...) }

func appendOneHot(dst []float32, length, at int, value float32) []float32 {
	dst = appendZeros(dst, length)
	dst[len(dst)-length+at] = value
	return dst
}

// encode puts the batch on a tape. The queries come kind by kind, the unlisted ones last.
func (b *batch) encode(t *naming.Tape, n *naming.Network) (e *naming.Episode, asked tensor.Tensor) {
	vectors := func(traits []float32) tensor.Tensor {
		return n.Encode(t, t.FromLanes(len(traits)/naming.Traits/vector.Lanes, naming.Traits, traits).T())
	}
	e = &naming.Episode{
		Stage:  t.FromLanes(len(naming.Ages), 1, b.stages),
		Means:  t.MatMul(vectors(b.examples), t.FromLanes(ways*mostShots, ways, b.members)),
		Counts: t.FromLanes(1, ways, b.counts),
	}
	if b.poolSize > 0 {
		e.Pool, e.Mass = vectors(b.pool), t.FromLanes(1, b.poolSize, b.mass)
	}
	return e, vectors(b.queries)
}
