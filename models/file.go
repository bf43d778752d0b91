package models

import (
	"encoding/json"
	"errors"
	"fmt"

	"tidecast/models/network"
	"tidecast/models/tensorfile"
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
	described := description{formatVersion, m.name, m.Network.Architecture, m.Recipe}
	return tensorfile.Encode(metadataKey, described, &m.Network.Layout, m.Weights, extras)
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*Model, Extras, error) {
	file, err := tensorfile.Open(data)
	if err != nil {
		return nil, nil, err
	}
	described, err := describe(file)
	if err != nil {
		return nil, nil, err
	}
	n := network.New(described.Architecture)
	weights, extras, err := file.Weights(&n.Layout)
	if err != nil {
		return nil, nil, err
	}
	model := New(n, weights, described.Recipe)
	if model.name != described.Name {
		return nil, nil, fmt.Errorf("the file is damaged: its weights are not those of %q", described.Name)
	}
	return model, extras, nil
}

func describe(file *tensorfile.File) (description, error) {
	var described description
	if !file.Describe(metadataKey, &described) {
		return described, errors.New("not a tidecast model: make one with 'tidecast train'")
	}
	if described.Version != formatVersion {
		return described, fmt.Errorf("the file has format version %d and this release reads version %d: upgrade tidecast", described.Version, formatVersion)
	}
	return described, described.Architecture.Validate()
}
