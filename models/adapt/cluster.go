package adapt

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/sampleuv"
)

// smallestCluster is the fewest windows that make a task.
const smallestCluster = 10

// cluster is spherical k-means from a k-means++ start. It returns up to k unit centres.
func cluster(queries [][]float64, k int, random *rand.Rand) [][]float64 {
	const rounds = 10
	centres := [][]float64{slices.Clone(queries[random.IntN(len(queries))])}
	distances := make([]float64, len(queries))
	for len(centres) < k {
		for i, query := range queries {
			distances[i] = max(0, 1-floats.Dot(query, centres[nearest(centres, query)]))
		}
		next, ok := sampleuv.NewWeighted(distances, random).Take()
		if !ok {
			break
		}
		centres = append(centres, slices.Clone(queries[next]))
	}
	for range rounds {
		groups := partition(centres, queries)
		centres = centres[:0]
		for _, members := range groups {
			centres = append(centres, normalise(meanOf(pick(queries, members))))
		}
	}
	return centres
}

// partition lists the queries nearest to each centre, leaving out centres with too few.
func partition(centres, queries [][]float64) [][]int {
	groups := make([][]int, len(centres))
	for i, query := range queries {
		j := nearest(centres, query)
		groups[j] = append(groups[j], i)
	}
	return slices.DeleteFunc(groups, func(members []int) bool { return len(members) < smallestCluster })
}

func nearest(centres [][]float64, query []float64) (best int) {
	greatest := -2.0
	for j, centre := range centres {
		if cosine := floats.Dot(centre, query); cosine > greatest {
			best, greatest = j, cosine
		}
	}
	return best
}

func pick[T any](all []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = all[index]
	}
	return picked
}

func meanOf(vectors [][]float64) []float64 {
	mean := make([]float64, len(vectors[0]))
	for _, vector := range vectors {
		floats.AddScaled(mean, 1/float64(len(vectors)), vector)
	}
	return mean
}

func normalise(x []float64) []float64 {
	floats.Scale(1/max(floats.Norm(x, 2), 1e-12), x)
	return x
}
