package detect

import "math"

// These were tuned on anomalies injected into real series, against clean simulated ones; see bench/alerts.
const (
	// Margins shrink with the root of a series' age, from typicalAge until oldAge, as its record fills in.
	typicalAge, oldAge = 2000, 16000
	// They grow with each recent anomaly, so that a restless series does not page again and again.
	restedMargin, fatigueMargin = 0.7, 0.2
	// luckScales is how many scales of noise a peak must clear the record by.
	luckScales = 5
	// Measured from the series' habit, midway between its second and third highest peaks, the margin
	// and the luck are this much larger.
	habitMargin, habitLuck = 2.2, 1.1
	// Runs of equal values and random walks go further than an exponential tail suggests.
	repeatReach, walkReach = 1.3, 10
)

// fence says how far above its base a channel must go to alert, as it starts an excursion. A peak
// must be novel, clearly beyond those on record, and significant, beyond what the series' own
// short-term noise or the channel's exponential tail would bring about by chance.
func (s *scorer) fence(c *channel, t *tail, seen uint32) float32 {
	youth := sqrt(typicalAge / float32(min(seen, oldAge)))
	// Both tests may be passed from the record or from the habit, so that one great anomaly does
	// not hide a lesser one.
	record, habit := max(t.Record[0], t.Peak, t.Base), (t.Record[1]+t.Record[2])/2
	if t.Record[2] < t.Base {
		habit = record // A slow cycle's first peaks are no anomalies.
	}
	margin := c.margin * youth * min(restedMargin+fatigueMargin*s.Fatigue, 3)
	novel := min(record+margin*(record-t.Mean), habit+habitMargin*margin*(habit-t.Mean)) - t.Base

	scale := max(t.Rises[2], s.leastScale(c), 1e-6*abs(t.Base), 1e-30)
	significant := scale * reach(t.chances(c.span, seen))
	errorScale := max(s.Tails[residualUp].Rises[2], s.Tails[residualUp+1].Rises[2])
	switch character, rho := s.Texture.character(errorScale); {
	case c.signal == repeats:
		significant *= repeatReach
	case character == walk && c.follows():
		significant *= walkReach
	case character != rhythm || c.signal == latent || c.signal == residual:
		luck := luckScales * s.noise(c, rho) * sqrt(sqrt(youth))
		significant = min(significant, min(record+luck, habit+habitLuck*luck)-t.Base)
	}
	return max(novel, significant, 2*scale)
}

// leastScale keeps a channel that has hardly moved from being surer than its units allow.
func (s *scorer) leastScale(c *channel) float32 {
	least := s.Texture.grain() / 5
	switch c.signal {
	case latent, stillness:
		least = 0.22
	case repeats:
		least = 1
	default:
	}
	return least / sqrt(c.span)
}

// noise is the scale of the tail that the series' short-term noise alone would give a channel.
func (s *scorer) noise(c *channel, rho float32) float32 {
	const (
		// The tail scale of a standard normal, and of the logarithm of its averaged steps.
		latentScale, stillScale = 0.35, 0.09
		// In mean steps: normal noise's scale, the most that is credited, and the least that is
		// heavier than exponential. Such a tail cannot be extrapolated, so the record decides.
		normalScale, mostScale, heavyScale = 0.31, 0.6, 1.1
	)
	switch {
	case c.signal == latent:
		return latentScale
	case c.signal == stillness:
		return stillScale
	case !c.follows():
		rho = 0
	}
	move, grain := s.Texture.Move, s.Texture.grain()
	normal, scale := normalScale*move, s.Tails[residualUp+c.side()].Rises[2]
	if scale > heavyScale*move+grain {
		normal, scale = move/5, move/5
	}
	// An average is closer to normal than its terms.
	fourthRoot := sqrt(sqrt(c.span))
	scale = max(normal+(min(scale, max(mostScale*move, grain))-normal)/fourthRoot, 0.8*normal, 0.4*grain)
	if c.signal == roughness && s.Mode != 0 {
		scale *= 2 // All the noise may belong to one of the modes.
	}
	if c.signal == seasonal {
		scale *= math.Sqrt2 // The profile has noise of its own.
	}
	// The deviation of an exponential average of an AR(1) process, over that of its innovations;
	// and a little more for a slow channel, whose record has had fewer chances.
	keep := 1 - 1/c.span
	return scale * sqrt((1+keep*rho)/((1-keep*rho)*(1-rho*rho)*(2*c.span-1))) * sqrt(fourthRoot)
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
