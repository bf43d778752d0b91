package main

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// standouts finds, with hindsight, the events that a real series already holds and that anyone would
// point at on its plot. Left unlabelled they would count as false alerts, and tuning would learn to
// ignore them. An event stands out when, at some time scale, it lies half as far again from the
// median as the fourth highest event does, and fills a good part of the plot.
func standouts(values []float64) (onsets []int) {
	median := stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
	apart, plot := len(values)/25, floats.Max(values)-floats.Min(values)
	sums := floats.CumSum(make([]float64, len(values)), values)
	for _, width := range []int{1, 12, 72} {
		for _, side := range []float64{1, -1} {
			height := make([]float64, len(values))
			for i := width; i < len(values); i++ {
				height[i] = side * ((sums[i]-sums[i-width])/float64(width) - median)
			}
			events := highest(height, 4, apart)
			for _, at := range events[:3] {
				onset := at - width/2
				known := slices.ContainsFunc(onsets, func(other int) bool { return max(onset-other, other-onset) < 2*apart })
				if !known && height[at] > 1.5*height[events[3]] && height[at]-height[events[3]] > plot/8 {
					onsets = append(onsets, onset)
				}
			}
		}
	}
	return onsets
}

// highest returns the positions of the count highest values that lie apart, highest first.
func highest(values []float64, count, apart int) (found []int) {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	for _, i := range order {
		if !slices.ContainsFunc(found, func(j int) bool { return max(i-j, j-i) < apart }) {
			if found = append(found, i); len(found) == count {
				break
			}
		}
	}
	return found
}
