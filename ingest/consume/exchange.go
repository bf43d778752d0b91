package consume

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxResponse guards against a size read from something that is not Kafka.
const maxResponse = 1 << 30

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID("tidecast"))

// exchange is a request that kafka-go routes and carries, but whose response we take as raw bytes.
type exchange struct {
	ctx     context.Context
	request kmsg.Request
	// route picks the broker; without it any will do.
	route func(protocol.Cluster) (protocol.Broker, error)
	// body receives the response, which keeps pointing into it.
	body     []byte
	response kmsg.Response
}

func (e *exchange) do(client *kafka.Client, wait time.Duration) (kmsg.Response, error) {
	ctx, cancel := context.WithTimeout(e.ctx, wait+client.Timeout)
	defer cancel()
	e.ctx = ctx
	if _, err := client.Transport.RoundTrip(ctx, client.Addr, e); err != nil {
		return nil, err
	}
	return e.response, nil
}

func (e *exchange) ApiKey() protocol.ApiKey { return protocol.ApiKey(e.request.Key()) } //nolint:revive // kafka-go's name.

func (e *exchange) Broker(cluster protocol.Cluster) (protocol.Broker, error) {
	if e.route == nil {
		return protocol.Broker{ID: -1}, nil
	}
	return e.route(cluster)
}

// Required implements protocol.RawExchanger, and settles the version of a fetch.
func (e *exchange) Required(versions map[protocol.ApiKey]int16) bool {
	if e.ApiKey() == protocol.Fetch {
		e.request.SetVersion(versions[protocol.Fetch])
	}
	return true
}

// RawExchange implements protocol.RawExchanger. It has the connection to itself.
func (e *exchange) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	// Without this, a cancelled fetch would hold its connection for the rest of its wait.
	stop := context.AfterFunc(e.ctx, func() { _ = conn.(io.Closer).Close() })
	err := e.roundTrip(conn)
	if !stop() {
		return nil, e.ctx.Err()
	}
	return e, err
}

func (e *exchange) roundTrip(conn io.ReadWriter) error {
	if _, err := conn.Write(formatter.AppendRequest(nil, e.request, 0)); err != nil {
		return err
	}
	var header [8]byte // size, correlation id
	if _, err := io.ReadFull(conn, header[:]); err != nil {
		return err
	}
	size := int(binary.BigEndian.Uint32(header[:])) - 4
	if size < 1 || size > maxResponse {
		return fmt.Errorf("the broker announced a response of %d bytes", size)
	}
	e.body = slices.Grow(e.body[:0], size)[:size]
	if _, err := io.ReadFull(conn, e.body); err != nil {
		return err
	}
	e.response = e.request.ResponseKind()
	if e.response.IsFlexible() {
		return e.response.ReadFrom(e.body[1:]) // The header ends in an empty list of tags.
	}
	return e.response.ReadFrom(e.body)
}
