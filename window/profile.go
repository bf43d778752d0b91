package window

import "math"

const (
	secondsPerHour = 3600
	secondsPerDay  = 24 * secondsPerHour
	secondsPerWeek = 7 * secondsPerDay
	// profileBins cuts the week into bins of twelve minutes.
	profileBins = 840
	// A bin is wild if it misses every guess by this many times the usual distance from the level.
	wildBin = 5
	// firstBins are taken on trust, to learn that distance.
	firstBins = 10
)

// profile is the usual week of a series whose ring is shorter than a week. It takes in the slots
// that leave the ring, so each bin leans on the last time that its moment of the week came by.
type profile struct {
	// The last bit of a bin says whether it was wild last time, and was left as it had been.
	Bins [profileBins]float32
	profileProgress
}

type profileProgress struct {
	// Open is the bin being filled, with Filled slots that add up to Sum.
	Open, Filled uint32
	Sum          float32
	// Closed counts the bins of the first week.
	Closed uint32
	// Level is the running mean of closed bins. The misses are running mean absolute errors of
	// guessing a bin from that level, from the day before, and from earlier weeks.
	Level, LevelMiss, DayMiss, WeekMiss float32
}

// retire passes a slot that is leaving the ring, known to the calendar as at, on to the profile.
func (h *History) retire(offset float32, at int, calendar Calendar) {
	if step := calendar.Step(); !present(offset) || step*Capacity >= secondsPerWeek {
		return
	}
	phase := calendar.WeekPhase(at)
	if math.IsNaN(phase) {
		return
	}
	if h.profile == nil {
		h.profile = &profile{profileProgress: profileProgress{Level: offset}}
		mask(h.profile.Bins[:])
	}
	h.profile.add(offset, uint32(phase*profileBins)%profileBins)
}

func (p *profile) add(offset float32, bin uint32) {
	if bin != p.Open && p.Filled > 0 {
		p.close(p.Sum / float32(p.Filled))
		p.Sum, p.Filled = 0, 0
	}
	p.Open = bin
	p.Sum += offset
	p.Filled++
}

// close learns a bin's mean. A wild one is believed only if it was wild the day or the week before
// too, so that a job is forecast and an incident is not.
func (p *profile) close(mean float32) {
	const forgetting = 1.0 / profileBins
	usual, yesterday := p.Bins[p.Open], p.Bins[(p.Open+profileBins*6/7)%profileBins]
	// The running means start from 0, and so fall short in the first week.
	limit := wildBin * p.LevelMiss * profileBins / float32(max(p.Closed, 1))
	near := func(guess float32) bool { return abs32(mean-guess) <= limit }
	wild := p.Closed >= firstBins && !near(p.Level) && !near(usual) && !near(yesterday)
	doubt := wild && !doubted(usual) && !doubted(yesterday)
	switch {
	case doubt:
		p.Bins[p.Open], mean = withDoubt(usual, true), clamp(mean, p.Level-limit, p.Level+limit)
	case wild || !present(usual):
		p.Bins[p.Open] = withDoubt(mean, false)
	default:
		p.Bins[p.Open] = withDoubt(0.6*mean+0.4*usual, false)
	}

	levelMiss := abs32(mean - p.Level)
	miss := func(guess float32) float32 {
		if !present(guess) {
			return levelMiss
		}
		return abs32(mean - guess)
	}
	p.LevelMiss += forgetting * (levelMiss - p.LevelMiss)
	p.DayMiss += forgetting * (miss(yesterday) - p.DayMiss)
	p.WeekMiss += forgetting * (miss(usual) - p.WeekMiss)
	p.Level += 7 * forgetting * (mean - p.Level)
	p.Closed = min(p.Closed+1, profileBins)
}

func doubted(bin float32) bool { return math.Float32bits(bin)&1 == 1 }

func withDoubt(bin float32, doubt bool) float32 {
	word := math.Float32bits(bin) &^ 1
	if doubt {
		word |= 1
	}
	return math.Float32frombits(word)
}

// read fills dst with the usual values from the given phase of the week on, step seconds apart.
func (p *profile) read(dst []float32, phase, step float64) {
	position, stride := phase*profileBins+profileBins-0.5, step*profileBins/secondsPerWeek
	for i := range dst {
		bin := uint(position)
		before, after := p.Bins[bin%profileBins], p.Bins[(bin+1)%profileBins]
		dst[i] = before + float32(position-float64(bin))*(after-before)
		position += stride
	}
}

// rebase converts the profile's offsets, and multiplies its errors by ratio.
func (p *profile) rebase(convert func(float32) float32, ratio float64) {
	for i, offset := range p.Bins {
		p.Bins[i] = withDoubt(convert(offset), doubted(offset))
	}
	p.Sum, p.Level = float32(p.Filled)*convert(p.Sum/float32(max(p.Filled, 1))), convert(p.Level)
	for _, miss := range []*float32{&p.LevelMiss, &p.DayMiss, &p.WeekMiss} {
		*miss = float32(min(float64(*miss)*ratio, offsetLimit))
	}
}
