package window

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Dates are days of the calendar, written as 2026-12-25.
type Dates []string

// UnmarshalTOML takes dates with quotes or without, and one alone.
func (d *Dates) UnmarshalTOML(data any) error {
	items, ok := data.([]any)
	if !ok {
		items = []any{data}
	}
	*d = make(Dates, len(items))
	for i, item := range items {
		if date, ok := item.(time.Time); ok {
			item = date.Format(time.DateOnly)
		}
		(*d)[i] = fmt.Sprint(item)
	}
	return nil
}

// holidays is a set of local dates with constant-time look-up.
type holidays struct {
	dates  []int   // sorted
	counts []int32 // counts[i] is the number of holidays before dates[0] + i
}

func parseHolidays(texts []string) (holidays, error) {
	var h holidays
	for _, text := range texts {
		t, err := time.Parse(time.DateOnly, text)
		if err != nil || unix(t) < tableStart || unix(t) > tableEnd {
			return h, fmt.Errorf("holidays: %q is invalid: want a date from 1901 to 2199, such as \"2026-12-25\"", text)
		}
		h.dates = append(h.dates, dateOf(unix(t)))
	}
	slices.Sort(h.dates)
	h.dates = slices.Compact(h.dates)
	for n, date := range h.dates {
		for len(h.counts) <= date-h.dates[0] {
			h.counts = append(h.counts, int32(n))
		}
	}
	return h, nil
}

// before counts the holidays earlier than date.
func (h *holidays) before(date int) int {
	if len(h.dates) == 0 || date <= h.dates[0] {
		return 0
	}
	if i := date - h.dates[0]; i < len(h.counts) {
		return int(h.counts[i])
	}
	return len(h.dates)
}

func (h *holidays) has(date int) bool { return h.before(date+1) > h.before(date) }

// undisturbed is the wall time at which the first holiday from days before date onwards begins.
func (h *holidays) undisturbed(date, days int) float64 {
	if n := h.before(date - days); n < len(h.dates) {
		return float64(h.dates[n]) * day
	}
	return math.Inf(1)
}
