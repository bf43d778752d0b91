package detect

import "math"

var (
	tailMemory  float32 = 8192
	rarity              = 10.0
	runsPrior           = 2.0
	runsScale           = 12.0
	recordGain  float32 = 1.1
	usualGain   float32 = 2.5
	recordFade  float32 = 1.0 / 256
	transient   uint16  = 32
	usualRank           = 2
	levelRarity         = 1.0
)

const recordPeaks = 3

// tail learns how high one channel ordinarily goes, and sets a fence above that.
type tail struct {
	// Means are nested: the channel's mean, the mean of its values above that, and so on.
	Means  [4]float32
	Counts [3]uint16
	// Excursions counts the times that the channel rose above Means[2].
	Excursions uint16
	// Record holds the highest peaks of past excursions, highest first.
	Record [recordPeaks]float32

	// The excursion under way, if Age is above 0.
	Base, Fence, Peak float32
	Age               uint16
	Explained         bool
}

// see takes the channel's next value and returns its strength: 0 at the base and 1 at the fence.
func (t *tail) see(x float32, seen uint32, c *channel, grain float32) (strength float32) {
	if seen == 0 {
		t.Means = [4]float32{x, x, x, x}
		t.Record = [recordPeaks]float32{x, x, x}
		return 0
	}
	switch {
	case t.Age == 0 && x > t.Means[2]:
		t.Base, t.Peak, t.Age = t.Means[2], t.Means[2], 1
		t.Fence = t.fence(seen, c, grain)
		t.Excursions = min(t.Excursions, math.MaxUint16-1) + 1
	case t.Age > 0 && x <= min(t.Means[1], t.Base):
		t.remember()
	case t.Age > 0:
		t.Age = min(t.Age, math.MaxUint16-1) + 1
	}
	if t.Age > 0 {
		if t.Explained {
			if x > t.Means[2] && x <= t.Peak || x <= t.Means[1] {
				// still the same story
			}
			if x <= t.Means[1] && t.Age > 1024 {
				defer t.remember()
			}
		} else if x > t.Base {
			strength = (x - t.Base) / (t.Fence - t.Base)
		}
		t.Peak = max(t.Peak, x)
		x = t.tame(x)
	}
	t.learn(x, seen)
	return strength
}

// tame clips a value at the fence, until the excursion has lasted long enough to be believed.
func (t *tail) tame(x float32) float32 {
	if t.Age > 0 && t.Age <= transient && x > t.Fence {
		return t.Fence
	}
	return x
}

func (t *tail) learn(x float32, seen uint32) {
	t.Means[0] += (x - t.Means[0]) / min(float32(seen+1), tailMemory)
	for i := range t.Counts {
		if x <= t.Means[i] {
			return
		}
		t.Counts[i]++
		t.Means[i+1] += (x - t.Means[i+1]) / float32(t.Counts[i])
	}
}

func (t *tail) remember() {
	peak := t.Peak
	for i, held := range t.Record {
		if peak > held {
			t.Record[i], peak = peak, held
		}
	}
	t.Age, t.Explained = 0, false
}

// age is called every 64 readings.
func (t *tail) age(seen uint32) {
	for i := range t.Record {
		t.Record[i] += (t.Means[2] - t.Record[i]) * recordFade
	}
	if seen >= uint32(tailMemory) && seen%uint32(tailMemory/2) == 0 {
		for i := range t.Counts {
			t.Counts[i] /= 2
		}
		t.Excursions /= 2
	}
}

func (t *tail) fence(seen uint32, c *channel, grain float32) float32 {
	scale := max(t.Means[3]-t.Base, grain, 1e-6*abs(t.Base), 1e-30)
	length := (float64(t.Counts[2]) + float64(c.span)) / (float64(t.Excursions) + 1)
	k := float64(min(float32(seen), tailMemory))/(runsScale*length) + runsPrior
	significant := scale * float32(k*(math.Exp(rarity*c.rarity/k)-1))
	novel := min(recordGain*(t.Record[0]-t.Base), usualGain*(t.Record[usualRank]-t.Base))
	return t.Base + max(significant, novel)
}

func abs(x float32) float32 { return max(x, -x) }
