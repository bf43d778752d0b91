package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"tidecast/daemon/metrics"
	"tidecast/forecast"
)

// failure is an error that is the answer to a request, with its HTTP status.
type failure struct {
	status  int
	Message string `json:"error"`
	// Owner is the instance that has the series asked for.
	Owner *Peer `json:"owner,omitempty"`
}

func (f *failure) Error() string { return f.Message }

func badRequest(format string, args ...any) error {
	return &failure{status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...)}
}

// endpoint turns a query into a value to send as JSON.
type endpoint func(ctx context.Context, query url.Values) (any, error)

func (answer endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()
	status := http.StatusOK
	result, err := answer.to(ctx, r.URL.RawQuery)
	if err != nil {
		refusal, ok := errors.AsType[*failure](err)
		if !ok {
			refusal = &failure{status: http.StatusServiceUnavailable, Message: err.Error()}
		}
		status, result = refusal.status, refusal
	}
	body, err := json.Marshal(result)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // It fails only if the client has left.
}

func (answer endpoint) to(ctx context.Context, rawQuery string) (any, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, badRequest("%v; percent-encode the values", err)
	}
	return answer(ctx, query)
}

// count reads a whole number from 1 to most.
func count(query url.Values, name string, preset, most int) (int, error) {
	text := query.Get(name)
	if text == "" {
		return preset, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, badRequest("%s is %q: want a whole number from 1 to %d", name, text, most)
	}
	return n, nil
}

// visit calls fn for the engines of one stream, or of all if stream is empty. An engine takes no
// readings while it is read, so requests go one at a time and cannot crowd out the forecasting.
func (s *Server) visit(ctx context.Context, stream string, fn func(string, int, *forecast.Engine)) error {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("too many requests are waiting: %w", err)
	}
	defer s.turn.Release(1)
	return s.source.Visit(ctx, func(name string, partition int, engine *forecast.Engine) {
		if stream == "" || stream == name {
			fn(name, partition, engine)
		}
	})
}

type statusJSON struct {
	Ready         bool                `json:"ready"`
	Problem       string              `json:"problem,omitempty"`
	Series        int                 `json:"series"`
	OpenIncidents int                 `json:"open_incidents"`
	Partitions    []metrics.Partition `json:"partitions"`
}

func (s *Server) status(context.Context, url.Values) (any, error) {
	status := statusJSON{Ready: true, Partitions: append([]metrics.Partition{}, s.source.Partitions()...)}
	if err := s.source.Ready(); err != nil {
		status.Ready, status.Problem = false, err.Error()
	}
	for _, p := range status.Partitions {
		status.Series += p.Series
		status.OpenIncidents += p.OpenIncidents
	}
	return status, nil
}
