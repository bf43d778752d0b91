package demo

import (
	"math"
	"math/rand/v2"
	"time"
)

// A signal gives its next value, and the time from there to the one after.
type signal func() (value float64, wait time.Duration)

// level is one power level of an appliance, and how many seconds it usually lasts.
type level struct{ kilowatts, seconds float64 }

// appliance is a meter, read each second, on a load that goes round its levels. A regularity of 0
// makes each switch a surprise, and one of 1 makes it clockwork.
func appliance(random *rand.Rand, regularity float64, levels ...level) signal {
	var current, left int
	var ripple, peak float64
	for _, l := range levels {
		peak = max(peak, l.kilowatts)
	}
	return func() (float64, time.Duration) {
		if left == 0 {
			current = (current + 1) % len(levels)
			left = 1 + int(levels[current].seconds*(regularity+(1-regularity)*random.ExpFloat64()))
		}
		left--
		ripple = 0.4*ripple + 0.014*peak*random.NormFloat64()
		return round(max(0, levels[current].kilowatts+ripple), 1000), time.Second
	}
}

const eegStep = 10 * time.Millisecond

// rhythm is an EEG channel in microvolts: a noise-driven resonance, which waxes and wanes as brain
// rhythms do, over a slow background.
func rhythm(random *rand.Rand, hertz, drive float64) signal {
	const damping = 0.985
	feedback := 2 * damping * math.Cos(2*math.Pi*hertz*eegStep.Seconds())
	var wave, previous, background float64
	return func() (float64, time.Duration) {
		wave, previous = feedback*wave-damping*damping*previous+drive*random.NormFloat64(), wave
		background = 0.95*background + 1.5*random.NormFloat64()
		return round(wave+background, 100), eegStep
	}
}

// trades is a share's price at each trade: a random walk in cents, whose trades come at random
// times and whose volatility comes in spells.
func trades(random *rand.Rand, price, perSecond float64) signal {
	var logVolatility, seconds float64
	return func() (float64, time.Duration) {
		logVolatility = 0.99*logVolatility + 0.04*random.NormFloat64()
		price *= math.Exp(4e-4 * math.Exp(logVolatility) * math.Sqrt(seconds) * random.NormFloat64())
		wait := time.Duration(1+1000*random.ExpFloat64()/perSecond) * time.Millisecond
		seconds = wait.Seconds()
		return round(price, 100), wait
	}
}

// fault adds size to a few readings in every so many, to give the detector something to find.
type fault struct {
	first, every, length int
	size                 float64
}

func (f fault) on(healthy signal) signal {
	count := -f.first
	return func() (float64, time.Duration) {
		value, wait := healthy()
		if count >= 0 && count%f.every < f.length {
			value = round(value+f.size, 1000)
		}
		count++
		return value, wait
	}
}

func round(value, perUnit float64) float64 { return math.Round(value*perUnit) / perUnit }
