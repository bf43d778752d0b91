package page

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"tidecast/forecast"
)

const (
	defaultLimit = 100
	maxLimit     = 10_000
)

type seriesJSON struct {
	Stream      string          `json:"stream"`
	Partition   int             `json:"partition"`
	Series      string          `json:"series"`
	Time        time.Time       `json:"time,omitzero"`
	Value       float64         `json:"value"`
	Status      forecast.Status `json:"status"`
	Score       float64         `json:"score"`
	Strangeness float64         `json:"strangeness"`
	Incident    bool            `json:"incident"`
}

func summarise(stream string, partition int, s *forecast.Summary) seriesJSON {
	return seriesJSON{
		Stream: stream, Partition: partition, Series: s.Series, Time: s.Time.UTC(), Value: s.Value,
		Status: s.Status, Score: s.Score, Strangeness: s.Strangeness, Incident: s.Incidents > 0,
	}
}

type listJSON struct {
	Matched int          `json:"matched"`
	Series  []seriesJSON `json:"series"`
}

// list finds the strangest of the series whose names hold every word of the search.
func (s *Server) list(ctx context.Context, query url.Values) (any, error) {
	limit, err := count(query, "limit", defaultLimit, maxLimit)
	if err != nil {
		return nil, err
	}
	words := strings.Fields(strings.ToLower(query.Get("q")))
	if len(words) > maxWords {
		return nil, badRequest("q has %d words: want at most %d", len(words), maxWords)
	}
	strangest := ranking[seriesJSON]{limit: limit, compare: byStrangeness}
	err = s.visit(ctx, query.Get("stream"), func(stream string, partition int, engine *forecast.Engine) {
		for summary := range engine.All() {
			if holdsAll(summary.Series, words) {
				strangest.offer(summarise(stream, partition, &summary))
			}
		}
	})
	return listJSON{Matched: strangest.offered, Series: strangest.best()}, err
}

const maxWords = 16

func holdsAll(name string, words []string) bool {
	if len(words) == 0 {
		return true
	}
	name = strings.ToLower(name)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) })
}

func byStrangeness(a, b seriesJSON) int {
	switch {
	case a.Incident && !b.Incident:
		return -1
	case b.Incident && !a.Incident:
		return 1
	case a.Strangeness != b.Strangeness:
		return cmp.Compare(b.Strangeness, a.Strangeness)
	default:
		return byName(a, b)
	}
}

func byName(a, b seriesJSON) int {
	return cmp.Or(strings.Compare(a.Series, b.Series), strings.Compare(a.Stream, b.Stream))
}

// ranking keeps the first few of any number of items, in memory bounded by limit. Most items cost
// one comparison, with the last of those kept.
type ranking[T any] struct {
	limit   int
	compare func(a, b T) int
	offered int
	items   []T
	cut     bool
}

func (r *ranking[T]) offer(item T) {
	r.offered++
	if r.cut && r.compare(item, r.items[r.limit-1]) >= 0 {
		return
	}
	if r.items = append(r.items, item); len(r.items) == 2*r.limit {
		r.items, r.cut = r.best(), true
	}
}

// best is never nil, so that JSON shows an empty list.
func (r *ranking[T]) best() []T {
	if len(r.items) == 0 {
		return []T{}
	}
	slices.SortFunc(r.items, r.compare)
	return r.items[:min(r.limit, len(r.items))]
}
