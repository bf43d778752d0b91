package window

import (
	"math"
	"testing"
)

func TestTheProfileLearnsJobsAndNotIncidents(t *testing.T) {
	const perDay, moment = profileBins / 7, 300
	for name, c := range map[string]struct {
		extra func(bin int) bool
		size  float32
		weeks int
		want  float32
	}{
		"a glitch":             {func(bin int) bool { return bin == profileBins+moment }, 1e9, 2, 0},
		"an hour's incident":   {func(bin int) bool { return bin/5 == (2*profileBins+moment)/5 }, -40, 3, 0},
		"two far apart":        {func(bin int) bool { return bin%(2*profileBins) == moment }, 40, 3, 0},
		"a weekly job":         {func(bin int) bool { return bin%profileBins == moment }, 40, 2, 40},
		"a nightly job":        {func(bin int) bool { return bin%perDay == moment%perDay }, 40, 1, 40},
		"a lasting move":       {func(bin int) bool { return bin > profileBins }, 40, 2, 0.6 * 40}, // blended with the week before
		"a mild weekly change": {func(bin int) bool { return bin%profileBins == moment }, 1, 1, 1},
	} {
		var p profile
		mask(p.Bins[:])
		usual := func(bin int) float32 { return float32(math.Sin(2 * math.Pi * float64(bin) / perDay)) }
		for bin := range c.weeks * profileBins {
			value := usual(bin)
			if c.extra(bin) {
				value += c.size
			}
			p.add(value, uint32(bin%profileBins))
		}
		if got := p.Bins[moment] - usual(moment); !(abs32(got-c.want) <= 0.01) || p.LevelMiss > 10 {
			t.Errorf("%s: the profile has %v more than usual, want %v; its scale is %v", name, got, c.want, p.LevelMiss)
		}
	}
}
