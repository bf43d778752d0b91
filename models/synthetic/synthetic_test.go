package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestSeriesAreFiniteAndFixedByTheirSeed(t *testing.T) {
	for seed := range uint64(500) {
		length := 100 + int(seed)
		values, step := Series(rand.New(rand.NewPCG(seed, 0)), length)
		again, _ := Series(rand.New(rand.NewPCG(seed, 0)), length)
		if size := floats.Norm(values, 1); len(values) < length || step <= 0 || math.IsNaN(size-size) || !slices.Equal(values, again) {
			t.Fatalf("seed %d: %d values of total size %v, %v s apart", seed, len(values), size, step)
		}
	}
}
