package page

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const token = "0123456789abcdef"

func TestConfigRefusesToPublishByAccident(t *testing.T) {
	for _, test := range []struct {
		config Config
		want   string
	}{
		{Config{Listen: DefaultListen}, ""},
		{Config{Listen: "[::1]:1"}, ""},
		{Config{Listen: "localhost:1"}, ""},
		{Config{Listen: ":1", Token: token}, ""},
		{Config{Listen: ":1", Public: true}, ""},
		{Config{Listen: ":1"}, "set http.token"},
		{Config{Listen: "0.0.0.0:1"}, "set http.token"},
		{Config{Listen: "localhost.example:1"}, "set http.token"},
		{Config{Listen: "9464"}, "not a host and port"},
		{Config{Listen: ":1", Token: "short"}, "at least 16"},
		{Config{Listen: ":1", Token: token, Public: true}, "exclude each other"},
		{Config{Listen: DefaultListen, Advertise: "tidecast-0:9464"}, "http.advertise"},
		{Config{Listen: DefaultListen, ExportLimit: 1001}, "http.export_limit"},
	} {
		err := test.config.Validate()
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v, want %q", test.config, err, test.want)
		}
	}
}

func TestWhoIsLetIn(t *testing.T) {
	host := func(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
	plain, locked, public := serve(t, Config{}), serve(t, Config{Token: token}), serve(t, Config{Public: true})
	for name, test := range map[string]struct {
		server *instance
		edit   func(*http.Request)
		want   int
	}{
		"localhost":          {plain, host("localhost:1"), http.StatusOK},
		"IPv6 loopback":      {plain, host("[::1]:1"), http.StatusOK},
		"foreign host":       {plain, host("example.test"), http.StatusForbidden},
		"look-alike host":    {plain, host("127.0.0.1.example.test"), http.StatusForbidden},
		"public":             {public, host("example.test"), http.StatusOK},
		"no token":           {locked, host("localhost"), http.StatusUnauthorized},
		"wrong token":        {locked, bearer(token + "0"), http.StatusUnauthorized},
		"bearer token":       {locked, bearer(token), http.StatusOK},
		"token as password":  {locked, func(r *http.Request) { r.SetBasicAuth("anyone", token) }, http.StatusOK},
		"token as user name": {locked, func(r *http.Request) { r.SetBasicAuth(token, "") }, http.StatusUnauthorized},
	} {
		for path, want := range map[string]int{
			"/": test.want, "/app.js": test.want, "/metrics": test.want, "/api/v1/series": test.want,
			"/healthz": http.StatusOK, "/readyz": http.StatusOK,
		} {
			if got, _ := test.server.request(path, test.edit); got != want {
				t.Errorf("%s: %s gave %d, want %d", name, path, got, want)
			}
		}
	}
}

func TestRequestsAreSmallAndReadOnly(t *testing.T) {
	in := serve(t, Config{})
	if got, _ := in.request("/api/v1/series", func(r *http.Request) { r.Method = http.MethodPost }); got != http.StatusMethodNotAllowed {
		t.Errorf("POST gave %d", got)
	}
	in.text("/api/v1/series?q="+strings.Repeat("x", 2*maxHeaderBytes), http.StatusRequestHeaderFieldsTooLarge)
}

func TestOnlyTheAPISaysWhyItIsNotReady(t *testing.T) {
	in := serve(t, Config{Token: token})
	in.change(func() { in.problem = errors.New("kafka-7 is down") })
	if body := in.text("/readyz", http.StatusServiceUnavailable); strings.Contains(body, "kafka-7") {
		t.Errorf("the open check said %q", body)
	}
	in.text("/healthz", http.StatusOK)
	if status := get[statusJSON](in, "status", http.StatusOK); status.Ready || status.Problem != "kafka-7 is down" {
		t.Errorf("got %+v", status)
	}
}

func TestAMissingSeriesLeadsToItsOwner(t *testing.T) {
	here, idle, owner := serve(t, Config{Token: token}), serve(t, Config{Token: token}), serve(t, Config{Token: token})
	owner.feed("readings", noise("a&b", 0, 3)...)
	here.change(func() { here.others = []Peer{{Name: "idle", URL: idle.URL()}, {Name: "owner", URL: owner.URL() + "/"}} })

	if got := get[failure](here, "forecast?series=a%26b", http.StatusNotFound); got.Owner == nil || got.Owner.Name != "owner" {
		t.Errorf("got %+v, want the owner", got)
	}
	if got := get[failure](here, "forecast?series=c", http.StatusNotFound); got.Owner != nil || got.Message != `this instance has no series "c"` {
		t.Errorf("got %+v, want no owner", got)
	}
	owner.text(holdsPath+"?series=a%26b&proof="+owner.proof(map[string][]string{"series": {"c"}}), http.StatusUnauthorized)
}

func TestPeersAreNotTrusted(t *testing.T) {
	asked := make(chan string, 1)
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.String() + r.Header.Get("Authorization")
		w.WriteHeader(http.StatusTeapot)
	}))
	defer stranger.Close()
	in := serve(t, Config{Token: token})
	in.change(func() {
		in.others = []Peer{{Name: "stranger", URL: stranger.URL}, {Name: "script", URL: "javascript:void(0)"}}
	})

	if got := get[failure](in, "forecast?series=a", http.StatusNotFound); !strings.Contains(got.Message, "stranger could not be asked") {
		t.Errorf("got %+v", got)
	}
	if request := <-asked; strings.Contains(request, token) {
		t.Errorf("the token was sent: %s", request)
	}
	if peers := get[peersJSON](in, "peers", http.StatusOK).Peers; peers[0].URL != stranger.URL || peers[1].URL != "" {
		t.Errorf("got %+v, want only the web address", peers)
	}
}
