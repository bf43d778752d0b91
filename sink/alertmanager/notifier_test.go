package alertmanager

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tidecast/forecast/detect"
)

// fake stands in for the network, so that these tests run on synctest's clock.
type fake struct {
	mu       sync.Mutex
	status   int // 0 for unreachable, -1 to hang
	received []alert
}

func (f *fake) RoundTrip(r *http.Request) (*http.Response, error) {
	f.mu.Lock()
	status := f.status
	f.mu.Unlock()
	if status == -1 {
		<-r.Context().Done()
	}
	if status <= 0 {
		return nil, errors.New("unreachable")
	}
	var alerts []alert
	if err := json.NewDecoder(r.Body).Decode(&alerts); err != nil {
		return nil, err
	}
	if status == http.StatusOK {
		f.mu.Lock()
		f.received = append(f.received, alerts...)
		f.mu.Unlock()
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(""))}, nil
}

func (f *fake) answer(status int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.status = status
}

// expect lets time pass, then checks what arrived: F for a firing alert and R for a resolved one.
func (f *fake) expect(t *testing.T, after time.Duration, want string) {
	t.Helper()
	time.Sleep(after)
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	var got strings.Builder
	for _, a := range f.received {
		got.WriteString(map[bool]string{true: "F", false: "R"}[a.EndsAt.Sub(a.StartsAt) >= lease && a.EndsAt.After(time.Now())])
	}
	if f.received = nil; got.String() != want {
		t.Errorf("received %q, want %q", got.String(), want)
	}
}

func start(t *testing.T, config Config, transports ...http.RoundTripper) *Notifier {
	t.Helper()
	for range transports {
		config.URLs = append(config.URLs, "http://alertmanager.invalid")
	}
	n, err := New(config, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	for i, transport := range transports {
		n.peers[i].client.Transport = transport
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx) })
	t.Cleanup(func() { cancel(); running.Wait() })
	return n
}

func spike(state detect.State, age time.Duration) []detect.Event {
	return []detect.Event{{
		Series: `meter "7"`, State: state, Kind: detect.Spike, Start: time.Unix(1e9, 0), Time: time.Now().Add(-age),
		Step: time.Minute, Peak: detect.Peak{Value: 90, Expected: 17, Low: 15, High: 19},
	}}
}

func TestABriefIncidentFiresLongEnoughToPage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{status: http.StatusOK}
		n := start(t, Config{}, f)
		n.Notify("readings", spike(detect.Opened, 0))
		f.expect(t, time.Second, "F")
		n.Notify("readings", spike(detect.Closed, 0))
		f.expect(t, time.Minute, "F")
		f.expect(t, 2*time.Minute, "R")
		f.expect(t, time.Hour, "")
	})
}

func TestOldIncidentsPageNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{status: http.StatusOK}
		n := start(t, Config{}, f)
		n.Notify("readings", spike(detect.Opened, time.Hour))
		n.Notify("readings", spike(detect.Closed, 50*time.Minute))
		f.expect(t, time.Minute, "")

		n.Notify("readings", spike(detect.Opened, time.Hour))
		n.Notify("readings", spike(detect.Closed, 0))
		f.expect(t, time.Minute, "R")

		// One that is still open once the stream has caught up is news.
		n.Notify("readings", spike(detect.Opened, time.Hour))
		n.Notify("readings", spike(detect.Updated, 0))
		f.expect(t, time.Second, "F")
		if stale := n.Stats().Stale; stale != 3 {
			t.Errorf("counted %d stale incidents, want 3", stale)
		}
	})
}

func TestASlowSeriesMayTrailTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{status: http.StatusOK}
		daily := spike(detect.Opened, 25*time.Hour)
		daily[0].Step = 24 * time.Hour
		start(t, Config{}, f).Notify("readings", daily)
		f.expect(t, time.Second, "F")
	})
}

func TestAnOutageDelaysOnlyItsOwnAlertmanager(t *testing.T) {
	for _, status := range []int{0, -1, http.StatusServiceUnavailable, http.StatusUnauthorized} {
		synctest.Test(t, func(t *testing.T) {
			down, up := &fake{status: status}, &fake{status: http.StatusOK}
			n := start(t, Config{}, down, up)
			n.Notify("readings", append(spike(detect.Opened, 0), spike(detect.Closed, 0)...))
			time.Sleep(20 * time.Minute)
			if len(up.received) == 0 || n.Stats().Failures < 10 {
				t.Errorf("status %d: the healthy one got %d alerts; stats %+v", status, len(up.received), n.Stats())
			}
			down.answer(http.StatusOK)
			down.expect(t, time.Minute, "F")
			down.expect(t, 3*time.Minute, "R")
		})
	}
}

func TestMemoryIsBoundedWhileDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := start(t, Config{}, &fake{})
		for i := range maxAlerts + 5 {
			n.Notify(strconv.Itoa(i), spike(detect.Opened, 0))
		}
		if dropped := n.Stats().Dropped; dropped != 5 {
			t.Errorf("dropped %d, want 5", dropped)
		}
		time.Sleep(patience + time.Minute)
		if dropped := n.Stats().Dropped; dropped != maxAlerts+5 {
			t.Errorf("gave up on %d, want all", dropped)
		}
	})
}

func TestValidateNamesTheKey(t *testing.T) {
	for want, config := range map[string]Config{
		"urls: entry 1":     {URLs: []string{"user:secret@host:9093"}},
		`"on-call" must be`: {Labels: map[string]string{"on-call": "x"}},
		`"series" is set`:   {Labels: map[string]string{"series": "x"}},
		"max_age is -1s":    {MaxAge: -time.Second},
	} {
		if err := config.Validate(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
