package alertmanager

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"time"
)

// DefaultMaxAge is Config.MaxAge when that is 0.
const DefaultMaxAge = 15 * time.Minute

// Config is the [alertmanager] table. With no URLs, nothing is sent.
type Config struct {
	// URLs are the base addresses of every member of the Alertmanager cluster. A user and password
	// in one are sent as basic authentication.
	URLs        []string `toml:"urls"`
	BearerToken string   `toml:"bearer_token"`
	// Labels are added to every alert, for routing.
	Labels map[string]string `toml:"labels"`
	// MaxAge is how far an event may trail the clock, beyond two of its series' steps, and still page.
	MaxAge time.Duration `toml:"max_age"`
}

var (
	labelName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)
	ownLabels = []string{"alertname", "stream", "series", "incident"}
)

// Validate names each key that is wrong. It never quotes a URL, which may hold a password.
func (c *Config) Validate() error {
	var faults []error
	for i, address := range c.URLs {
		if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			faults = append(faults, fmt.Errorf("alertmanager.urls: entry %d must look like http://host:9093", i+1))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Labels)) {
		switch {
		case !labelName.MatchString(name):
			faults = append(faults, fmt.Errorf("alertmanager.labels: %q must be letters, digits and underscores, and not begin with a digit", name))
		case slices.Contains(ownLabels, name):
			faults = append(faults, fmt.Errorf("alertmanager.labels: %q is set by tidecast; choose another name", name))
		}
	}
	if c.MaxAge < 0 {
		faults = append(faults, fmt.Errorf("alertmanager.max_age is %v; it must be positive, such as \"15m\"", c.MaxAge))
	}
	return errors.Join(faults...)
}
