package page

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
)

// guard admits a request that has the token or, where there is none, one that names a loopback host.
// The latter keeps a web site from reading the series by pointing its own name at 127.0.0.1.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case s.config.Token != "" && !s.knowsToken(r):
			w.Header().Set("WWW-Authenticate", `Basic realm="tidecast", charset="UTF-8"`)
			http.Error(w, "give http.token as a bearer token, or as the password with any user name", http.StatusUnauthorized)
		case s.config.Token == "" && !s.config.Public && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "only localhost is served; to use another name, set http.token or http.public", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) knowsToken(r *http.Request) bool {
	if r.URL.Path == holdsPath {
		query := r.URL.Query()
		return equalSecrets(query.Get("proof"), s.proof(query))
	}
	return equalSecrets(presentedToken(r), s.config.Token)
}

// presentedToken accepts basic authentication too, because browsers prompt for it and remember it.
func presentedToken(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}

// equalSecrets compares digests, so that its time betrays neither content nor length.
func equalSecrets(a, b string) bool {
	digestA, digestB := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(digestA[:], digestB[:]) == 1
}

func withSafeHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
