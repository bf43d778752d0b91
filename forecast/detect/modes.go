package detect

import "math"

const maxSpans = 8

var (
	// usualReadings is how many readings make a span a place where the series lives.
	usualReadings uint16  = 12
	valleyWidths  float32 = 0.6
)

// modes covers all of a series' values with a few spans. The widest gaps stay between them.
type modes struct {
	Count uint8
	Spans [maxSpans + 1]span
}

type span struct {
	Low, High float32
	Readings  uint16
}

func (s *span) width() float32 { return s.High - s.Low }

// around returns the usual spans next below and above x; both are the same if x is in one.
func (m *modes) around(x float32) (below, above *span) {
	for i := range m.Count {
		s := &m.Spans[i]
		if s.Readings < usualReadings {
			continue
		}
		if s.Low <= x {
			below = s
		}
		if s.High >= x {
			return below, s
		}
	}
	return below, nil
}

// valley is how far x lies inside a gap between usual spans: 1 when clearly in neither.
func (m *modes) valley(x, grain float32) (strength, nearest float32) {
	below, above := m.around(x)
	if below == nil || above == nil || below == above {
		return 0, 0
	}
	reach := func(s *span) float32 {
		return max(valleyWidths*s.width()*(1+40/float32(s.Readings)), 0.1*(above.Low-below.High), grain)
	}
	up, down := (x-below.High)/reach(below), (above.Low-x)/reach(above)
	if up < down {
		return up, below.High
	}
	return down, above.Low
}

// switched says whether a move from one value to another went from a usual mode to a different one.
func (m *modes) switched(from, to float32) bool {
	a, b := m.home(from), m.home(to)
	return a != nil && b != nil && max(a.Low-b.High, b.Low-a.High) > max(a.width(), b.width())/2
}

// home is the usual span that holds x, or nearly does.
func (m *modes) home(x float32) *span {
	below, above := m.around(x)
	switch {
	case below != nil && x <= below.High+below.width()/2:
		return below
	case above != nil && x >= above.Low-above.width()/2:
		return above
	}
	return nil
}

func (m *modes) learn(x float32) {
	at := uint8(0)
	for at < m.Count && m.Spans[at].High < x {
		at++
	}
	if s := &m.Spans[at]; at < m.Count && s.Low <= x {
		s.Readings = min(s.Readings, math.MaxUint16-1) + 1
		return
	}
	copy(m.Spans[at+1:], m.Spans[at:m.Count])
	m.Spans[at] = span{x, x, 1}
	if m.Count++; m.Count > maxSpans {
		m.mergeClosest()
	}
}

func (m *modes) mergeClosest() {
	gap := func(i uint8) float32 { return m.Spans[i+1].Low - m.Spans[i].High }
	at := uint8(0)
	for i := range m.Count - 1 {
		if gap(i) < gap(at) {
			at = i
		}
	}
	s, next := &m.Spans[at], m.Spans[at+1]
	s.High, s.Readings = next.High, s.Readings+min(next.Readings, math.MaxUint16-s.Readings)
	copy(m.Spans[at+1:], m.Spans[at+2:m.Count])
	m.Count--
}

// age halves the counts and drops the spans that empty, so that old outliers free their places.
func (m *modes) age() {
	kept := uint8(0)
	for _, s := range m.Spans[:m.Count] {
		if s.Readings /= 2; s.Readings > 0 {
			m.Spans[kept] = s
			kept++
		}
	}
	m.Count = kept
}
