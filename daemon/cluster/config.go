package cluster

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
)

// Config says where the brokers are and how to prove who we are.
type Config struct {
	Brokers []string `toml:"brokers"`
	TLS     TLS      `toml:"tls"`
	SASL    SASL     `toml:"sasl"`
}

// TLS is on when Enabled or any other field is set.
type TLS struct {
	Enabled bool `toml:"enabled"`
	// CAFile holds the PEM certificates to trust in place of the system's.
	CAFile string `toml:"ca_file"`
	// CertFile and KeyFile are the client's PEM certificate and key, for mutual TLS.
	CertFile string `toml:"cert_file"`
	KeyFile  string `toml:"key_file"`
	// ServerName is the name in the brokers' certificates, if not the one that is dialled.
	ServerName string `toml:"server_name"`
}

// SASL is on when Mechanism is set.
type SASL struct {
	Mechanism string `toml:"mechanism"`
	Username  string `toml:"username"`
	Password  string `toml:"password"`
	// PasswordFile is read into Password by the configuration's loader.
	PasswordFile string `toml:"password_file"`
}

// Validate finds the mistakes that show without reading a file or reaching a broker.
func (c *Config) Validate() error {
	if len(c.Brokers) == 0 {
		return errors.New(`kafka.brokers is missing; give at least one, as in brokers = ["127.0.0.1:9092"]`)
	}
	for _, broker := range c.Brokers {
		if _, port, err := net.SplitHostPort(broker); err != nil || port == "" || strings.ContainsAny(broker, "/,") {
			return fmt.Errorf("kafka.brokers: %q is not host:port", broker)
		}
	}
	if (c.TLS.CertFile == "") != (c.TLS.KeyFile == "") {
		return errors.New("kafka.tls: cert_file and key_file go together")
	}
	return nil
}

// Load reads the files. It returns nil if TLS is off.
func (t TLS) Load() (*tls.Config, error) {
	if t == (TLS{}) {
		return nil, nil
	}
	config := &tls.Config{ServerName: t.ServerName, MinVersion: tls.VersionTLS12}
	if t.CAFile != "" {
		pem, err := os.ReadFile(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("tls.ca_file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("tls.ca_file: %s holds no PEM certificate", t.CAFile)
		}
	}
	if t.CertFile != "" {
		if _, err := t.certificate(nil); err != nil {
			return nil, err
		}
		config.GetClientCertificate = t.certificate
	}
	return config, nil
}

// certificate reads the files for each connection, so that a renewed certificate needs no restart.
func (t TLS) certificate(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("tls.cert_file and key_file: %w", err)
	}
	return &pair, nil
}

func (s SASL) load() (sasl.Mechanism, error) {
	if s == (SASL{}) {
		return nil, nil
	}
	if s.Username == "" || s.Password == "" {
		return nil, errors.New("kafka.sasl needs a username, and a password_file or TIDECAST_KAFKA_SASL_PASSWORD")
	}
	var algorithm scram.Algorithm
	switch strings.ToLower(s.Mechanism) {
	case "plain":
		return plain.Mechanism{Username: s.Username, Password: s.Password}, nil
	case "scram-sha-256":
		algorithm = scram.SHA256
	case "scram-sha-512":
		algorithm = scram.SHA512
	default:
		return nil, fmt.Errorf("kafka.sasl.mechanism is %q; use plain, scram-sha-256 or scram-sha-512", s.Mechanism)
	}
	mechanism, err := scram.Mechanism(algorithm, s.Username, s.Password)
	if err != nil { // The library's error quotes the password.
		return nil, errors.New("kafka.sasl: the username or password has characters that SCRAM forbids")
	}
	return mechanism, nil
}
