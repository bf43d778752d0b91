package models_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"tidecast/models"
)

func encoded(t *testing.T) []byte {
	t.Helper()
	data, err := load(t, "cnp").Encode(models.Extras{"more": {1, 2}})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAModelSurvivesItsFile(t *testing.T) {
	want := load(t, "cnp")
	got, extras, err := models.Decode(encoded(t))
	if err != nil {
		t.Fatal(err)
	}
	if got.Name() != want.Name() || !slices.Equal(got.Weights, want.Weights) || !bytes.Equal(got.Recipe, want.Recipe) || !slices.Equal(extras["more"], []float32{1, 2}) {
		t.Errorf("read back %s with extras %v, want %s", got.Name(), extras, want.Name())
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	good := encoded(t)
	flipped := slices.Clone(good)
	flipped[len(flipped)/8*4] ^= 1
	for want, data := range map[string][]byte{
		"not a whole safetensors file": good[:len(good)/2],
		"not a tidecast model":         bytes.Replace(good, []byte(`"tidecast"`), []byte(`"stranger"`), 1),
		"format version 9":             bytes.Replace(good, []byte(`version\":1`), []byte(`version\":9`), 1),
		`"pool.weight" is missing`:     bytes.Replace(good, []byte("pool.weight"), []byte("pool.height"), 1),
		"damaged":                      flipped,
		"no such file":                 nil,
	} {
		path := filepath.Join(t.TempDir(), "model")
		if data != nil {
			if err := os.WriteFile(path, data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := models.Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A stored model must go on meaning the same. If this fails, the network or the task has changed:
// raise the format version and keep reading this one.
func TestAVersion1FileStillGivesItsForecast(t *testing.T) {
	values := series(3000, func(t int) float64 { return wave(96)(t) + float64(t*t%7)/10 + float64(t/45%2*5) })
	got := predict(load(t, "testdata/version1.safetensors"), &models.Request{Levels: []float64{0.1, 0.9}}, cut(values, 900, 3))[0].Quantiles
	if want := []float64{0.8607, 0.7766, 0.5441, 1.3521, 1.3851, 1.2888}; !floats.EqualApprox(got, want, 1e-3) {
		t.Errorf("quantiles %.4f, want %v", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	data, err := os.ReadFile("testdata/version1.safetensors")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if model, _, err := models.Decode(data); err == nil && len(model.Weights) != model.Network.Size {
			t.Error("the weights do not fill the network")
		}
	})
}
