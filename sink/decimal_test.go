package sink

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var tidyNumber = regexp.MustCompile(`^(0|-?(0\.[0-9]*[1-9]|[1-9][0-9]*(\.[0-9]*[1-9])?))$`)

func TestRoundedNumbersAgreeWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		decimals := rapid.IntRange(0, 22).Draw(t, "decimals")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		values := make([]float64, 300)
		for i := range values {
			// Up to 12 digits, often ending in zeros, and far enough from a tie for both to agree.
			units := math.Floor(math.Pow(10, 9*random.Float64()-1)) * math.Pow10(random.IntN(5))
			values[i] = float64(1-2*random.IntN(2)) * (units + 0.98*random.Float64() - 0.49) / math.Pow10(decimals)
		}
		for i, got := range strings.Split(string(appendRounded([]byte("["), decimals, values...)[1:]), ",") {
			want, _ := strconv.ParseFloat(strconv.FormatFloat(values[i], 'f', decimals, 64), 64)
			if parsed, _ := strconv.ParseFloat(got, 64); parsed != want || !tidyNumber.MatchString(got) {
				t.Fatalf("%v gave %s, want %v", values[i], got, want)
			}
		}
	})
}

func TestAnyNumberIsWithinHalfAUnit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, decimals := rapid.Float64().Draw(t, "x"), rapid.IntRange(-1, 30).Draw(t, "decimals")
		tolerance := 0.7 * math.Pow10(-decimals) // At 15 digits a float64's own rounding shows.
		if decimals < 0 {
			tolerance = 0
		}
		text := string(appendRounded(nil, decimals, x))
		if got, err := strconv.ParseFloat(text, 64); err != nil || math.Abs(got-x) > tolerance {
			t.Fatalf("got %s", text)
		}
	})
}

func BenchmarkQuantiles(b *testing.B) {
	random, values := rand.New(rand.NewPCG(1, 1)), make([]float64, 216*64)
	for i := range values {
		values[i] = 12 + 3*random.NormFloat64()
	}
	for name, format := range map[string]func([]byte, []float64) []byte{
		"rounded": func(text []byte, values []float64) []byte { return appendRounded(text, 3, values...) },
		"strconv": func(text []byte, values []float64) []byte {
			for _, x := range values {
				text = append(strconv.AppendFloat(text, x, 'f', 3, 64), ',')
			}
			return text
		},
	} {
		b.Run(name, func(b *testing.B) {
			var text []byte
			for i := 0; b.Loop(); i++ {
				text = format(text[:0], values[i%64*216:][:216])
			}
		})
	}
}
