package naming

import (
	"slices"
	"sync"

	"tidecast/models/tensor"
)

// Unknown is the name of an incident that is like none of the examples.
const Unknown = "unknown"

// Kind is a name with the number of examples that its prototype was made from.
type Kind struct {
	Name     string `json:"name"`
	Examples int    `json:"examples"`
}

// scorerRows are the numbers of one prototype: its direction, sharpness and height.
const scorerRows = Dimensions + 2

// Prototypes name incidents. They carry their encoder, so they need no model and outlive any. They
// never change, and goroutines may share them.
type Prototypes struct {
	Kinds []Kind

	layout  tensor.Layout
	encoder Encoder
	// scorers has a matrix for each age, with a column for each kind.
	scorers [len(Ages)]*tensor.Weight
	// members has a matrix for each age too, with a column for each member: its vector, then its votes.
	// They are nil if there were no unlabelled incidents.
	members [len(Ages)]*tensor.Weight
	weights []float32
	tapes   sync.Pool
}

func newPrototypes(kinds []Kind, members int) *Prototypes {
	p := &Prototypes{Kinds: kinds}
	p.encoder = newEncoder(&p.layout)
	for stage, age := range Ages {
		p.scorers[stage] = p.layout.Add(scorerName(age), scorerRows, len(kinds), nil)
		if members > 0 {
			p.members[stage] = p.layout.Add(membersName(age), Dimensions+len(kinds)+1, members, nil)
		}
	}
	p.tapes.New = func() any { return tensor.NewTape[float32](1) }
	return p
}

// Name returns the likeliest name, or Unknown, with its probability. It goes by the greatest of Ages
// that the excerpt has reached.
func (p *Prototypes) Name(e Excerpt) (name string, confidence float64) {
	stage, _ := slices.BinarySearch(Ages[:], e.Age()+1)
	t := p.tapes.Get().(*Tape)
	defer p.tapes.Put(t)
	t.Reset(p.weights, nil)
	shares := Shares(t, p.scorer(t, stage-1).LogOdds(t, p.encoder.encodeAll(t, stage-1, e)))
	choice, confidence := Choose(t.Values(shares))
	if choice < 0 {
		return Unknown, confidence
	}
	return p.Kinds[choice].Name, confidence
}

func (p *Prototypes) scorer(t *Tape, stage int) Scorer {
	stored := t.Weight(p.scorers[stage])
	s := Scorer{Directions: stored.RowSpan(0, Dimensions), Sharpness: stored.Row(Dimensions), Heights: stored.Row(Dimensions + 1)}
	if p.members[stage] != nil {
		members := t.Weight(p.members[stage])
		s.members, s.votes = members.RowSpan(0, Dimensions), members.RowSpan(Dimensions, len(p.Kinds)+1)
	}
	return s
}

func (p *Prototypes) store(t *Tape, stage int, s Scorer) {
	copy(tensor.Of(p.scorers[stage], p.weights), t.Values(t.Stack(s.Directions, s.Sharpness, s.Heights)))
	if p.members[stage] != nil {
		copy(tensor.Of(p.members[stage], p.weights), t.Values(t.Stack(s.members, s.votes)))
	}
}

// Choose returns the place and size of the greatest share, or −1 and what they lack of 1 if that is more.
func Choose(shares []float32) (choice int, confidence float64) {
	choice, confidence = -1, 1
	for _, share := range shares {
		confidence -= float64(share)
	}
	for i, share := range shares {
		if float64(share) > confidence {
			choice, confidence = i, float64(share)
		}
	}
	return choice, confidence
}

// encodeAll is for a tape of one lane.
func (e Encoder) encodeAll(t *Tape, stage int, excerpts ...Excerpt) tensor.Tensor {
	traits := t.New(len(excerpts), Traits)
	filled := t.Values(traits)[:0]
	for _, excerpt := range excerpts {
		filled = excerpt.AppendTraits(filled, stage)
	}
	return e.Encode(t, traits.T())
}
