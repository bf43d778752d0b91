package vector

// Piecewise sets each cell of dst to offsets[k] + slopes[k]·x, where k is the number of knots
// below x. The knots must rise. All five are runs of consecutive cells; offsets and slopes have
// one cell more than knots.
func Piecewise[T Float](lanes int, dst, x, knots, offsets, slopes []T) {
	if active.piecewise != nil && suits[T](lanes) {
		active.piecewise(address(dst, 0), address(x, 0), address(knots, 0), address(offsets, 0), address(slopes, 0), len(dst)/Lanes, len(knots)/Lanes)
		return
	}
	for i, value := range x {
		piece := i % lanes
		for piece < len(knots) && value > knots[piece] {
			piece += lanes
		}
		dst[i] = offsets[piece] + slopes[piece]*value
	}
}
