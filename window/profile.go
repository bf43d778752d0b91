package window

import "math"

const (
	secondsPerHour = 3600
	secondsPerDay  = 24 * secondsPerHour
	secondsPerWeek = 7 * secondsPerDay
	// profileBins cuts the week into bins of twelve minutes.
	profileBins = 840
)

// profile is the usual week of a series whose ring is shorter than a week. It takes in the slots
// that leave the ring, so each bin leans on the last time that its moment of the week came by.
type profile struct {
	Bins [profileBins]float32
	profileProgress
}

type profileProgress struct {
	// Open is the bin being filled, with Filled slots that add up to Sum.
	Open, Filled uint32
	Sum          float32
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

func (p *profile) close(mean float32) {
	const forgetting = 1.0 / profileBins
	usual, yesterday := p.Bins[p.Open], p.Bins[(p.Open+profileBins*6/7)%profileBins]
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
	if present(usual) {
		mean = 0.6*mean + 0.4*usual
	}
	p.Bins[p.Open] = mean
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
		p.Bins[i] = convert(offset)
	}
	p.Sum, p.Level = float32(p.Filled)*convert(p.Sum/float32(max(p.Filled, 1))), convert(p.Level)
	for _, miss := range []*float32{&p.LevelMiss, &p.DayMiss, &p.WeekMiss} {
		*miss = float32(min(float64(*miss)*ratio, offsetLimit))
	}
}
