package detect

import "math"

// signal is a number that the scorer derives from each reading.
type signal uint8

const (
	level     signal = iota // the value
	tamed                   // the value, clipped at the level's fences so that one spike fades fast
	residual                // the value less the predicted median
	latent                  // the value's normal score under the prediction
	seasonal                // the tamed value less the daily profile
	roughness               // the size of the step from the previous tamed value
	stillness               // the same, but watched on a logarithmic scale as it falls
	repeats                 // the number of equal values in a row
	signals
)

// channel is one side of a signal, averaged exponentially over span readings.
type channel struct {
	signal     signal
	span, sign float32
	// margin is the share by which a peak must beat the record of a series aged typicalAge. It grows
	// with the span, since a slow channel has had fewer chances to set its record.
	margin float32
}

// channels lists upward and downward sides in pairs. Its first two define the tamed signal.
var channels = [...]channel{
	levelUp: {level, 1, 1, 0.12}, levelDown: {level, 1, -1, 0.12},
	residualUp: {residual, 1, 1, 0.3}, {residual, 1, -1, 0.6},
	{latent, 1, 1, 0.1}, {latent, 1, -1, 0.1},
	{tamed, 4, 1, 0.3}, {tamed, 4, -1, 0.3},
	recentUp: {tamed, 16, 1, 0.45}, {tamed, 16, -1, 0.45},
	slowUp: {tamed, 64, 1, 0.7}, {tamed, 64, -1, 0.7},
	briefSeasonUp: {seasonal, 4, 1, 0.3}, {seasonal, 4, -1, 0.3},
	slowSeasonUp: {seasonal, 32, 1, 0.55}, {seasonal, 32, -1, 0.55},
	{roughness, 8, 1, 0.3}, {roughness, 48, 1, 0.5},
	{stillness, 24, -1, 0.5},
	{repeats, 1, 1, 0.3},
}

// The channels that others refer to.
const (
	levelUp       = 0
	levelDown     = 1
	residualUp    = 2
	recentUp      = 8
	slowUp        = 10
	briefSeasonUp = 12
	slowSeasonUp  = 14
)

// side is 0 for the upward channel of a pair and 1 for the downward one.
func (c *channel) side() int {
	if c.sign < 0 {
		return 1
	}
	return 0
}

// fence says how far above its base a channel must go to alert, as it starts an excursion. A peak
// must be novel, clearly beyond those on record, and significant, beyond what the series' own
// short-term noise or the channel's exponential tail would bring about by chance.
func (s *scorer) fence(c *channel, t *tail, seen uint32) float32 {
	youth := sqrt(typicalAge / float32(min(seen, oldAge)))
	record, habit := max(t.Record[0], t.Peak, t.Base), t.Record[len(t.Record)-1]
	if habit < t.Base {
		habit = record
	}
	habit = max(habit, t.Base)

	// Either measure may be taken from the record or, more strictly, from a peak that has been
	// reached several times. So one great anomaly does not hide a lesser one.
	margin := c.margin * youth * marginGain
	novel := min(record+margin*(record-t.Mean), habit+habitMargin*margin*(habit-t.Mean)) - t.Base

	scale := max(t.Rises[2], s.floor(c), 1e-6*abs(t.Base), 1e-30)
	significant := scale * reach(t.chances(c.span, seen))
	if noise, bounded := s.noise(c); bounded {
		luck := luckScales * noise * sqrt(sqrt(youth))
		significant = min(significant, min(record+luck, habit+habitLuck*luck)-t.Base)
	} else if c.signal == repeats {
		significant *= repeatGain
	} else {
		significant *= walkPenalty
	}
	return max(novel, significant, 2*scale)
}

// floor is the least scale of a channel's tail: a series cannot be surer than its own resolution.
func (s *scorer) floor(c *channel) float32 {
	least := grainShare * s.Texture.grain()
	switch c.signal {
	case latent:
		least = latentFloor
	case stillness:
		least = 0.2
	case repeats:
		least = 1
	default:
	}
	return least / sqrt(c.span)
}

// noise is the scale of the tail that short-term noise alone would give a channel, if that is bounded.
func (s *scorer) noise(c *channel) (scale float32, bounded bool) {
	var carry float32
	switch c.signal {
	case latent:
		return latentNoise, true
	case stillness:
		return stillNoise, true
	case repeats:
		return 0, false
	case level, tamed, seasonal:
		if carry, bounded = s.Texture.carry(); !bounded {
			return 0, false
		}
	default:
	}
	// Normal noise has a tail scale of a third of its mean step, and exponential noise of a whole one.
	// A heavier tail cannot be extrapolated, so there the record decides.
	move, grain := s.Texture.Move, s.Texture.grain()
	normal, scale := move*0.31, s.Tails[residualUp+c.side()].Rises[2]
	if scale > heavyTail*move+grain {
		scale, normal = heavyNoise*move, heavyNoise*move
	}
	// An average is closer to normal than its terms.
	scale = max(normal+(min(scale, max(noiseCap*move, grain))-normal)/sqrt(sqrt(c.span)), normal*0.8, noiseGrain*grain)
	if c.signal == seasonal {
		scale *= seasonNoise // The profile has noise of its own.
	}
	// The deviation of an exponential average of an AR(1) process, over that of its innovations.
	keep := 1 - 1/c.span
	return scale * sqrt(sqrt(sqrt(c.span))) * sqrt((1+keep*carry)/(1-keep*carry)/(1-carry*carry)/(2*c.span-1)), true
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

var (
	typicalAge                                                              float32 = 2000
	oldAge                                                                  uint32  = 16000
	marginGain, habitMargin, luckScales, habitLuck, repeatGain, walkPenalty float32 = 1, 2.2, 5, 1.1, 1.3, 10
	grainShare, latentFloor, latentNoise, noiseCap, noiseGrain, seasonNoise float32 = 0.2, 0.22, 0.35, 0.6, 0.4, 1.4
	rarity, _                                                                       = 9.0, 12.0
	runsScale, habitChances, excuseZ                                        float32 = 12, 0, 2.5
	minRough                                                                        = true
	recordFade                                                              float32 = 0.002
	transient                                                               uint16  = 64
	warmReadings, fastWarm                                                  uint32  = 256, 200
	storyLength                                                             uint16  = 12
	latentGate, regain, profileClip, modeShare, valleyWidths                float32 = 3.3, 0.3, 2, 0.05, 0.6
	walkTol                                                                 float32 = 0.2
	trendOdds                                                                       = 8
	stillNoise                                                              float32 = 0.09
	blockReadings                                                           uint32  = 64
	youngPatience                                                           uint16  = 3
	excuseSpread                                                            float32 = 1.5
	heavyTail, heavyNoise                                                   float32 = 1.1, 0.2
	lastChannel                                                             int
)
