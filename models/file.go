package models

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/nlpodyssey/safetensors"

	"tidecast/models/network"
	"tidecast/models/tensor"
)

// A model file is a safetensors file with a float32 matrix for each weight, and a description as
// JSON under this metadata key. formatVersion changes whenever the same weights would come to mean
// something else, through a change to the network or to the task that it reads.
const (
	metadataKey   = "tidecast"
	formatVersion = 1
)

type description struct {
	Version      int                  `json:"version"`
	Name         string               `json:"name"`
	Architecture network.Architecture `json:"architecture"`
	Recipe       json.RawMessage      `json:"recipe,omitempty"`
}

// Extras are further vectors stored beside a model, such as an optimiser's state in a checkpoint.
type Extras map[string][]float32

// Encode returns the model's file.
func (m *Model) Encode(extras Extras) ([]byte, error) {
	views := map[string]safetensors.TensorView{}
	var errs []error
	add := func(name string, values []float32, shape ...uint64) {
		view, err := safetensors.NewTensorView(safetensors.F32, shape, littleEndian(values))
		views[name], errs = view, append(errs, err)
	}
	for _, w := range m.Network.Weights {
		add(w.Name, tensor.Of(w, m.Weights), uint64(w.Rows), uint64(w.Cols))
	}
	for name, values := range extras {
		add(name, values, uint64(len(values)))
	}
	described, err := json.Marshal(description{formatVersion, m.name, m.Network.Architecture, m.Recipe})
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, fmt.Errorf("encode model: %w", err)
	}
	return safetensors.Serialize(views, map[string]string{metadataKey: string(described)})
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*Model, Extras, error) {
	file, err := safetensors.Deserialize(data)
	if err != nil {
		return nil, nil, fmt.Errorf("not a whole safetensors file: %w", err)
	}
	described, err := describe(data)
	if err != nil {
		return nil, nil, err
	}
	stored := Extras{}
	for _, named := range file.Tensors() {
		if stored[named.Name], err = finiteFloats(named.TensorView); err != nil {
			return nil, nil, fmt.Errorf("tensor %q %w", named.Name, err)
		}
	}
	n := network.New(described.Architecture)
	weights := make([]float32, n.Size)
	for _, w := range n.Weights {
		if view, _ := file.Tensor(w.Name); !slices.Equal(view.Shape(), []uint64{uint64(w.Rows), uint64(w.Cols)}) {
			return nil, nil, fmt.Errorf("tensor %q is missing or not %d × %d", w.Name, w.Rows, w.Cols)
		}
		copy(tensor.Of(w, weights), stored[w.Name])
		delete(stored, w.Name)
	}
	model := New(n, weights, described.Recipe)
	if model.name != described.Name {
		return nil, nil, fmt.Errorf("the file is damaged: its weights are not those of %q", described.Name)
	}
	return model, stored, nil
}

func describe(data []byte) (description, error) {
	var described description
	_, header, err := safetensors.ReadMetadata(data)
	if err != nil || json.Unmarshal([]byte(header.Metadata()[metadataKey]), &described) != nil {
		return described, errors.New("not a tidecast model: make one with 'tidecast train'")
	}
	if described.Version != formatVersion {
		return described, fmt.Errorf("the file has format version %d and this release reads version %d: upgrade tidecast", described.Version, formatVersion)
	}
	return described, described.Architecture.Validate()
}

func finiteFloats(view safetensors.TensorView) ([]float32, error) {
	if view.DType() != safetensors.F32 {
		return nil, errors.New("is not float32")
	}
	values := make([]float32, view.DataLen()/4)
	if _, err := binary.Decode(view.Data(), binary.LittleEndian, values); err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	if slices.ContainsFunc(values, func(x float32) bool { return math.IsNaN(float64(x - x)) }) {
		return nil, errors.New("holds a number that is not finite")
	}
	return values, nil
}

func littleEndian(values []float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // A slice of floats always has a size.
	return data
}
