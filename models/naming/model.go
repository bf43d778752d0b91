package naming

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"

	"tidecast/models/tensorfile"
)

// Model is the network with trained weights. Only making prototypes needs one.
type Model struct {
	*Network
	Weights []float32
	// Recipe records how the weights were made.
	Recipe json.RawMessage
}

const modelKey = "tidecast.naming"

//go:embed model.safetensors
var embedded []byte

// Embedded returns the model that is shipped. docs/naming.md has the command that trains it.
func Embedded() (*Model, error) { return DecodeModel(embedded) }

// Marshal returns the model's file.
func (m *Model) Marshal() ([]byte, error) {
	return tensorfile.Encode(modelKey, m.Recipe, &m.Layout, m.Weights, nil)
}

// DecodeModel reads what Marshal wrote.
func DecodeModel(data []byte) (*Model, error) {
	file, err := tensorfile.Open(data)
	if err != nil {
		return nil, err
	}
	m := &Model{Network: NewNetwork()}
	if !file.Describe(modelKey, &m.Recipe) {
		return nil, errors.New("not a model for naming incidents")
	}
	if m.Weights, _, err = file.Weights(&m.Layout); err != nil {
		return nil, fmt.Errorf("model for naming incidents: %w", err)
	}
	return m, nil
}
