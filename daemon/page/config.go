package page

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// DefaultListen is on loopback, where no token is needed.
const DefaultListen = "127.0.0.1:9464"

const (
	minTokenLength     = 16
	defaultExportLimit = 100
	maxExportLimit     = 1000
)

// Config is the [http] block of the daemon's configuration.
type Config struct {
	// Listen is the host and port to serve on.
	Listen string `toml:"listen"`
	// Token, if set, is required for everything but the health checks.
	Token string `toml:"token"`
	// Public allows an address beyond loopback without a token.
	Public bool `toml:"public"`
	// Advertise is the URL at which people and other instances reach this one.
	Advertise string `toml:"advertise"`
	// Export chooses, by patterns of names, the series whose bands and scores go into /metrics.
	Export []string `toml:"export"`
	// ExportLimit caps their number; 0 stands for the default.
	ExportLimit int `toml:"export_limit"`
}

// Validate refuses a configuration that would publish the series by accident.
func (c *Config) Validate() error {
	host, port, err := net.SplitHostPort(c.Listen)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("http.listen: %q is not a host and port such as %q", c.Listen, DefaultListen)
	}
	switch {
	case c.Token != "" && c.Public:
		return errors.New("http.token and http.public exclude each other; remove one")
	case c.Token != "" && len(c.Token) < minTokenLength:
		return fmt.Errorf("http.token: use at least %d characters, such as those of `openssl rand -hex 16`", minTokenLength)
	case c.Token == "" && !c.Public && !isLoopback(host):
		return fmt.Errorf("http.listen: other machines can reach %q; set http.token, "+
			"or http.public = true to let them read every series", c.Listen)
	case c.ExportLimit < 0 || c.ExportLimit > maxExportLimit:
		return fmt.Errorf("http.export_limit is %d: want 1 to %d series; the output topic has them all", c.ExportLimit, maxExportLimit)
	case c.Advertise != "" && !isWebURL(c.Advertise):
		return errors.New(`http.advertise: give a URL without credentials, such as "http://tidecast-0.example:9464"`)
	}
	return nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil
}
