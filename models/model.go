// Package models turns tasks into predictive distributions. It owns the model files, the embedded
// models and prediction in batches; its sub-packages hold the mathematics and the training.
package models

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"tidecast/models/network"
	"tidecast/models/tensor"
	"tidecast/models/tensorfile"
)

// Model is a trained forecaster. It never changes, so goroutines may share it.
type Model struct {
	Network *network.Network
	Weights []float32
	// Recipe records how the weights were made.
	Recipe json.RawMessage
	name   string
}

// New returns a model that takes over the weights.
func New(n *network.Network, weights []float32, recipe json.RawMessage) *Model {
	hash := sha256.New()
	for _, w := range n.Weights {
		hash.Write(tensorfile.Bytes(tensor.Of(w, weights)))
	}
	return &Model{Network: n, Weights: weights, Recipe: recipe, name: fmt.Sprintf("%s-%x", n.Kind(), hash.Sum(nil)[:3])}
}

// Name is the model's kind and the start of its weights' hash, such as nggp-3fa9c1.
func (m *Model) Name() string { return m.name }

//go:embed embedded/*.safetensors
var embedded embed.FS

// Load returns an embedded model (nggp, dkt or cnp), or else the one in the named file.
func Load(nameOrPath string) (*Model, error) {
	model, _, err := LoadWithExtras(nameOrPath)
	return model, err
}

// LoadWithExtras also returns what is stored beside the model.
func LoadWithExtras(nameOrPath string) (*Model, Extras, error) {
	data, err := embedded.ReadFile("embedded/" + nameOrPath + ".safetensors")
	if err != nil {
		if data, err = tensorfile.Read(nameOrPath); errors.Is(err, fs.ErrNotExist) {
			return nil, nil, fmt.Errorf("model %q is not nggp, dkt or cnp, and no such file exists", nameOrPath)
		} else if err != nil {
			return nil, nil, fmt.Errorf("read model: %w", err)
		}
	}
	model, extras, err := Decode(data)
	if err != nil {
		return nil, nil, fmt.Errorf("model %s: %w", nameOrPath, err)
	}
	return model, extras, nil
}
