package window

import "slices"

// strayMargin is how many times its bulk a value must lie outside the bulk to count as wild.
const strayMargin = 2

// echoFamilies are the runs of rows that are cycles of one season.
var echoFamilies = [...][2]int{
	{0, firstPeriodEcho}, {firstPeriodEcho, usualEcho}, {firstSpellEcho, ShortEchoes}, {ShortEchoes, firstWeekEcho}, {firstWeekEcho, Echoes},
}

// maskStrays masks wild values in the echoes unless the season's other cycles bear them out. So a
// nightly job is forecast, and one incident does not haunt its time of day for weeks.
func (h *History) maskStrays(task *Task, d *digest) {
	margin := strayMargin * d.bulk()
	low, high := min(d.low, task.Origin)-margin, max(d.high, task.Origin)+margin
	wild := func(x float32) bool { return x < low || x > high }
	if margin == 0 || !d.wild && h.profile == nil && !slices.ContainsFunc(task.Recent[Recent-(h.end-d.end):], wild) {
		return
	}
	width := EchoLength(task.Count)
	for _, family := range echoFamilies {
		// The profile has one week to offer, which is already a mean over several.
		if family[0] == firstWeekEcho && task.EchoTraits[skillMeasures][firstWeekEcho] > 0 {
			continue
		}
		rows := task.Echoes[family[0]*width : family[1]*width]
		for i, x := range rows {
			if (x < low || x > high) && !borneOut(rows, i%width, width, wild) {
				rows[i] = missing
			}
		}
	}
}

// borneOut reports whether at least two, and a third, of a column's values are wild. Masking one of
// them never changes the answer for the others.
func borneOut(rows []float32, column, width int, wild func(float32) bool) bool {
	var agreeing, known int
	for i := column; i < len(rows); i += width {
		if present(rows[i]) {
			known++
		}
		if wild(rows[i]) {
			agreeing++
		}
	}
	return agreeing >= 2 && 3*agreeing >= known
}
