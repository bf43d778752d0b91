package main

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"tidecast/models/naming"
)

// A shape is an incident's departure from the usual, at a time counted in its own durations.
type shape func(t float64) float64

// A family draws the shape of one kind.
type family func(r *rand.Rand) shape

func uniform(r *rand.Rand, low, high float64) float64 { return low + (high-low)*r.Float64() }

func logUniform(r *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, r.Float64())
}

func within(t, from, to float64) float64 {
	if t >= from && t < to {
		return 1
	}
	return 0
}

func fixed(s shape) family { return func(*rand.Rand) shape { return s } }

// trainingFamilies make the kinds that the model learns from.
var trainingFamilies = []family{
	fixed(func(float64) float64 { return 1 }),                   // a step
	fixed(func(float64) float64 { return 0 }),                   // only the noise changes
	fixed(func(t float64) float64 { return within(t, 0, 0.1) }), // a spike
	fixed(func(t float64) float64 { return within(t, 0, 1) }),   // a pulse
	fixed(func(t float64) float64 { return 0.2 + t/2 }),         // a ramp
	fixed(func(t float64) float64 { return math.Exp(-2 * t) }),  // a decay
	func(r *rand.Rand) shape { // ringing, damped or not
		turns, damping := logUniform(r, 0.5, 4), max(uniform(r, -1, 2), 0)
		return func(t float64) float64 { return math.Exp(-damping*t) * math.Cos(2*math.Pi*turns*t) }
	},
	func(r *rand.Rand) shape { // switching on and off
		duty := uniform(r, 0.3, 0.8)
		return func(t float64) float64 { return within(math.Mod(t, 1), 0, duty) }
	},
	randomKnots(false), randomKnots(false), randomKnots(true), randomKnots(true),
}

// randomKnots holds or joins a few random levels.
func randomKnots(joined bool) family {
	return func(r *rand.Rand) shape {
		levels := []float64{uniform(r, 0.3, 1)}
		for range 2 + r.IntN(4) {
			levels = append(levels, uniform(r, -0.7, 1))
		}
		levels[len(levels)-1] *= float64(r.IntN(2))
		return func(t float64) float64 {
			last := len(levels) - 1
			whole, part := math.Modf(min(t/2, 1) * float64(last))
			i := int(whole)
			if !joined || i == last {
				return levels[i]
			}
			return levels[i] + part*(levels[i+1]-levels[i])
		}
	}
}

// heldOutFamilies make the kinds that the model is judged on.
var heldOutFamilies = []family{
	fixed(func(t float64) float64 { return within(t, 0, 1) * math.Sin(math.Pi*(0.1+0.9*t)) }), // a blink
	fixed(func(t float64) float64 { return within(t, 0, 0.3) + within(t, 0.7, 1) }),           // two pulses
	fixed(func(t float64) float64 { return 1 - 0.8*math.Exp(-2*t) }),                          // a charge
	fixed(func(t float64) float64 { return 0.4 + math.Exp(-8*t) }),                            // an inrush
	fixed(func(t float64) float64 { return 0.2 + math.Mod(t, 1) }),                            // a sawtooth
	fixed(func(t float64) float64 { return math.Floor(1+t) / 3 }),                             // a staircase
	fixed(func(t float64) float64 { return within(math.Mod(t, 0.8), 0, 0.12) }),               // a train of spikes
	fixed(func(t float64) float64 { return (0.3 + t/3) * math.Cos(2*math.Pi*t) }),             // a growing swing
	fixed(func(t float64) float64 { return math.Cos(2 * math.Pi * t * t / 3) }),               // a chirp
	fixed(func(t float64) float64 { return within(t, 0, 1) - within(t, 1, 9)*math.Exp(1-t) }), // a sag and rebound
	fixed(func(t float64) float64 { return within(t, 0, 1.5) * 0.2 * math.Exp(1.1*t) }),       // a leak and a crash
}

// simulatedKind is what the incidents of one name have in common.
type simulatedKind struct {
	shape shape
	// duration is in readings, and size in deviations of the noise, with a sign.
	duration, size float64
	// noise multiplies the series' own movement during the incident: 0 is a stuck sensor.
	noise float64
	// toZero makes the incident take the series from its level down to zero, whatever the size.
	toZero bool
}

// variety says in what the kinds of a simulation differ.
type variety int

const (
	shapeAlone   variety = iota
	shapeAndSize         // and duration and sign
	everything
)

func newSimulatedKind(r *rand.Rand, draw family, v variety) simulatedKind {
	if v == shapeAlone {
		return simulatedKind{shape: draw(r), duration: 12, size: 10, noise: 1}
	}
	k := simulatedKind{shape: draw(r), duration: logUniform(r, 5, 30), size: logUniform(r, 5, 40), noise: 1}
	if r.IntN(3) == 0 {
		k.size = -k.size
	}
	if v == everything && (r.IntN(4) == 0 || k.shape(0) == 0) {
		k.noise = []float64{0, 0, 4, 10}[r.IntN(4)]
	}
	k.toZero = v == everything && k.size < 0 && r.IntN(4) == 0
	return k
}

// incident lays one case of the kind on a series of its own. Cases differ in length and size, and the
// start is often found a little late.
func (k simulatedKind) incident(r *rand.Rand) naming.Excerpt {
	duration, size := k.duration*math.Exp(0.25*r.NormFloat64()), k.size*math.Exp(0.5*r.NormFloat64())
	level := math.Abs(size) * logUniform(r, 1, 30) * float64(min(r.IntN(6), 1))
	if k.toZero {
		level = -size
	}
	start := naming.Before - max(r.IntN(6)-2, 0)
	values := background(r)
	held := values[start-1]
	for i := range values {
		if i >= start {
			values[i] = k.noise*values[i] + size*k.shape(float64(i-start)/duration)
			if k.noise == 0 && !k.toZero {
				values[i] += held
			}
		}
		values[i] += level
	}
	return naming.Cut(values, naming.Before)
}

// background is correlated noise of deviation 1, half the time on a cycle.
func background(r *rand.Rand) []float64 {
	memory, swing := uniform(r, 0, 0.95), max(uniform(r, -4, 4), 0)
	period, phase := logUniform(r, 20, 300), r.Float64()
	values, noise := make([]float64, naming.Before+naming.After), r.NormFloat64()
	for i := range values {
		noise = memory*noise + math.Sqrt(1-memory*memory)*r.NormFloat64()
		values[i] = noise + swing*math.Sin(2*math.Pi*(float64(i)/period+phase))
	}
	return values
}

// simulate returns kinds of each family in turn.
func simulate(r *rand.Rand, name string, families []family, kinds int, v variety) *source {
	const incidents = 24
	s := &source{name: name}
	for i := range kinds {
		k, excerpts := newSimulatedKind(r, families[i%len(families)], v), make([]naming.Excerpt, incidents)
		for j := range excerpts {
			excerpts[j] = k.incident(r)
		}
		s.add(i%len(families), excerpts)
	}
	return s
}

// machine is one place where a kind happens. It has its own usual version, and repeats that closely or loosely.
type machine struct {
	simulatedKind
	usual     naming.Excerpt
	looseness float64
}

func (m machine) incident(r *rand.Rand) naming.Excerpt {
	e := m.simulatedKind.incident(r)
	floats.Scale(m.looseness, e.Values)
	floats.AddScaled(e.Values, 1-m.looseness, m.usual.Values)
	return e
}

// simulateClumps returns kinds that each happen on a few machines, as real ones do.
func simulateClumps(r *rand.Rand, families []family, kinds int) *source {
	s := &source{name: "clumps"}
	for i := range kinds {
		shared, machines := newSimulatedKind(r, families[i%len(families)], shapeAndSize), make([]machine, 1+r.IntN(3))
		shared.size = math.Abs(shared.size) * logUniform(r, 1, 5)
		for j := range machines {
			k := shared
			k.duration *= math.Exp(0.5 * r.NormFloat64())
			k.size *= math.Exp(0.7 * r.NormFloat64())
			machines[j] = machine{k, k.incident(r), min(logUniform(r, 0.05, 3), 1)}
		}
		excerpts := make([]naming.Excerpt, naming.LargestPool)
		for j := range excerpts {
			excerpts[j] = machines[r.IntN(len(machines))].incident(r)
		}
		s.add(i, excerpts)
	}
	return s
}
