package vector

// Product sets dst to plus + sign·a·b, a matrix product in each lane over depth terms.
func Product[T Float](data []T, shape Shape, depth int, sign T, dst, plus, a, b View) {
	rows, cols := shape.Rows, shape.Cols
	if depth == 0 || rows == 0 {
		Apply(Copy, data, shape, dst, plus, plus, plus)
		return
	}
	if shape.Lanes == 1 && productSingle(data, shape, depth, sign, dst, plus, a, b) {
		return
	}
	if cols > rows {
		rows, cols = cols, rows
		dst, plus, a, b = dst.Transposed(), plus.Transposed(), b.Transposed(), a.Transposed()
	}
	if active.product != nil && suits[T](shape.Lanes) {
		for j := range cols {
			active.product(address(data, dst.cell(0, j)), address(data, plus.cell(0, j)), address(data, a.At), address(data, b.cell(0, j)),
				dst.Row*float32Size, plus.Row*float32Size, a.Row*float32Size, a.Col*float32Size, b.Row*float32Size, rows, depth, float32(sign))
		}
		return
	}
	for i := range rows {
		for j := range cols {
			for lane := range shape.Lanes {
				var sum T
				left, right := a.cell(i, 0)+lane, b.cell(0, j)+lane
				for range depth {
					sum += data[left] * data[right]
					left, right = left+a.Col, right+b.Row
				}
				data[dst.cell(i, j)+lane] = data[plus.cell(i, j)+lane] + sign*sum
			}
		}
	}
}
