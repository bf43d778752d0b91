package detect

// jump stands for the channel of a finding that is about the value itself, not an average.
const jump = -1

// finding is one channel's account of a reading.
type finding struct {
	// strength is 1 at the channel's fence.
	strength, expected float64
	kind               Kind
	channel            int8
}

// sighting is what the scorer makes of a reading.
type sighting struct {
	strength float64
	// sides holds the strongest finding for each of directions.
	sides [len(directions)]finding
	// lasting has a bit for each channel that is in an excursion.
	lasting uint32
	repeat  bool
}

// directions ends with that of changed variance and stuck sensors, which have no side.
var directions = [...]Direction{Up, Down, Both}

// scoreOf maps strengths onto [0, 1], and the fence to 0.5.
func scoreOf(strength float64) float64 { return 1 - 1/(1+strength) }

// report enters a channel's strength in the sighting, unless there is an innocent explanation.
func (s *scorer) report(i int, strength float32, p *sample, out *sighting) {
	c := &channels[i]
	side := c.side()
	switch c.signal {
	case level, tamed:
		if p.mode != 0 || s.trending(side) {
			return
		}
	case residual:
		// A large error is no surprise where the model said that it was unsure.
		const surprising = 3.3
		sure := p.z * p.z / (surprising * surprising)
		strength = min(strength, sure*sure)
	case seasonal:
		if s.Excused {
			s.Tails[i].Explained = true
			return
		}
		if slow := &s.Tails[slowSeasonUp]; p.days < trustedDays || s.trending(side) || slow.Rises[0] > 1.2*s.Tails[recentUp].Rises[0] {
			return // The series has no daily shape to speak of.
		}
	case roughness, stillness, repeats:
		side = 2
	default:
	}
	if f := &out.sides[side]; float64(strength) > f.strength {
		*f = s.describe(i, p)
		f.strength = min(float64(strength), maxOffset)
		out.strength = max(out.strength, f.strength)
	}
}

// trending says whether the series has spent nearly all its time on one side of its running mean,
// so that new records on that side are its habit.
func (s *scorer) trending(side int) bool {
	return int(s.Tails[slowUp+side].Counts[0]) > 8*int(s.Tails[slowUp+1-side].Counts[0])
}

// describe says what a channel's excursion looks like, and what was expected instead.
func (s *scorer) describe(i int, p *sample) finding {
	const (
		gradual  = 32 // readings of a slow channel's excursion
		surprise = 4  // normal score
	)
	c := &channels[i]
	f := finding{kind: LevelShift, expected: p.expected, channel: int8(i)} //nolint:gosec // There are few channels.
	slow := &s.Tails[recentUp+c.side()]
	switch c.signal {
	case roughness, stillness:
		f.kind = Variance
		return f
	case repeats:
		f.kind = Stuck
		return f
	case seasonal:
		f.expected, slow = s.Anchor+float64(p.usual), &s.Tails[slowSeasonUp+c.side()]
	case level, tamed:
		if c.span > 1 || abs(p.z) < surprise {
			f.expected = s.Anchor + float64(c.sign*s.Tails[i].Mean)
		}
	default:
	}
	switch {
	case c.sign < 0 && s.missedPeak(p, &f):
		f.kind = MissedPeak
	case c.signal != residual && c.signal != latent && slow.Age > gradual && abs(p.z) < surprise:
		f.kind = Drift
	case c.span <= 4:
		f.kind = [...]Kind{Spike, Drop}[c.side()]
	}
	if c.span <= 4 && f.kind != Drift {
		f.channel = jump
	}
	return f
}

// missedPeak says whether a series that should have risen stayed at a level that it knows.
func (s *scorer) missedPeak(p *sample, f *finding) bool {
	expected, low := float32(clamp(f.expected-s.Anchor, maxOffset)), &s.Tails[levelDown]
	return expected > s.Tails[levelUp].Mean+s.Texture.Move && -p.x <= low.Record[0]+s.Texture.Move &&
		s.Averages[recentUp]-p.x < (expected-p.x)/2
}

// noteValley names a reading between two modes for that, whatever else it set off.
func (out *sighting) noteValley(p *sample) {
	f, strength := &out.sides[0], float64(p.valley)
	if p.value < p.expected {
		f = &out.sides[1]
	}
	if strength >= min(1, f.strength) {
		*f = finding{strength: max(f.strength, strength), expected: p.expected, kind: Valley, channel: jump}
		out.strength = max(out.strength, strength)
	}
}
