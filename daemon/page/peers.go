package page

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	holdsPath   = "/api/v1/holds"
	peerTimeout = 2 * time.Second
	peersAtOnce = 16
)

// Peer is another instance in the same consumer group.
type Peer struct {
	// Name identifies the instance to an operator.
	Name string `json:"name"`
	// URL is the instance's http.advertise, if it has one.
	URL string `json:"url,omitempty"`
	// Partitions are those that it owns, by topic.
	Partitions map[string][]int `json:"partitions"`
}

type peersJSON struct {
	Peers []Peer `json:"peers"`
}

func (s *Server) listPeers(ctx context.Context, _ url.Values) (any, error) {
	peers, err := s.peers(ctx)
	return peersJSON{peers}, err
}

// peers drops any address that is unfit to link to, since whoever joins the group can set one.
func (s *Server) peers(ctx context.Context) ([]Peer, error) {
	members, err := s.source.Peers(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the other instances: %w", err)
	}
	peers := append([]Peer{}, members...)
	for i := range peers {
		if !isWebURL(peers[i].URL) {
			peers[i].URL = ""
		}
	}
	return peers, nil
}

// elsewhere is the error for a series that is not here. Only its producer knows a series'
// partition, so the way to find its owner is to ask the other instances.
func (s *Server) elsewhere(ctx context.Context, query url.Values) error {
	missing := &failure{status: http.StatusNotFound, Message: fmt.Sprintf("this instance has no series %q", query.Get("series"))}
	peers, err := s.peers(ctx)
	if err != nil {
		missing.Message += "; " + err.Error()
		return missing
	}
	question := url.Values{"series": query["series"], "stream": query["stream"], "proof": {s.proof(query)}}
	statuses := make([]int, len(peers))
	var asking errgroup.Group
	asking.SetLimit(peersAtOnce)
	for i, peer := range peers {
		if peer.URL != "" {
			asking.Go(func() error {
				statuses[i] = ask(ctx, strings.TrimSuffix(peer.URL, "/")+holdsPath+"?"+question.Encode())
				return nil
			})
		}
	}
	_ = asking.Wait()
	if i := slices.Index(statuses, http.StatusNoContent); i >= 0 {
		missing.Owner = &peers[i]
		missing.Message += fmt.Sprintf("; %s has it", peers[i].Name)
	} else if i := slices.IndexFunc(statuses, func(status int) bool { return status != http.StatusNotFound }); i >= 0 {
		missing.Message += fmt.Sprintf("; %s could not be asked, which takes its http.advertise and the same http.token", peers[i].Name)
	}
	return missing
}

var peerClient = &http.Client{
	Timeout:       peerTimeout,
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// ask returns the status of the answer, or 0 for none.
func ask(ctx context.Context, address string) int {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, address, nil)
	if err != nil {
		return 0
	}
	response, err := peerClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

// proof shows a peer that the asker has the token, and is good for this one question. The token
// itself never goes to an address that was learnt from the group.
func (s *Server) proof(query url.Values) string {
	mac := hmac.New(sha256.New, []byte(s.config.Token))
	_, _ = fmt.Fprintf(mac, "holds %q %q", query.Get("stream"), query.Get("series"))
	return hex.EncodeToString(mac.Sum(nil))
}

func (s *Server) serveHolds(w http.ResponseWriter, r *http.Request) {
	switch found, err := s.find(r.Context(), r.URL.Query(), 0); {
	case err != nil:
		w.WriteHeader(http.StatusServiceUnavailable)
	case len(found) == 0:
		w.WriteHeader(http.StatusNotFound)
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}
