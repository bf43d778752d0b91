package ingest

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// RegistryOptions locate a Confluent-compatible schema registry.
type RegistryOptions struct {
	URL                string
	Username, Password string
	// TLS replaces the system's defaults for an https URL.
	TLS *tls.Config
}

// Registry fetches schemas and remembers them. All decoders may share one.
type Registry struct {
	options RegistryOptions
	base    *url.URL
	client  *http.Client

	mutex   sync.RWMutex
	schemas map[schemaID]cachedSchema
}

// cachedSchema is a schema, which never changes, or for a short while the reason why there is none.
type cachedSchema struct {
	transcode transcoder
	err       error
	retryAt   time.Time
}

const (
	registryTimeout  = 10 * time.Second
	refusalLifetime  = time.Second
	maxCachedSchemas = 4096
	maxReferences    = 256
)

// NewRegistry checks the options. It does not reach the registry.
func NewRegistry(options RegistryOptions) (*Registry, error) {
	base, err := url.Parse(options.URL)
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		// The URL may hold a password, so it is not repeated.
		return nil, errors.New("url: want http://host:port or https://host:port")
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: options.TLS, DisableKeepAlives: true}
	return &Registry{
		options: options, base: base,
		client:  &http.Client{Transport: transport, Timeout: registryTimeout},
		schemas: map[schemaID]cachedSchema{},
	}, nil
}

func (r *Registry) transcoder(ctx context.Context, id schemaID) (transcoder, error) {
	r.mutex.RLock()
	cached, ok := r.schemas[id]
	r.mutex.RUnlock()
	if ok && (cached.err == nil || time.Now().Before(cached.retryAt)) {
		return cached.transcode, cached.err
	}
	transcode, err := r.compile(ctx, id)
	if errors.Is(err, ErrRegistryUnavailable) {
		return nil, err
	}
	if err != nil {
		err = Refuse(ReasonSchema, "%s: %.300s", id.resource(), err.Error())
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.schemas) >= maxCachedSchemas {
		clear(r.schemas)
	}
	r.schemas[id] = cachedSchema{transcode: transcode, err: err, retryAt: time.Now().Add(refusalLifetime)}
	return transcode, err
}

// registeredSchema is the registry's answer, to a request that succeeds or fails.
type registeredSchema struct {
	Type       string `json:"schemaType"`
	Text       string `json:"schema"`
	References []struct {
		Name    string `json:"name"`
		Subject string `json:"subject"`
		Version int    `json:"version"`
	} `json:"references"`
	ErrorCode int `json:"error_code"`
}

// namedSchema is a schema that another refers to.
type namedSchema struct{ name, text string }

func (r *Registry) compile(ctx context.Context, id schemaID) (transcoder, error) {
	schema, err := r.fetch(ctx, id.resource())
	if err != nil {
		return nil, err
	}
	if schema.Type == "JSON" {
		return func(body []byte) ([]byte, error) { return body, nil }, nil
	}
	references, err := r.appendReferences(ctx, nil, schema, map[string]bool{})
	switch {
	case err != nil:
		return nil, err
	case schema.Type == "PROTOBUF":
		return compileProtobuf(context.WithoutCancel(ctx), schema.Text, references)
	case schema.Type == "AVRO" || schema.Type == "":
		return compileAvro(schema.Text, references)
	}
	return nil, fmt.Errorf("unknown schema type %q", schema.Type)
}

// appendReferences appends all that a schema refers to, each after what it needs itself.
func (r *Registry) appendReferences(ctx context.Context, dst []namedSchema, schema registeredSchema, seen map[string]bool) ([]namedSchema, error) {
	for _, reference := range schema.References {
		if seen[reference.Name] {
			continue
		}
		if seen[reference.Name] = true; len(seen) > maxReferences {
			return nil, fmt.Errorf("refers to more than %d schemas", maxReferences)
		}
		inner, err := r.fetch(ctx, fmt.Sprintf("subjects/%s/versions/%d", url.PathEscape(reference.Subject), reference.Version))
		if err != nil {
			return nil, err
		}
		if dst, err = r.appendReferences(ctx, dst, inner, seen); err != nil {
			return nil, err
		}
		dst = append(dst, namedSchema{name: reference.Name, text: inner.Text})
	}
	return dst, nil
}

// fetch blames the record only when the registry itself says that it has no such schema. A refused
// password or a proxy's error page can be mended, so those count as an outage.
func (r *Registry) fetch(ctx context.Context, resource string) (schema registeredSchema, err error) {
	address := r.base.JoinPath(resource)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return schema, fmt.Errorf("cannot ask for %s", resource)
	}
	if r.options.Username != "" {
		request.SetBasicAuth(r.options.Username, r.options.Password)
	}
	response, err := r.client.Do(request)
	if err != nil {
		return schema, fmt.Errorf("%w: %w", ErrRegistryUnavailable, err)
	}
	defer func() { _ = response.Body.Close() }()
	err = json.NewDecoder(io.LimitReader(response.Body, MaxRecordBytes)).Decode(&schema)
	switch {
	case response.StatusCode == http.StatusNotFound && schema.ErrorCode/100 == http.StatusNotFound:
		return schema, errors.New("the registry has no such schema, or none that it refers to")
	case response.StatusCode != http.StatusOK:
		return schema, fmt.Errorf("%w: %s answers %s", ErrRegistryUnavailable, address.Redacted(), response.Status)
	case err != nil || schema.Text == "":
		return schema, fmt.Errorf("%w: %s answers with no schema", ErrRegistryUnavailable, address.Redacted())
	}
	return schema, nil
}
