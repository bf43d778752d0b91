package detect

import "math"

const (
	// memory is about how many readings a running mean covers, once the series is that old.
	memory = 8192
	// A record holds peaks of blocks of blockReadings, and loses recordFade of its height with each.
	blockReadings = 64
	recordFade    = 0.002
	// One reading in baseOdds lies above the base.
	baseOdds = 12
	// rarity is the logarithm of the odds against an excursion that counts as significant.
	rarity = 9
)

// tail learns how high one channel ordinarily goes. An excursion is a spell above its base.
type tail struct {
	// Rises are nested mean excesses: over Mean, over Mean plus that, and over the base, which is
	// the sum of those three. They need no scale to start from, and cope with ties and any skew.
	Mean       float32
	Rises      [3]float32
	Counts     [3]uint16
	Excursions uint16
	// Record holds the highest peaks of past blocks, highest first, and Peak that of the present one.
	Record [3]float32
	Peak   float32

	// The excursion under way, if Age is above 0. Base and Fence are fixed at its start, so that a
	// drift cannot carry them along. It is Explained once it has been part of an anomaly.
	Base, Fence float32
	Age         uint16
	Explained   bool
}

func (t *tail) start(x float32) { *t = tail{Mean: x, Peak: x, Record: [...]float32{x, x, x}} }

// rose says whether x starts an excursion, which then needs a Fence.
func (t *tail) rose(x float32) bool {
	base := t.Mean + t.Rises[0] + t.Rises[1]
	if t.Age > 0 || x <= base {
		return false
	}
	t.Base, t.Excursions = base, increment(t.Excursions)
	return true
}

// follow takes a value of an excursion, and returns its strength: 0 at the base and 1 at the fence.
func (t *tail) follow(x float32) float32 {
	if t.Age > 0 && x <= t.Mean+t.Rises[0]+t.Rises[1]/2 {
		t.Age, t.Explained = 0, false
		return 0
	}
	if t.Age = increment(t.Age); t.Explained || x <= t.Base {
		return 0
	}
	return (x - t.Base) / (t.Fence - t.Base)
}

// tame clips a value at the fence, until the excursion has lasted long enough to be believed.
func (t *tail) tame(x float32, patience uint16) float32 {
	if t.Age > 0 && t.Age <= patience && x > t.Fence {
		return t.Fence
	}
	return x
}

// learn weighs values in proportion to their rank in time, which soon forgets how a series began.
func (t *tail) learn(x, weight float32) {
	excess := x - t.Mean
	t.Mean += excess * weight
	for i := 0; i < len(t.Rises) && excess > 0; i++ {
		t.Counts[i]++
		excess -= t.Rises[i]
		t.Rises[i] += excess * 2 / float32(t.Counts[i]+1)
	}
}

// endBlock enters the block's peak in the record, and lets older ones sink towards the mean. A burst
// so counts once, however many peaks it has. An excursion under way extends the block.
func (t *tail) endBlock() {
	for i := range t.Record {
		t.Record[i] += (t.Mean - t.Record[i]) * recordFade
	}
	if t.Age > 0 {
		return
	}
	for i, held := range t.Record {
		if t.Peak > held {
			t.Record[i], t.Peak = t.Peak, held
		}
	}
	t.Peak = t.Mean
}

// halve keeps the counts within memory.
func (t *tail) halve() {
	for i := range t.Counts {
		t.Counts[i] /= 2
	}
	t.Excursions /= 2
}

// chances is the number of independent excursions that the channel has had time for.
func (t *tail) chances(span float32, seen uint32) float32 {
	length := (float32(t.Counts[2]) + span) / (float32(t.Excursions) + 1)
	return float32(min(seen, memory))/(baseOdds*length) + 0.5
}

// reach is the excess, in scales, that one excursion in e^rarity would pass under an exponential
// tail. With the scale known from only k excursions the predictive law is Lomax, which keeps young
// and slow channels quiet.
func reach(k float32) float32 { return k * float32(math.Exp(rarity/float64(k))-1) }

func increment(n uint16) uint16 { return min(n, math.MaxUint16-1) + 1 }
