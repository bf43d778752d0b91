package rig

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// Get returns the body of a response, whatever its status.
func Get(t testing.TB, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	Must(t, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Must(t, err)
	return string(body)
}

// Metric scrapes a daemon and sums the samples whose lines begin with prefix.
func Metric(t testing.TB, url, prefix string) (sum float64) {
	t.Helper()
	found := false
	for line := range strings.Lines(Get(t, url+"/metrics")) {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			Must(t, err)
			sum, found = sum+value, true
		}
	}
	if !found {
		t.Fatalf("there is no metric %s", prefix)
	}
	return sum
}
