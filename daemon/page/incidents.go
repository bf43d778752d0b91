package page

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"

	"tidecast/forecast"
	"tidecast/forecast/detect"
	"tidecast/sink"
)

// remembered is how many closed incidents the page keeps. The alerts topic has them all.
const remembered = 10_000

// incident is the latest event of an incident.
type incident struct {
	stream       string
	detect.Event `json:"-"`
}

// MarshalJSON gives the alerts topic's message, with the stream added.
func (i incident) MarshalJSON() ([]byte, error) {
	stream, err := json.Marshal(i.stream)
	return slices.Concat([]byte(`{"stream":`), stream, []byte(","), sink.AppendAlert(nil, &i.Event)[1:]), err
}

func newestFirst(a, b incident) int {
	return cmp.Or(b.Start.Compare(a.Start), strings.Compare(a.Series, b.Series), cmp.Compare(a.Kind, b.Kind))
}

// journal holds the incidents that no engine does: closed ones, and those of silent partitions.
type journal struct {
	mu     sync.Mutex
	closed []incident // a ring
	next   int
	silent []incident
}

// Record tells the page of events that were published on a stream's alerts topic.
func (s *Server) Record(stream string, events []detect.Event) {
	j := &s.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, event := range events {
		if event.Kind == detect.PartitionSilence {
			j.forgetSilence(event.Series)
		}
		switch entry := (incident{stream, event}); {
		case event.State == detect.Closed && len(j.closed) < remembered:
			j.closed = append(j.closed, entry)
		case event.State == detect.Closed:
			j.closed[j.next], j.next = entry, (j.next+1)%remembered
		case event.Kind == detect.PartitionSilence:
			j.silent = append(j.silent, entry)
		}
	}
}

// ForgetSilence drops the incident of a partition, named stream/number, that has left this instance.
func (s *Server) ForgetSilence(partition string) {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	s.journal.forgetSilence(partition)
}

func (j *journal) forgetSilence(partition string) {
	j.silent = slices.DeleteFunc(j.silent, func(i incident) bool { return i.Series == partition })
}

// each calls fn for the incidents of one stream, or of all if stream is empty.
func (j *journal) each(stream string, fn func(*incident)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, list := range [][]incident{j.silent, j.closed} {
		for i := range list {
			if stream == "" || stream == list[i].stream {
				fn(&list[i])
			}
		}
	}
}

type incidentsJSON struct {
	Open   []incident `json:"open"`
	Closed []incident `json:"closed"`
}

func (s *Server) incidents(ctx context.Context, query url.Values) (any, error) {
	limit, err := count(query, "limit", defaultLimit, maxLimit)
	if err != nil {
		return nil, err
	}
	open := ranking[incident]{limit: limit, compare: newestFirst}
	closed := open
	s.journal.each(query.Get("stream"), func(i *incident) {
		if i.State == detect.Closed {
			closed.offer(*i)
		} else {
			open.offer(*i)
		}
	})
	err = s.visit(ctx, query.Get("stream"), func(stream string, _ int, engine *forecast.Engine) {
		for _, event := range engine.OpenIncidents() {
			open.offer(incident{stream, event})
		}
	})
	return incidentsJSON{open.best(), distinct(closed.best())}, err
}

func (s *Server) incidentsOf(stream string, view *forecast.View) []incident {
	newest := ranking[incident]{limit: defaultLimit, compare: newestFirst}
	for _, event := range view.Open {
		newest.offer(incident{stream, event})
	}
	s.journal.each(stream, func(i *incident) {
		if i.Series == view.Series && i.Kind != detect.PartitionSilence {
			newest.offer(*i)
		}
	})
	return distinct(newest.best())
}

// distinct drops the repeats that a redelivery leaves in a sorted list.
func distinct(sorted []incident) []incident {
	return slices.CompactFunc(sorted, func(a, b incident) bool { return a.stream == b.stream && a.ID() == b.ID() })
}
