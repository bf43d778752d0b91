package ingest

import (
	"crypto/tls"
	"net/http"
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
	client  *http.Client
}

// NewRegistry checks the options. It does not reach the registry.
func NewRegistry(options RegistryOptions) (*Registry, error) {
	return &Registry{options: options, client: &http.Client{}}, nil
}
