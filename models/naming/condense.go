package naming

import "slices"

// mostMembers keeps the file small and a naming quick.
func mostMembers(names int) int { return names + LargestPool }

// condensed merges the members into so many. It starts groups at those that lie farthest apart, so
// that a rare kind keeps a member of its own. It is for a tape of one lane.
func (s Scorer) condensed(t *Tape, count int) Scorer {
	all := s.members.Cols()
	if all <= count {
		return s
	}
	cosines := t.Values(t.MatMul(s.members.T(), s.members))
	groupOf, toGroup := make([]int, all), slices.Repeat([]float32{-2}, all)
	for group := range count {
		first := group // The names' means come first.
		if group >= s.Directions.Cols() {
			first = slices.Index(toGroup, slices.Min(toGroup))
		}
		for i, cosine := range cosines[first*all:][:all] {
			if cosine > toGroup[i] {
				groupOf[i], toGroup[i] = group, cosine
			}
		}
	}
	groups := t.New(all, count)
	cells := t.Values(groups)
	clear(cells)
	for i, group := range groupOf {
		cells[i*count+group] = 1
	}
	s.members = unit(t, t.MatMul(t.Mul(s.members, t.SumDown(s.votes)), groups))
	s.votes = t.MatMul(s.votes, groups)
	return s
}
