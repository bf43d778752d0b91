package detect

import "math"

const (
	// maxOffset keeps sums of offsets from the anchor within float32.
	maxOffset = 1e25
	// warmReadings is how many readings a channel must have seen before it may raise an alert.
	warmReadings = 256
	// storyLength is how many readings after its start an anomaly is taken as explained.
	storyLength = 16
	// fatigueKept, from one block to the next, halves fatigue in about 500 readings.
	fatigueKept = 0.92
)

// scorer measures how strange each reading of a series is. No setting affects it.
type scorer struct {
	// Values are float32 offsets from the first.
	Anchor float64
	// Previous is the last reading, Moved its step and Departure its distance from the profile.
	Previous, Moved, Departure float32
	// Seen counts readings, and SeenSeasonal those for which the profile had a value.
	Seen, SeenSeasonal uint32
	Run                uint32
	// Fatigue counts recent anomalies.
	Fatigue float32
	// Story counts the readings since an anomaly began, until it is taken as explained.
	Story uint16
	// Mode is the previous reading's, and Switched says whether it had just changed.
	Mode     uint8
	Switched bool
	// Excused is set while the model has foretold the departure from the profile.
	Excused bool

	Averages [len(channels)]float32
	Tails    [len(channels)]tail
	Texture  texture
	Profile  profile
	Modes    modes
}

// sample is one reading on its way through the scorer.
type sample struct {
	value, expected float64
	// x is the value's offset and z its normal score; stride is the root of the steps since the last.
	x, z, stride float32
	usual        float32
	days         uint8
	place
	switched bool
	signals  [signals]float32
}

func (s *scorer) see(r *Reading, steps, expected, z float64, out *sighting) {
	if s.Seen == 0 {
		s.Anchor = r.Value
	}
	p := sample{value: r.Value, expected: expected, x: float32(clamp(r.Value-s.Anchor, maxOffset)), z: float32(z), stride: sqrt(float32(steps))}
	p.usual, p.days = s.Profile.enter(r.Time)
	p.place = s.Modes.locate(p.x, s.Texture.grain())
	p.switched = p.mode != 0 && s.Mode != 0 && p.mode != s.Mode
	if out.repeat = p.x == s.Previous; out.repeat {
		s.Run++
	} else {
		s.Run = 0
	}

	p.signals[level] = p.x
	s.watch(levelUp, levelDown+1, &p, out)
	s.derive(&p)
	s.watch(levelDown+1, len(channels), &p, out)
	if p.valley > 0 && s.Seen >= warmReadings {
		out.noteValley(&p)
	}
	s.explain(out.strength)
	// Below every base, the score still grades readings by their probability.
	out.strength = max(out.strength, min(math.Abs(z), 5)/20)
	s.learn(&p)
}

// derive fills in the other signals, once the level's tails have seen the value.
func (s *scorer) derive(p *sample) {
	x := p.x
	if p.mode == 0 {
		x = s.tame(levelUp, x)
	}
	move := abs(x-s.Texture.Recent[0]) / p.stride
	if p.switched {
		move = s.Texture.Move
	} else if s.Run == 0 || abs(p.z) >= 2 {
		// On a flat line the prediction's own jitter is no signal.
		p.signals[residual], p.signals[latent] = float32(clamp(p.value-p.expected, maxOffset))/p.stride, p.z
	}
	p.signals[tamed], p.signals[seasonal] = x, x-p.usual
	// The lesser of two steps, since one alone is a shift and not roughness.
	p.signals[roughness], p.signals[stillness], p.signals[repeats] = min(move, s.Moved), move, float32(s.Run)
	if s.Moved = move; s.Run > 0 {
		p.signals[stillness] = s.Texture.Move // Repeats have a channel of their own.
	}
	s.excuse(p)
}

// excuse sets the daily profile aside while the series is off it just as the model foretold, as at
// a weekend or on a holiday.
func (s *scorer) excuse(p *sample) {
	const unsurprising = 2.5 // normal score
	departure, before := p.signals[seasonal], s.Departure
	s.Departure = departure
	if abs(departure) <= 1.5*s.seasonalSpread() || abs(p.z) > unsurprising {
		s.Excused = false
		return
	}
	foretold := float32(clamp(p.expected-s.Anchor, maxOffset)) - p.usual - before
	s.Excused = s.Excused || foretold/departure > 0.5
}

// seasonalSpread is how far ordinary readings stray from the profile, on their tighter side.
func (s *scorer) seasonalSpread() float32 {
	up, down := &s.Tails[briefSeasonUp], &s.Tails[briefSeasonUp+1]
	return min(up.Rises[0]+up.Rises[1], down.Rises[0]+down.Rises[1]) + s.Texture.Move
}

// tame clips a value at the fences of a pair of channels.
func (s *scorer) tame(up int, x float32) float32 {
	return -s.Tails[up+1].tame(-s.Tails[up].tame(x, s.patience()), s.patience())
}

// patience is for how many readings a value beyond a fence is doubted: few while fences are guesses.
func (s *scorer) patience() uint16 {
	if s.Seen < warmReadings {
		return 3
	}
	return blockReadings
}

// watch passes a sample through a range of the channels.
func (s *scorer) watch(from, to int, p *sample, out *sighting) {
	for i := from; i < to; i++ {
		c, t, seen := &channels[i], &s.Tails[i], s.Seen
		if c.signal == seasonal {
			if seen = s.SeenSeasonal; p.days == 0 {
				continue
			}
		}
		x := s.average(i, p.signals[c.signal], seen)
		// The tail waits for the average to settle.
		settling := uint32(c.span / 2)
		if seen <= settling {
			t.start(x)
			continue
		}
		seen -= settling
		rose := t.rose(x)
		if rose {
			t.Fence = t.Base + s.fence(c, t, seen)
		}
		if rose || t.Age > 0 {
			if strength := t.follow(x); strength > 0 && seen >= warmReadings+uint32(t.Age) {
				s.report(i, strength, p, out)
			}
			if t.Age > 0 {
				out.lasting |= 1 << i
			}
		}
		t.Peak = max(t.Peak, x)
		t.learn(t.tame(x, s.patience()), 2/float32(min(seen+2, memory)))
	}
}

// average updates a channel's average, and returns it as its tail sees it.
func (s *scorer) average(i int, x float32, seen uint32) float32 {
	c := &channels[i]
	if c.span > 1 {
		s.Averages[i] += (x - s.Averages[i]) / float32(min(uint32(c.span), seen+1))
		x = s.Averages[i]
	}
	if c.signal == stillness {
		x = float32(math.Log(float64(x + s.Texture.Move/100 + s.Texture.grain()/10 + 1e-30)))
	}
	return x * c.sign
}

// explain lets a change become the new normal. Shortly after an anomaly begins, the excursions then
// under way are put down to it, so that slow channels do not announce it again as they catch up.
// The level itself may still speak if it goes much further.
func (s *scorer) explain(strength float64) {
	const further = 0.3
	if s.Story == 0 && strength < 1 {
		return
	}
	if s.Story++; s.Story <= storyLength {
		return
	}
	s.Story = 0
	s.Fatigue++
	for i := range s.Tails {
		if t := &s.Tails[i]; t.Age > 0 && channels[i].signal == level {
			t.Base, t.Fence = t.Peak, t.Peak+max(further*(max(t.Peak, t.Fence)-t.Mean), t.Fence-t.Base)
		} else {
			t.Explained = t.Age > 0
		}
	}
}

func (s *scorer) learn(p *sample) {
	x, change := p.signals[tamed], abs(p.x-s.Previous)
	if change > 0 {
		s.Texture.noteChange(change)
	}
	s.Texture.learn(x, s.Averages[recentUp], s.Seen > 1 && p.stride < 3 && !p.switched && !s.Switched)
	s.Modes.learn(p.x, change)
	if p.days >= trustedDays {
		// Otherwise an anomaly would come back tomorrow as its mirror image.
		limit := s.seasonalSpread()
		x = min(max(x, p.usual-limit), p.usual+limit)
	}
	s.Profile.learn(x)
	s.Previous, s.Mode, s.Switched = p.x, p.mode, p.switched
	if s.Seen++; p.days > 0 {
		s.SeenSeasonal = min(s.SeenSeasonal+1, oldAge)
	}
	if s.Seen%blockReadings == 0 {
		s.forget()
	}
}

func (s *scorer) forget() {
	s.Fatigue *= fatigueKept
	halving := s.Seen >= memory && s.Seen%(memory/2) == 0
	for i := range s.Tails {
		if s.Tails[i].endBlock(); halving {
			s.Tails[i].halve()
		}
	}
	if halving {
		s.Modes.halve()
		// Past old age only the count's rhythm matters, and it must not wrap round to youth.
		s.Seen = min(s.Seen, 4*memory)
	}
}
