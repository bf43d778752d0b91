package naming

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tidecast/models/tensor"
)

var shapes = map[string]func(i float64) float64{
	"step":  func(float64) float64 { return 1 },
	"dip":   func(i float64) float64 { return -indicator(i < 10) },
	"decay": func(i float64) float64 { return math.Exp(-i / 6) },
	"hum":   math.Cos,
}

func incident(shape string, seed uint64) Excerpt {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float64, Before+After)
	for i := range values {
		if values[i] = 100 + random.NormFloat64(); i >= Before {
			values[i] += 20 * shapes[shape](float64(i-Before))
		}
	}
	return Cut(values, Before)
}

func shipped(t testing.TB) *Model {
	t.Helper()
	model, err := Embedded()
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// learn lists one example of each shape but the hum.
func learn(t testing.TB, unlabelledEach int) *Prototypes {
	t.Helper()
	examples, unlabelled := map[string][]Excerpt{}, []Excerpt{}
	for _, shape := range []string{"step", "dip", "decay", "hum"} {
		examples[shape] = []Excerpt{incident(shape, 0)}
		for i := range unlabelledEach {
			unlabelled = append(unlabelled, incident(shape, uint64(1000+i)))
		}
	}
	delete(examples, "hum")
	p, err := shipped(t).Learn(examples, unlabelled)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func requireNames(t *testing.T, p *Prototypes) {
	t.Helper()
	for shape, want := range map[string]string{"step": "step", "dip": "dip", "decay": "decay", "hum": Unknown} {
		for seed := range uint64(10) {
			if got, confidence := p.Name(incident(shape, 1+seed)); got != want || confidence < 0.5 || confidence > 1 {
				t.Errorf("a %s is called %s with confidence %.2f", shape, got, confidence)
			}
		}
	}
}

func TestNamesFromOneExampleWithAPoolOfAnySize(t *testing.T) {
	for _, each := range []int{0, 1, 10, 200} {
		requireNames(t, learn(t, each))
	}
}

func TestLaterReadingsDoNotCountUntilTheNextAge(t *testing.T) {
	p, e := learn(t, 3), incident("decay", 1)
	at := func(age int) float64 {
		_, confidence := p.Name(Cut(e.Values[:e.Start+age], e.Start))
		return confidence
	}
	if at(4) != at(11) || at(11) == at(12) {
		t.Errorf("confidences at 4, 11 and 12 readings: %v, %v, %v", at(4), at(11), at(12))
	}
}

func TestRefiningMovesAnOddExampleTowardsItsKind(t *testing.T) {
	odd := incident("decay", 0)
	for i := range After {
		odd.Values[Before+i] = 100 + 20*math.Exp(-float64(i)/12) + math.Sin(float64(i*i))
	}
	var usual []Excerpt
	for seed := range uint64(12) {
		usual = append(usual, incident("decay", 100+seed))
	}
	model, tape := shipped(t), tensor.NewTape[float32](1)
	cosine := func(pool []Excerpt) float32 {
		p, err := model.Learn(map[string][]Excerpt{"decay": {odd}}, pool)
		if err != nil {
			t.Fatal(err)
		}
		tape.Reset(p.weights, nil)
		direction := tape.Weight(p.scorers[len(Ages)-1]).RowSpan(0, Dimensions)
		return tape.Values(tape.MatMul(direction.T(), p.encoder.encodeAll(tape, len(Ages)-1, incident("decay", 1))))[0]
	}
	if plain, refined := cosine(nil), cosine(usual); 1-refined > (1-plain)/2 {
		t.Errorf("the cosine with a new incident goes from %v to %v", plain, refined)
	}
}

func TestThePoolRevealsAnUnlistedKindCloseToAName(t *testing.T) {
	decay := func(duration float64, seed uint64) Excerpt {
		e := incident("step", seed)
		for i := range After {
			e.Values[Before+i] += 20 * (math.Exp(-float64(i)/duration) - 1)
		}
		return e
	}
	var twoKinds []Excerpt
	for i := range uint64(10) {
		twoKinds = append(twoKinds, decay(3, 100+i), decay(20, 200+i))
	}
	for want, pool := range map[string][]Excerpt{"decay": nil, Unknown: twoKinds} {
		p, err := shipped(t).Learn(map[string][]Excerpt{"decay": {decay(3, 0)}, "hum": {incident("hum", 0)}}, pool)
		if err != nil {
			t.Fatal(err)
		}
		if got, confidence := p.Name(decay(20, 1)); got != want {
			t.Errorf("with %d unlabelled incidents a slow decay is called %s (%.2f)", len(pool), got, confidence)
		}
	}
}

func TestAFloodOfLikeIncidentsLeavesTheFileSmallAndRareKindsKnown(t *testing.T) {
	examples, pool := map[string][]Excerpt{}, slices.Repeat([]Excerpt{incident("step", 50)}, 200)
	for _, shape := range []string{"step", "dip", "decay"} {
		examples[shape], pool = []Excerpt{incident(shape, 0)}, append(pool, incident(shape, 51), incident(shape, 52))
	}
	p, err := shipped(t).Learn(examples, pool)
	if err != nil {
		t.Fatal(err)
	}
	requireNames(t, p)
	if size := len(marshal(t, p)); size > 90_000 {
		t.Errorf("the file has %d bytes", size)
	}
}

func TestTraitsAreFiniteAndFreeOfTheUnit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stage, start := rapid.IntRange(0, len(Ages)-1).Draw(t, "stage"), rapid.IntRange(LeastBefore, Before).Draw(t, "start")
		draw := func(value *rapid.Generator[float64]) Excerpt {
			return Cut(rapid.SliceOfN(value, start+Ages[stage], start+Ages[stage]).Draw(t, "values"), start)
		}
		wild := draw(rapid.Float64()).AppendTraits(nil, stage)
		if len(wild) != Traits || slices.ContainsFunc(wild, func(x float32) bool { return !(x > -20 && x < 20) }) {
			t.Fatalf("traits %v", wild)
		}
		e := draw(rapid.Map(rapid.IntRange(-3, 1000), func(n int) float64 { return float64(n) }))
		want, exponent := e.AppendTraits(nil, stage), rapid.IntRange(-500, 500).Draw(t, "exponent")
		for i, value := range e.Values {
			e.Values[i] = math.Ldexp(value, exponent)
		}
		if got := e.AppendTraits(nil, stage); !slices.Equal(got, want) {
			t.Fatalf("traits %v, want %v", got, want)
		}
	})
}

func TestBadNamesAreRefused(t *testing.T) {
	for name, want := range map[string]string{
		"": "missing", "Unknown": "is kept for", "two\nlines": "one line", "\xff": "UTF-8", strings.Repeat("é", 101): "more than 100",
	} {
		if _, err := shipped(t).Learn(map[string][]Excerpt{name: {incident("dip", 0)}}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", name, err, want)
		}
	}
}

func marshal(t testing.TB, p *Prototypes) []byte {
	t.Helper()
	data, err := p.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFile(t *testing.T) {
	p := learn(t, 5)
	good := marshal(t, p)
	if read, err := Decode(good); err != nil || !slices.Equal(read.weights, p.weights) || !slices.Equal(read.Kinds, p.Kinds) {
		t.Fatalf("the prototypes came back changed, or with the error %v", err)
	}
	flipped := slices.Clone(good)
	flipped[len(flipped)-4] ^= 1
	for want, data := range map[string][]byte{
		"not a whole safetensors file": good[:len(good)/2],
		"not a file of prototypes":     embedded,
		"format version 9":             bytes.Replace(good, []byte(`version\":1`), []byte(`version\":9`), 1),
		`"prototypes.48" is missing`:   bytes.Replace(good, []byte("prototypes.48"), []byte("prototypes.49"), 1),
		"tells of -1 members":          bytes.Replace(good, []byte(`members\":23`), []byte(`members\":-1`), 1),
		"tells of 99 members":          bytes.Replace(good, []byte(`members\":23`), []byte(`members\":99`), 1),
		"damaged":                      flipped,
	} {
		if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The file was written by learn(t, 5). A change to the traits that breaks this needs a new format version.
func TestVersion1StillMeansTheSame(t *testing.T) {
	p, err := Load("testdata/version1.safetensors")
	if err != nil {
		t.Fatal(err)
	}
	requireNames(t, p)
	const want = 0.98877
	if _, got := p.Name(incident("decay", 1)); math.Abs(got-want) > 1e-4 {
		t.Errorf("confidence %.5f, want %v", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(marshal(f, learn(f, 0)))
	f.Add(marshal(f, learn(f, 1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := Decode(data); err == nil {
			if name, _ := p.Name(incident("dip", 1)); name == "" {
				t.Error("no name")
			}
		}
	})
}

func BenchmarkName(b *testing.B) {
	p, e := learn(b, 20), incident("dip", 1)
	b.ReportAllocs()
	for b.Loop() {
		p.Name(e)
	}
}
