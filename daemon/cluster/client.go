// Package cluster owns the connection to Kafka: addresses and credentials, which errors are worth
// another try, and the topics' metadata. The daemon and the commands share it.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"

	"tidecast/ingest/consume"
	"tidecast/sink/produce"
)

const (
	clientID       = "tidecast"
	dialTimeout    = 10 * time.Second
	requestTimeout = 30 * time.Second
	// kafka-go learns of a new leader only when its metadata expires, so this bounds the stall.
	metadataTTL = 3 * time.Second

	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 2 * time.Second
)

// Client is a connection pool for one cluster, safe for concurrent use. Its methods try again
// after errors that may pass, such as a broker that is down.
type Client struct {
	// Patience is how long an operation is tried again; 0 is until its context ends.
	Patience time.Duration

	api       *kafka.Client
	transport *kafka.Transport
	brokers   []string
}

// Dial prepares a client with a Patience that suits a command; connections are made when needed.
// The client can use only the given topics, or any if none is given, which is costly on a large cluster.
func Dial(config Config, topics ...string) (*Client, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	tlsConfig, err := config.TLS.Load()
	if err != nil {
		return nil, fmt.Errorf("kafka.%w", err)
	}
	mechanism, err := config.SASL.load()
	if err != nil {
		return nil, err
	}
	transport := &kafka.Transport{
		Dial:           (&net.Dialer{Timeout: dialTimeout}).DialContext,
		DialTimeout:    dialTimeout,
		MetadataTTL:    metadataTTL,
		MetadataTopics: topics,
		ClientID:       clientID,
		TLS:            tlsConfig,
		SASL:           mechanism,
	}
	return &Client{
		Patience:  10 * time.Second,
		api:       &kafka.Client{Addr: kafka.TCP(config.Brokers...), Transport: transport, Timeout: requestTimeout},
		transport: transport,
		brokers:   config.Brokers,
	}, nil
}

// Close drops the connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// API is kafka-go's client on the same connections, which tries nothing again.
func (c *Client) API() *kafka.Client { return c.api }

// Dialer has the client's credentials, for kafka-go's consumer group, which makes its own connections.
func (c *Client) Dialer() *kafka.Dialer {
	return &kafka.Dialer{ClientID: clientID, Timeout: dialTimeout, TLS: c.transport.TLS, SASLMechanism: c.transport.SASL}
}

// Flush returns once all in-sync replicas have the buffer's records.
func (c *Client) Flush(ctx context.Context, buffer *produce.Buffer) error {
	if buffer.Size() == 0 {
		return nil
	}
	return c.Retry(ctx, func() error { return buffer.Flush(ctx, c.api) })
}

// Fetch reads committed records from a partition. See [consume.Fetch].
func (c *Client) Fetch(ctx context.Context, request consume.Request) (page *consume.Page, err error) {
	err = c.Retry(ctx, func() error {
		page, err = consume.Fetch(ctx, c.api, request)
		return err
	})
	return page, err
}

// Retry calls operation until it succeeds, fails for good, or the client's Patience runs out.
func (c *Client) Retry(ctx context.Context, operation func() error) error {
	began := time.Now()
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := operation()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err = c.Explain(err); !Passing(err) || c.Patience > 0 && time.Since(began) > c.Patience {
			return err
		}
		select {
		case <-time.After(backoff):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Passing reports whether an error may go away with nobody's help.
func Passing(err error) bool {
	if code, ok := errors.AsType[kafka.Error](err); ok {
		return code.Temporary() || code == kafka.BrokerNotAvailable || code == kafka.ReplicaNotAvailable || code == kafka.Unknown
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && !errors.Is(err, consume.ErrUnreadable)
}

// Explain adds the next step to the errors whose own text gives none.
func (c *Client) Explain(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, network := errors.AsType[*net.OpError](err)
	switch {
	case untrusted:
		return fmt.Errorf("%w; check kafka.tls.ca_file and server_name", err)
	case errors.Is(err, kafka.SASLAuthenticationFailed), errors.Is(err, kafka.UnsupportedSASLMechanism):
		return fmt.Errorf("%w; check kafka.sasl", err)
	case errors.Is(err, kafka.TopicAuthorizationFailed), errors.Is(err, kafka.GroupAuthorizationFailed):
		return fmt.Errorf("%w; docs/operations.md lists the ACLs needed", err)
	case network, errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("%w; check that Kafka is up at %s, and kafka.tls and kafka.sasl", err, strings.Join(c.brokers, ", "))
	}
	return err
}
