package vector

// Matrix is a View with the slice that it lies in.
type Matrix[T Float] struct {
	Data []T
	View
}

// Dense sets dst to max(floor, plus + bias + weights·x), where all lanes share the weights and the
// bias: their cells are single numbers, and the bias has one column. The cells of a row of dst or
// x must be consecutive.
func Dense[T Float](shape Shape, depth int, floor T, dst, plus, weights, bias, x Matrix[T]) {
	if len(active.dense) > 0 && suits[T](shape.Lanes) {
		for j := 0; j < shape.Cols; {
			cols := min(len(active.dense), shape.Cols-j)
			if shape.Cols-j == cols+1 && cols > 2 {
				cols-- // Two even panels beat a full one and a single column.
			}
			active.dense[cols-1](address(dst.Data, dst.cell(0, j)), address(plus.Data, plus.cell(0, j)),
				address(weights.Data, weights.At), address(bias.Data, bias.At), address(x.Data, x.cell(0, j)),
				dst.Row*float32Size, plus.Row*float32Size, plus.Col*float32Size, weights.Row*float32Size, weights.Col*float32Size,
				bias.Row*float32Size, x.Row*float32Size, shape.Rows, depth, float32(floor))
			j += cols
		}
		return
	}
	for i := range shape.Rows {
		row := dst.Data[dst.cell(i, 0):][:shape.Cols*shape.Lanes]
		for j := range shape.Cols {
			for lane, start := range plus.Data[plus.cell(i, j):][:shape.Lanes] {
				row[j*shape.Lanes+lane] = start + bias.Data[bias.cell(i, 0)]
			}
		}
		for k := range depth {
			weight := weights.Data[weights.cell(i, k)]
			for n, input := range x.Data[x.cell(k, 0):][:len(row)] {
				row[n] += weight * input
			}
		}
		for n := range row {
			row[n] = max(row[n], floor)
		}
	}
}
