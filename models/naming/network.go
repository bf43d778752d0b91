// Package naming gives an incident the name of the past ones that it resembles.
//
// A small encoder, independent of the forecaster, turns the readings around an incident's start into
// a unit vector. A name's prototype starts as the mean of its examples' vectors, and a neural ODE
// then moves it among the unlabelled incidents, after MetaNODE (Zhang et al., AAAI 2022), and lets it
// claim some as members. The name is that of the likeliest prototype, unless "unknown" is likelier.
//
// On the tape a column is an incident or a prototype, and a lane is a whole episode.
package naming

import "tidecast/models/tensor"

// Dimensions is the length of an incident's vector.
const Dimensions = 32

const encoderWidth = 48

// Tape is what the networks compute on.
type Tape = tensor.Tape[float32]

// Encoder turns traits into vectors. Its weights come first in any layout that holds it.
type Encoder struct{ first, second, last tensor.Layer }

func newEncoder(l *tensor.Layout) Encoder {
	const gain = 2.4
	return Encoder{
		l.Layer("encoder.1", Traits, encoderWidth, gain),
		l.Layer("encoder.2", encoderWidth, encoderWidth, gain),
		l.Layer("encoder.3", encoderWidth, Dimensions, 1),
	}
}

// Encode returns a unit vector for each column of traits.
func (e Encoder) Encode(t *Tape, traits tensor.Tensor) tensor.Tensor {
	return unit(t, t.Linear(e.last, t.ReLU(e.second, t.ReLU(e.first, traits))))
}

func unit(t *Tape, x tensor.Tensor) tensor.Tensor {
	return t.Div(x, t.Sqrt(t.Shift(t.SumDown(t.Mul(x, x)), 1e-8)))
}

// Network is all that is meta-trained.
type Network struct {
	tensor.Layout
	Encoder
	// OfMeans calibrates mean prototypes, and ofRefined those that have been through the ODE.
	OfMeans, ofRefined Calibration
	field              fieldLayers
}

// NewNetwork lays out the weights.
func NewNetwork() *Network {
	n := new(Network)
	n.Encoder = newEncoder(&n.Layout)
	n.OfMeans = Calibration{n.Layer("of_means", len(Ages), 4, 0)}
	n.ofRefined = Calibration{n.Layer("of_refined", len(Ages), 4, 0)}
	n.field = newFieldLayers(&n.Layout)
	return n
}

// Episode is what prototypes are made from.
type Episode struct {
	// Stage is a column with a 1 at the place of the incidents' age in Ages.
	Stage tensor.Tensor
	// Means are those of each name's examples, and Counts is a row of their numbers.
	Means, Counts tensor.Tensor
	// Pool holds the unlabelled incidents, and Mass is a row of how much each counts, from 0 to 1.
	Pool, Mass tensor.Tensor
}

// Calibration tells how near to a prototype an incident of its kind is likely to be.
type Calibration struct{ layer tensor.Layer }

// Scorer gives the log odds of each name against "unknown", as sharpness·(cosine − 1) + height.
// If it has members, it averages those with the log odds of their votes, each weighed by its nearness.
type Scorer struct {
	Directions, Sharpness, Heights tensor.Tensor
	// Both have a column for each member. votes has a row for each name, and a last one for "unknown".
	members, votes tensor.Tensor
}

// Scorer returns that of some prototypes. It depends on the age and on each name's number of examples.
func (c Calibration) Scorer(t *Tape, e *Episode, prototypes tensor.Tensor) Scorer {
	const sharpness, height = 10, 4 // before training
	terms, doubt := t.Linear(c.layer, e.Stage), t.Div(t.Const(1), e.Counts)
	return Scorer{
		Directions: unit(t, prototypes),
		Sharpness:  t.Scale(t.Exp(t.MulAdd(terms.Row(0), doubt, terms.Row(1))), sharpness),
		Heights:    t.Affine(t.MulAdd(terms.Row(2), doubt, terms.Row(3)), height, height),
	}
}

// LogOdds has a row for each name and a column for each incident.
func (s Scorer) LogOdds(t *Tape, incidents tensor.Tensor) tensor.Tensor {
	odds := t.MulAdd(t.Shift(t.MatMul(s.Directions.T(), incidents), -1), s.Sharpness.T(), s.Heights.T())
	if s.members.Cols() == 0 {
		return odds
	}
	// "unknown" starts with some votes, so that it wins where no member is near.
	const forName, forUnknown = 1e-6, 0.03
	names, votes := odds.Rows(), t.MatMul(s.votes, nearness(t, t.MatMul(s.members.T(), incidents)))
	voted := t.Div(t.Shift(votes.RowSpan(0, names), forName), t.Shift(votes.Row(names), forUnknown))
	return t.Scale(t.Add(odds, t.Log(voted)), 0.5)
}

// Shares turns log odds into each name's probability. What a column lacks of 1 belongs to "unknown".
func Shares(t *Tape, logOdds tensor.Tensor) tensor.Tensor {
	odds := t.Exp(t.Clamp(logOdds, -40, 40))
	return t.Div(odds, t.Shift(t.SumDown(odds), 1))
}
