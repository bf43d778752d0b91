package window

import (
	"math"
	"math/bits"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
)

const (
	// periodSpan slots are searched for periods of up to a third of that.
	periodSpan = 3072
	// periodRefresh is the most slots that pass between two searches.
	periodRefresh = 1024
)

// foundPeriod caches the search for a period in the slots before number end.
type foundPeriod struct {
	end, dayLag, lag int
}

// boundary is the slot before which a statistic of the long history is taken. It trails the newest
// slot by under a share of the series' age, and at most by longest, so that the work is seldom redone.
func (h *History) boundary(share, longest int) int {
	if h.end <= 64 {
		return h.end
	}
	return h.end - h.end%min(longest, 1<<(bits.Len(uint(h.end/share))-1))
}

// findPeriod returns the lag at which the history best repeats itself, other than whole days, or 0.
func (h *History) findPeriod(dayLag int) int {
	if end := h.boundary(4, periodRefresh); h.period.end != end || h.period.dayLag != dayLag {
		search := periodSearches.Get().(*periodSearch)
		values := search.offsets[:min(end, periodSpan)]
		h.read(values, end-len(values))
		h.period = foundPeriod{end, dayLag, search.best(values, dayLag)}
		periodSearches.Put(search)
	}
	return h.period.lag
}

// periodSearch holds the buffers of one search.
type periodSearch struct {
	offsets              [periodSpan]float32
	signal, lagged       [Capacity]float64
	spectrum             [Capacity/2 + 1]complex128
	variogram, integral  [Capacity/2 + 1]float64
	transformsByLog2Size [13]*fourier.FFT
}

var periodSearches = sync.Pool{New: func() any { return new(periodSearch) }}

// best scores each lag by how far the variogram dips there below its mean over the cycle around it.
// Trends and slow cycles hardly move that ratio, and a dip seen in few cycles counts for less.
func (s *periodSearch) best(offsets []float32, dayLag int) int {
	longest := min(len(offsets)*2/5, periodSpan/3)
	if longest < 3 {
		return 0
	}
	variogram := s.variogramOf(offsets, longest+1)
	for lag, v := range variogram {
		s.integral[lag+1] = s.integral[lag] + v
	}
	best, bestScore := 0, 0.0
	for lag := 2; lag <= longest; lag++ {
		if dayLag > 2 && min(lag%dayLag, dayLag-lag%dayLag) <= dayLag/20 && lag > dayLag/2 {
			continue
		}
		before, at, after := variogram[lag-1], variogram[lag], variogram[lag+1]
		// The variogram's curvature is the autocorrelation of single moves, in which short spikes stand out.
		score := (before-2*at+after)/(2*variogram[1]) - 3/math.Sqrt(float64(len(offsets)))
		if at < before && at <= after {
			from, to := (lag+1)/2, min(lag+lag/2, longest+1)+1
			score = max(score, 1-at*float64(to-from)/(s.integral[to]-s.integral[from]))
		}
		if score -= 0.5 * math.Sqrt(float64(lag)/float64(len(offsets))); score > bestScore {
			best, bestScore = lag, score
		}
	}
	return best
}

// variogramOf returns the mean of (x[t] − x[t−lag])² for lags up to longest. A masked slot repeats
// the one after it, and outliers are clipped, for this statistic only.
func (s *periodSearch) variogramOf(offsets []float32, longest int) []float64 {
	log2Size := bits.Len(uint(len(offsets) + longest - 2))
	signal := s.signal[:1<<log2Size]
	clear(signal)
	n := len(offsets)
	clipped(signal[:n], offsets)

	if s.transformsByLog2Size[log2Size] == nil {
		s.transformsByLog2Size[log2Size] = fourier.NewFFT(len(signal))
	}
	transform := s.transformsByLog2Size[log2Size]
	spectrum := transform.Coefficients(s.spectrum[:len(signal)/2+1], signal)
	for i, c := range spectrum {
		spectrum[i] = complex((real(c)*real(c)+imag(c)*imag(c))/float64(len(signal)), 0)
	}
	products := transform.Sequence(s.lagged[:len(signal)], spectrum)

	variogram, squares := s.variogram[:longest+1], 2*products[0]
	for lag := range variogram {
		variogram[lag] = max(0, squares-2*products[lag]) / float64(n-lag)
		squares -= signal[lag]*signal[lag] + signal[n-1-lag]*signal[n-1-lag]
	}
	return variogram
}

// clipped writes the offsets less their mean, limited to 12 mean absolute deviations.
func clipped(dst []float64, offsets []float32) {
	var held, mean, deviation float64
	for i := len(offsets) - 1; i >= 0; i-- {
		if present(offsets[i]) {
			held = float64(offsets[i])
		}
		dst[i] = held
		mean += held
	}
	mean /= float64(len(dst))
	for _, x := range dst {
		deviation += math.Abs(x - mean)
	}
	limit := 12 * deviation / float64(len(dst))
	for i, x := range dst {
		dst[i] = clamp(x-mean, -limit, limit)
	}
}
