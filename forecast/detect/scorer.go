package detect

import "math"

type signal uint8

const (
	level signal = iota
	tamed
	residual
	latent
	bias
	energy
	seasonal
	roughness
	calm
	repeats
	signals
)

type channel struct {
	signal signal
	span   float32
	sign   float32
	rarity float64
}

var channels = [...]channel{
	{level, 1, 1, 1}, {level, 1, -1, 1},
	{tamed, 4, 1, 1}, {tamed, 4, -1, 1},
	{tamed, 16, 1, 1}, {tamed, 16, -1, 1},
	{tamed, 64, 1, 1}, {tamed, 64, -1, 1},
	{residual, 1, 1, 1}, {residual, 1, -1, 1},
	{latent, 1, 1, 1}, {latent, 1, -1, 1},
	{bias, 8, 1, 1}, {bias, 8, -1, 1},
	{energy, 8, 1, 1},
	{seasonal, 4, 1, 1}, {seasonal, 4, -1, 1},
	{seasonal, 32, 1, 1}, {seasonal, 32, -1, 1},
	{roughness, 8, 1, 1}, {roughness, 48, 1, 1},
	{calm, 24, -1, 1},
	{repeats, 1, 1, 1},
}

var (
	warmReadings uint32  = 64
	grainShare   float32 = 0.2
	latentGrain  float32 = 0.25
	storyLength  uint16  = 24
)

const maxOffset = 1e30

type finding struct {
	strength float64
	kind     Kind
	expected float64
	channel  int8
}

// sighting is what the scorer makes of a reading.
type sighting struct {
	strength float64
	// sides holds the strongest finding upward, downward and on neither side.
	sides [3]finding
	// lasting has a bit for each channel that is in an excursion.
	lasting uint32
	repeat  bool
}

func scoreOf(strength float64) float64 { return strength / (1 + strength) }

type scorer struct {
	Seen, SeenSeasonal  uint32
	Anchor              float64
	Previous, PrevTamed float32
	Grain               float32
	Moves               uint8
	Run                 uint32
	Story               uint16
	Smooth              [len(channels)]float32
	Tails               [len(channels)]tail
	Profile             profile
	Modes               modes
}

func (s *scorer) see(r *Reading, steps, expected, z float64, out *sighting) {
	if s.Seen == 0 {
		s.Anchor = r.Value
	}
	x := float32(clamp(r.Value-s.Anchor, maxOffset))
	var in, grains [signals]float32
	in[level] = x
	in[residual] = float32(clamp(r.Value-expected, maxOffset) / math.Sqrt(steps))
	in[latent] = float32(z)
	if x == s.Previous {
		s.Run++
		out.repeat = true
		if math.Abs(z) < 2 {
			in[residual], in[latent] = 0, 0
		}
	} else {
		s.Run = 0
	}
	switched := s.Modes.switched(s.Previous, x)
	if switched {
		in[residual], in[latent] = 0, 0
	}
	in[bias] = max(-4, min(4, in[latent]))
	in[energy] = abs(in[bias])
	in[repeats] = float32(s.Run)
	usual, known := s.Profile.enter(r.Time)
	var grain float32
	if s.Moves >= 4 {
		grain = s.Grain
	}
	for i := range grains {
		grains[i] = grain * grainShare
	}
	grains[latent], grains[bias], grains[energy], grains[repeats], grains[calm] = latentGrain, latentGrain, latentGrain*0.6, 1, 0.2

	var strongest float32
	for i := range channels {
		c, t := &channels[i], &s.Tails[i]
		if i == 2 {
			in[tamed] = -s.Tails[1].tame(-s.Tails[0].tame(x))
			in[seasonal] = in[tamed] - usual
			in[roughness] = abs(in[tamed]-s.PrevTamed) / float32(math.Sqrt(steps))
			in[calm] = in[roughness]
		}
		seen := s.Seen
		if c.signal == seasonal {
			if seen = s.SeenSeasonal; !known {
				continue
			}
		}
		if c.rarity == 0 {
			continue
		}
		v := in[c.signal]
		if c.span > 1 {
			s.Smooth[i] += (v - s.Smooth[i]) / min(c.span, float32(seen+1))
			v = s.Smooth[i]
			if seen < uint32(c.span/2) {
				continue
			}
			seen -= uint32(c.span / 2)
		}
		if c.signal == calm {
			v = float32(math.Log(float64(v + 0.01*s.Tails[20].Means[0] + grain*0.1 + 1e-30)))
		}
		strength := t.see(v*c.sign, seen, c, grains[c.signal]/float32(math.Sqrt(float64(c.span))))
		if t.Age > 0 {
			out.lasting |= 1 << i
		}
		if strength <= 0 || seen < warmReadings {
			continue
		}
		strongest = max(strongest, strength)
		side := 0
		switch {
		case c.signal == calm || c.signal == repeats:
			side = 2
		case c.signal == roughness || c.signal == energy:
			if r.Value < expected {
				side = 1
			}
		case c.sign < 0:
			side = 1
		}
		if f := &out.sides[side]; float64(strength) > f.strength {
			*f = finding{strength: float64(strength), expected: expected, channel: int8(i), kind: Spike}
			s.describe(f, c, t, r.Value, usual)
		}
	}
	if strength, nearest := s.Modes.valley(x, grain); strength > 0 && s.Seen >= warmReadings {
		strongest = max(strongest, strength)
		side := 0
		if r.Value < expected {
			side = 1
		}
		_ = nearest
		if f := &out.sides[side]; strength >= 1 || float64(strength) > f.strength {
			*f = finding{strength: max(f.strength, float64(strength)), expected: expected, channel: -1, kind: Valley}
		}
	}
	out.strength = max(float64(strongest), min(math.Abs(z), 5)/20)

	if s.Story > 0 {
		if s.Story++; s.Story > storyLength {
			s.Story = 0
			for i := range s.Tails {
				s.Tails[i].Explained = s.Tails[i].Age > 0
			}
		}
	} else if strongest >= 1 {
		s.Story = 1
	}
	if move := abs(x - s.Previous); move > 0 {
		if s.Moves == 0 || move < s.Grain {
			s.Grain = move
		}
		s.Moves = min(s.Moves+1, 4)
	}
	s.Profile.learn(in[tamed])
	s.Modes.learn(x)
	s.Previous, s.PrevTamed = x, in[tamed]
	s.Seen++
	if known {
		s.SeenSeasonal++
	}
	if s.Seen%64 == 0 {
		for i := range s.Tails {
			s.Tails[i].age(s.Seen)
		}
		if s.Seen%4096 == 0 {
			s.Modes.age()
		}
	}
}

func (s *scorer) describe(f *finding, c *channel, t *tail, value float64, usual float32) {
	switch c.signal {
	case level, residual, latent:
		if c.sign < 0 {
			f.kind = Drop
		}
		f.channel = -1
	case tamed, bias, seasonal:
		f.kind = LevelShift
	case energy, roughness, calm:
		f.kind = Variance
	case repeats:
		f.kind = Stuck
	}
	if debug != nil {
		debug(f, c)
	}
}

var debug func(f *finding, c *channel)
