package window

import (
	"math"
	"slices"
)

const (
	// Levels is the most levels, such as off, standby and on, that a series is sorted into.
	Levels   = 3
	gapCount = (Knots - len(knotRanks)) / 2
	// A gap parts two levels if it spans this share of the series' bulk.
	levelGap = 0.15
)

// span is a stretch of sorted samples, both ends included.
type span struct{ from, to int }

// widestGaps finds the stretches where sorted samples are sparsest, best first. A gap counts for
// more when many samples lie on both sides, and takes in the stragglers next to it.
func widestGaps(samples []float32) (gaps [gapCount]span) {
	width := func(i int) float32 { return samples[i+1] - samples[i] }
	var scores [digestSamples]float32
	last := len(samples) - 1
	for i := range last {
		scores[i] = width(i) * float32(math.Sqrt(float64(min(i+1, last-i, len(samples)/8+1))))
	}
	for g := range gaps {
		best := 0
		for i, score := range scores[:last] {
			if score > scores[best] {
				best = i
			}
		}
		if scores[best] <= 0 {
			break
		}
		gap := span{best, best + 1}
		straggles := func(i int) bool {
			return scores[i] > 0 && width(i) > width(best)/8 && gap.to-gap.from < len(samples)/32
		}
		for gap.from > 1 && straggles(gap.from-1) {
			gap.from--
		}
		for gap.to < last-1 && straggles(gap.to) {
			gap.to++
		}
		clear(scores[gap.from:gap.to])
		gaps[g] = gap
	}
	return gaps
}

// levels describes a series that switches between separate ranges of values.
type levels struct {
	// count is 0 for a series without such ranges.
	count int32
	// borders rise; those not in use are +Inf.
	borders [Levels - 1]float32
	// widths are those of the gaps that the borders lie in.
	widths [Levels - 1]float32
	// moves[a][b] is the chance that a slot in level a is followed by one in level b.
	moves [Levels][Levels]float32
	// churn is the chance in each slot that the level is drawn afresh, were that how it changed.
	churn float32
	// regularity is the coefficient of variation of a level's spells: 1 without memory, 0 for clockwork.
	regularity [Levels]float32
	// entries says how many slots before the digest's end each level's latest spells began, newest first, or 0.
	entries [Levels][spellEchoes + 1]uint16
	end     int
	// current is the level of the last reading before end.
	current int32
}

func (l *levels) of(offset float32) int32 {
	var level int32
	for _, border := range l.borders {
		if offset > border {
			level++
		}
	}
	return level
}

func (l *levels) find(past []float32, end int, samples []float32, gaps [gapCount]span, bulk float32) {
	found := 0
	for i := range l.borders {
		l.borders[i] = float32(math.Inf(1))
		if low, high := samples[gaps[i].from], samples[gaps[i].to]; high-low > levelGap*bulk && len(samples) >= 12 {
			l.borders[i], l.widths[i] = (low+high)/2, high-low
			found++
		}
	}
	if found == 0 {
		return
	}
	if l.borders[1] < l.borders[0] {
		slices.Reverse(l.borders[:])
		slices.Reverse(l.widths[:])
	}
	l.count, l.end = int32(found+1), end
	l.countSpells(past)
}

func (l *levels) countSpells(past []float32) {
	var spells, total, squares [Levels]float32
	var length float32
	l.current = -1
	for i, offset := range past {
		if !present(offset) {
			continue
		}
		if level := l.of(offset); level != l.current {
			if from := l.current; from >= 0 {
				l.moves[from][level]++
				spells[from]++
				total[from] += length
				squares[from] += length * length
				copy(l.entries[level][1:], l.entries[level][:])
				l.entries[level][0] = uint16(len(past) - i)
			}
			l.current, length = level, 0
		}
		length++
	}
	var switches, all, alike float32
	for from := range l.count {
		slots := total[from] + 1
		if from == l.current {
			slots += length
		}
		switches, all, alike = switches+spells[from], all+slots, alike+slots*slots
		row := &l.moves[from]
		row[from] = 1
		for to := range l.count {
			if to != from {
				row[to] = (row[to] + 0.1) / slots
				row[from] -= row[to]
			}
		}
		// Two imaginary spells without memory steady the estimate.
		variance := squares[from]*spells[from]/max(total[from]*total[from], 1) - 1
		l.regularity[from] = float32(math.Sqrt(float64((max(variance, 0)*spells[from] + 2) / (spells[from] + 2))))
	}
	l.churn = min(1, switches/(all-alike/all))
}

// spell returns the newest reading's level and the slots at which its spell and the earlier ones
// in that level began, newest first; 0 stands for unknown.
func (h *History) spell(l *levels) (level int32, entries [spellEchoes + 1]int) {
	level = l.of(h.slot(h.end - 1))
	found, inside, entry := 0, true, h.end-1
	leave := func() {
		if inside && found < len(entries) {
			entries[found] = entry
			found++
		}
		inside = false
	}
	for i := h.end - 2; i >= l.end; i-- {
		switch offset := h.slot(i); {
		case !present(offset):
		case l.of(offset) == level:
			inside, entry = true, i
		default:
			leave()
		}
	}
	if l.current != level {
		leave()
	}
	for _, back := range l.entries[level] {
		if back > 0 && found < len(entries) {
			entries[found] = l.end - int(back)
			found++
		}
	}
	return level, entries
}

// chancesBelow writes, for each border and each step of the task, the chance of a value below that
// border if the series were a Markov chain that is now in the given level.
func (l *levels) chancesBelow(dst []float32, level int32, first, count int) {
	var now [Levels]float32
	now[level] = 1
	m := &l.moves
	for ahead := 1; ahead < first+count; ahead++ {
		now[0], now[1], now[2] =
			now[0]*m[0][0]+now[1]*m[1][0]+now[2]*m[2][0],
			now[0]*m[0][1]+now[1]*m[1][1]+now[2]*m[2][1],
			now[0]*m[0][2]+now[1]*m[1][2]+now[2]*m[2][2]
		if ahead >= first {
			dst[ahead-first], dst[count+ahead-first] = now[0], now[0]+now[1]
		}
	}
}
