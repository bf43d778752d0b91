package window

import (
	"math"
	"slices"
)

const (
	// Knots is the number of the history's quantiles that anchor the flow.
	Knots = 16
	// digestRefresh is the most slots that pass between two digests.
	digestRefresh = 128
	digestSpan    = Capacity - digestRefresh
	digestSamples = 256
	// skillSamples slots are compared with their echoes to rate a season.
	skillSamples = 192
)

// knotRanks are the quantiles that are always knots. The rest lie on both sides of the widest gaps.
var knotRanks = [...]float32{0, 0.02, 0.09, 0.22, 0.41, 0.59, 0.78, 0.91, 0.98, 1}

// digest caches what the slots before number end say about the series in the long run.
type digest struct {
	end int
	// lags are those of the seasons that skill rates.
	lags  [clockSeasons]int32
	skill [clockSeasons][skillMeasures]float32
	// knots are sorted offsets, and ranks the share of the samples below each.
	knots, ranks [Knots]float32
	// low and high enclose the central 96%. lately is the mean absolute deviation of the recent slots.
	low, high, lately float32
	// extent is the range of the values that have lasted two slots, which leaves out glitches.
	extent float32
	// wild is set if some value lies far outside the central 96%.
	wild   bool
	levels levels
	usual  usualCycle
}

// refreshDigest brings the digest up to the current boundary.
func (h *History) refreshDigest(lags [clockSeasons]int32) *digest {
	end := h.boundary(8, digestRefresh)
	if h.digest.end == end && h.digest.lags == lags {
		return &h.digest
	}
	var buffer [digestSpan]float32
	past := buffer[:min(end, digestSpan)]
	h.read(past, end-len(past))

	d := &h.digest
	*d = digest{end: end, lags: lags, usual: usualCycle{shape: d.usual.shape[:0]}}
	var sampleBuffer [digestSamples]float32
	samples := sample(sampleBuffer[:0], past)
	if len(samples) == 0 {
		return d
	}
	d.low, d.high, d.extent = quantileOf(samples, 0.02), quantileOf(samples, 0.98), lastingExtent(past)
	gaps := widestGaps(samples)
	d.placeKnots(samples, gaps)
	d.levels.find(past, end, samples, gaps, d.bulk())

	// From here on a glitch counts as no more than a large reading.
	if margin := strayMargin * d.bulk(); margin > 0 {
		for i, x := range past {
			if x < d.low-margin || x > d.high+margin {
				past[i], d.wild = clamp(x, d.low-margin, d.high+margin), true
			}
		}
	}
	d.lately = meanDeviation(past[max(0, len(past)-Recent):])
	deviation := meanDeviation(samples[len(samples)/50 : len(samples)-len(samples)/50])
	for season, lag := range lags {
		d.skill[season] = rateSeason(past, int(lag), deviation)
	}
	d.usual.find(past, d)
	return d
}

func (d *digest) bulk() float32 { return d.high - d.low }

func lastingExtent(past []float32) float32 {
	low, high := float32(offsetLimit), float32(-offsetLimit)
	for i := 1; i < len(past); i++ {
		if a, b := past[i-1], past[i]; a > high && b > high {
			high = min(a, b)
		} else if a < low && b < low {
			low = max(a, b)
		}
	}
	return max(0, high-low)
}

// spreadOut returns the ith of a sequence in [0, 1) that is even but locks on to no period.
func spreadOut(i int) float32 { return float32(uint32(i)*2654435769>>8) / (1 << 24) }

// sample returns sorted readings of the past: all of a short one, else more of the newer.
func sample(dst, past []float32) []float32 {
	if len(past) > cap(dst) {
		for i := range cap(dst) {
			u := (float32(i) + spreadOut(i)) / digestSamples
			if x := past[len(past)-1-int(u*(0.3+0.7*u)*float32(len(past)-1))]; present(x) {
				dst = append(dst, x)
			}
		}
	}
	if len(dst) < cap(dst)/4 {
		dst = dst[:0]
		for i := len(past) - 1; i >= 0 && len(dst) < cap(dst); i-- {
			if present(past[i]) {
				dst = append(dst, past[i])
			}
		}
	}
	slices.Sort(dst)
	return dst
}

func quantileOf(sorted []float32, level float32) float32 {
	return sorted[int(level*float32(len(sorted)-1)+0.5)]
}

func (d *digest) placeKnots(samples []float32, gaps [gapCount]span) {
	last := float32(len(samples) - 1)
	var picks [Knots]int
	for i, rank := range knotRanks {
		picks[i] = int(rank*last + 0.5)
	}
	for i, gap := range gaps {
		picks[len(knotRanks)+2*i], picks[len(knotRanks)+2*i+1] = gap.from, gap.to
	}
	slices.Sort(picks[:])
	for i, pick := range picks {
		d.knots[i], d.ranks[i] = samples[pick], float32(pick)/max(last, 1)
	}
}

func meanDeviation(offsets []float32) float32 {
	var sum, deviation, count float32
	for _, x := range offsets {
		if present(x) {
			sum += x
			count++
		}
	}
	mean := sum / max(count, 1)
	for _, x := range offsets {
		if present(x) {
			deviation += abs32(x - mean)
		}
	}
	return deviation / max(count, 1)
}

// rateSeason says how well the values lag slots earlier have foretold the series: its level, its
// moves over one slot, and its moves over twelve. Each is the log of an error ratio; 0 is no use.
func rateSeason(past []float32, lag int, deviation float32) (skill [skillMeasures]float32) {
	long := min(12, len(past)/8+1)
	room := len(past) - lag - long
	if lag <= 0 || room <= 0 {
		return skill
	}
	var miss, chance [skillMeasures]float32
	var count float32
	for i := range min(room, skillSamples) {
		t := len(past) - 1 - i
		if room > skillSamples {
			t = len(past) - 1 - int(spreadOut(i)*float32(room-1))
		}
		x, echo := past[t], past[t-lag]
		short, echoShort := x-past[t-1], echo-past[t-lag-1]
		slow, echoSlow := x-past[t-long], echo-past[t-lag-long]
		if !present(short + echoShort + slow + echoSlow) {
			continue
		}
		count++
		miss[0] += abs32(x - echo)
		miss[1] += abs32(short - echoShort)
		miss[2] += abs32(slow - echoSlow)
		chance[1] += abs32(short + echoShort)
		chance[2] += abs32(slow + echoSlow)
	}
	chance[0] = math.Sqrt2 * deviation * count
	for i := range skill {
		skill[i] = logRatio(miss[i], chance[i]) * count / (count + 8)
	}
	return skill
}

// logRatio is log(a/b) within about ±4, and 0 for 0/0.
func logRatio(a, b float32) float32 {
	floor := 0.02*(a+b) + 1e-30
	return float32(math.Log(float64((a + floor) / (b + floor))))
}
