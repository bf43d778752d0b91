//go:build browser

package page

import (
	"os"
	"path/filepath"
	"testing"

	"tidecast/models/naming"
)

func TestBrowserShowsAnIncidentsName(t *testing.T) {
	const name = `<b id="markup">surge</b>`
	in, readings := serve(t, Config{}), noise("a", 0, 500+naming.After)
	readings[500].Value = 1000
	var values []float64
	for _, reading := range readings {
		values = append(values, reading.Value)
	}
	model, err := naming.Embedded()
	if err != nil {
		t.Fatal(err)
	}
	prototypes, err := model.Learn(map[string][]naming.Excerpt{name: {naming.Cut(values, 500)}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	data, err := prototypes.Marshal()
	if in.settings.Prototypes = filepath.Join(t.TempDir(), "names"); err == nil {
		err = os.WriteFile(in.settings.Prototypes, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}

	in.feed("meters", readings[:505]...)
	b := openTab(t, in)
	b.open("view=incidents")
	b.shows("open", name+", ")
	in.feed("meters", readings[505:]...)
	b.shows("closed", name+", ")
	b.until(`!document.getElementById("markup")`)
}
