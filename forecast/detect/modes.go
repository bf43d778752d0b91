package detect

import "math"

const (
	maxSpans = 8
	// A span is a mode once it holds this many readings, and one in modeOdds of all.
	modeReadings, modeOdds = 12, 20
)

// modes covers all of a series' values with a few spans, which leaves the widest gaps between them.
// It does not ask the model, whose density is never quite zero in a valley.
type modes struct {
	Spans [maxSpans + 1]span
	// Leaps are the two largest changes between readings.
	Leaps [2]float32
	Total uint16
	Count uint8
}

type span struct {
	Low, High float32
	Readings  uint16
}

func (s *span) width() float32 { return s.High - s.Low }

// near says whether x belongs to the span's readings.
func (s *span) near(x float32) bool { return x >= s.Low-s.width()/2 && x <= s.High+s.width()/2 }

// place is where a value lies among the modes.
type place struct {
	// mode counts from 1 in a series that habitually switches between several. Otherwise, and for a
	// value in none of them, it is 0.
	mode uint8
	// valley is how far the value lies inside an empty gap: 1 when it clearly belongs to neither side.
	valley float32
}

func (m *modes) locate(x, grain float32) (p place) {
	var (
		below        *span
		between      int
		mode, within uint8 = 1, 0
	)
	least := max(modeReadings, m.Total/modeOdds)
	for i := range m.Count {
		s := &m.Spans[i]
		if s.Readings < least {
			between += int(s.Readings)
			continue
		}
		if below != nil && m.apart(below, s, between, grain) {
			p.valley = max(p.valley, depth(x, below, s))
			if m.Leaps[1] > (s.Low-below.High)/2 {
				mode++
			}
		}
		if s.near(x) {
			within = mode
		}
		below, between = s, 0
	}
	if mode > 1 {
		p.mode = within
	}
	return p
}

// apart says whether a real gap parts two spans: wide, nearly empty, and more than the series'
// resolution, unless the series only ever has those two values.
func (m *modes) apart(below, above *span, between int, grain float32) bool {
	gap, low, high := above.Low-below.High, int(below.Readings), int(above.Readings)
	binary := below.width()+above.width() == 0 && 100*(low+high) >= 99*int(m.Total)
	return gap > max(below.width(), above.width())/2 && 20*between <= min(low, high) && (gap > 3*grain || binary)
}

func depth(x float32, below, above *span) float32 {
	// A span of few readings has not shown its full width yet.
	reach := func(s *span) float32 {
		return max(0.6*s.width()*(1+40/float32(s.Readings)), (above.Low-below.High)/10)
	}
	return min((x-below.High)/reach(below), (above.Low-x)/reach(above))
}

func (m *modes) learn(x, change float32) {
	if change > m.Leaps[1] {
		m.Leaps = [2]float32{max(change, m.Leaps[0]), min(change, m.Leaps[0])}
	}
	m.Total++
	at := uint8(0)
	for at < m.Count && m.Spans[at].High < x {
		at++
	}
	if s := &m.Spans[at]; at < m.Count && s.Low <= x {
		s.Readings++
		return
	}
	copy(m.Spans[at+1:], m.Spans[at:m.Count])
	m.Spans[at] = span{x, x, 1}
	if m.Count++; m.Count > maxSpans {
		m.mergeClosest()
	}
}

func (m *modes) mergeClosest() {
	at, least := uint8(0), float32(math.MaxFloat32)
	for i := range m.Count - 1 {
		if gap := m.Spans[i+1].Low - m.Spans[i].High; gap < least {
			at, least = i, gap
		}
	}
	s, next := &m.Spans[at], m.Spans[at+1]
	s.High, s.Readings = next.High, s.Readings+next.Readings
	copy(m.Spans[at+1:], m.Spans[at+2:m.Count])
	m.Count--
}

// halve drops the spans that it empties, so that old outliers free their places.
func (m *modes) halve() {
	kept := uint8(0)
	for _, s := range m.Spans[:m.Count] {
		if s.Readings /= 2; s.Readings > 0 {
			m.Spans[kept] = s
			kept++
		}
	}
	m.Count, m.Total = kept, m.Total/2
}
