package vector

// Transpose writes src, rows × cols single numbers whose rows are srcRow apart, to dst as cols × rows.
func Transpose[T Float](dst, src []T, rows, cols, srcRow int) {
	const block = 8
	fastRows, fastCols := 0, 0
	if active.transpose != nil && suits[T](Lanes) && cols >= block {
		fastRows, fastCols = rows-rows%block, cols-cols%block
		for i := 0; i < fastRows; i += block {
			active.transpose(address(dst, i), address(src, i*srcRow), rows*float32Size, srcRow*float32Size, cols/block)
		}
	}
	for i := range rows {
		from := 0
		if i < fastRows {
			from = fastCols
		}
		for j := from; j < cols; j++ {
			dst[j*rows+i] = src[i*srcRow+j]
		}
	}
}
