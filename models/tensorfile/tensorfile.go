// Package tensorfile stores weights as safetensors files: a float32 matrix for each weight, any
// further vectors, and a description as JSON in the metadata.
package tensorfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/nlpodyssey/safetensors"

	"tidecast/models/tensor"
)

// Encode returns a file with the description under the given key, which tells one kind of file from another.
func Encode(key string, description any, layout *tensor.Layout, weights []float32, extras map[string][]float32) ([]byte, error) {
	views := map[string]safetensors.TensorView{}
	var errs []error
	add := func(name string, values []float32, shape ...uint64) {
		view, err := safetensors.NewTensorView(safetensors.F32, shape, Bytes(values))
		views[name], errs = view, append(errs, err)
	}
	for _, w := range layout.Weights {
		add(w.Name, tensor.Of(w, weights), uint64(w.Rows), uint64(w.Cols))
	}
	for name, values := range extras {
		add(name, values, uint64(len(values)))
	}
	described, err := json.Marshal(description)
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, fmt.Errorf("encode weights: %w", err)
	}
	return safetensors.Serialize(views, map[string]string{key: string(described)})
}

// Bytes returns the values as a file holds them.
func Bytes(values []float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // A slice of floats always has a size.
	return data
}

// Read returns the bytes at a path, unless they cannot be a file of weights.
func Read(path string) ([]byte, error) {
	const largest = 256 << 20
	if info, err := os.Stat(path); err == nil && (info.Size() > largest || !info.Mode().IsRegular()) {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MiB", path, largest>>20)
	}
	return os.ReadFile(path)
}

// File is a file whose frame is sound.
type File struct {
	tensors  safetensors.SafeTensors
	metadata map[string]string
}

// Open checks the frame of what Encode wrote.
func Open(data []byte) (*File, error) {
	tensors, err := safetensors.Deserialize(data)
	if err != nil {
		return nil, fmt.Errorf("not a whole safetensors file: %w", err)
	}
	_, header, err := safetensors.ReadMetadata(data)
	return &File{tensors, header.Metadata()}, err
}

// Describe reads the description under a key, and reports whether there is one.
func (f *File) Describe(key string, into any) bool {
	return json.Unmarshal([]byte(f.metadata[key]), into) == nil
}

// Weights returns the layout's weights, and the file's other tensors by name. All are finite.
func (f *File) Weights(layout *tensor.Layout) (weights []float32, extras map[string][]float32, err error) {
	weights, extras = make([]float32, layout.Size), map[string][]float32{}
	places := map[string][]float32{}
	for _, w := range layout.Weights {
		if view, _ := f.tensors.Tensor(w.Name); !slices.Equal(view.Shape(), []uint64{uint64(w.Rows), uint64(w.Cols)}) {
			return nil, nil, fmt.Errorf("tensor %q is missing or not %d × %d", w.Name, w.Rows, w.Cols)
		}
		places[w.Name] = tensor.Of(w, weights)
	}
	for _, named := range f.tensors.Tensors() {
		place, isWeight := places[named.Name]
		if !isWeight {
			place = make([]float32, named.TensorView.DataLen()/4)
			extras[named.Name] = place
		}
		if err := readFinite(place, named.TensorView); err != nil {
			return nil, nil, fmt.Errorf("tensor %q %w", named.Name, err)
		}
	}
	return weights, extras, nil
}

func readFinite(values []float32, view safetensors.TensorView) error {
	if view.DType() != safetensors.F32 {
		return errors.New("is not float32")
	}
	if _, err := binary.Decode(view.Data(), binary.LittleEndian, values); err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	if slices.ContainsFunc(values, func(x float32) bool { return math.IsNaN(float64(x - x)) }) {
		return errors.New("holds a number that is not finite")
	}
	return nil
}
