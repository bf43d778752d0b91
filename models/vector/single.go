package vector

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// With a single lane a cell is one number, and the portable loops would spend their time stepping
// from cell to cell. These forms work along rows instead. Those that may decline report
// whether they took the work.

// applySingle gathers strided or repeated inputs into runs.
func applySingle[T Float](op Op, data []T, rows, cols int, dst, a, b, c View) bool {
	if dst.Col == 0 && cols > 1 {
		return accumulateSingle(op, data, rows, cols, dst, a, b, c)
	}
	if dst.Col != 1 {
		return false
	}
	const run = 128
	var spare [3][run]T
	for i := range rows {
		for j := 0; j < cols; j += run {
			n := min(run, cols-j)
			x, y, z := gather(spare[0][:n], data, a, i, j), gather(spare[1][:n], data, b, i, j), spare[2][:n]
			if op == MulAdd || op == SubMul || op == Clamp || op == IfGreater {
				z = gather(z, data, c, i, j)
			}
			applyRun(op, data[dst.cell(i, j):][:n], x, y, z)
		}
	}
	return true
}

// gather returns as many of a view's numbers as spare holds, from (i, j) along the row.
func gather[T Float](spare, data []T, v View, i, j int) []T {
	at := v.cell(i, j)
	switch {
	case v.Col == 1:
		return data[at:][:len(spare)]
	case v.Col == 0 && (j > 0 || i > 0 && v.Row == 0):
		return spare // It still holds the repeated number.
	}
	for k := range spare {
		spare[k] = data[at+k*v.Col]
	}
	return spare
}

// accumulateSingle sums each row in a register.
func accumulateSingle[T Float](op Op, data []T, rows, cols int, dst, a, b, c View) bool {
	if (op != Add || b != dst) && (op != MulAdd || c != dst) {
		return false
	}
	for i := range rows {
		sum, left, right := data[dst.cell(i, 0)], a.cell(i, 0), b.cell(i, 0)
		for j := range cols {
			term := data[left+j*a.Col]
			if op == MulAdd {
				term *= data[right+j*b.Col]
			}
			sum += term
		}
		data[dst.cell(i, 0)] = sum
	}
	return true
}

// AddSquaredGaps adds to the n × m sums the squared distance from each of a's n columns to each of
// b's m. All three are single numbers, stored by rows.
func AddSquaredGaps[T Float](sums, a, b []T, n, m int) {
	for i := range n {
		row := sums[i*m:][:m]
		for d := range len(a) / n {
			x := a[d*n+i]
			for j, y := range b[d*m:][:m] {
				row[j] += (x - y) * (x - y)
			}
		}
	}
}

// productSingle hands large float64 products to BLAS.
func productSingle[T Float](data []T, shape Shape, depth int, sign T, dst, plus, a, b View) bool {
	const worthwhile = 1024 // multiplications
	doubles, ok := any(data).([]float64)
	if !ok || shape.Rows*shape.Cols*depth < worthwhile {
		return false
	}
	left, turnLeft, leftFits := general(doubles, a, shape.Rows, depth)
	right, turnRight, rightFits := general(doubles, b, depth, shape.Cols)
	result, turnResult, resultFits := general(doubles, dst, shape.Rows, shape.Cols)
	if !leftFits || !rightFits || !resultFits || turnResult != blas.NoTrans {
		return false
	}
	if plus != dst {
		Apply(Copy, data, shape, dst, plus, plus, plus)
	}
	blas64.Gemm(turnLeft, turnRight, float64(sign), left, right, 1, result)
	return true
}

// general describes a view to BLAS, which needs its rows or its columns consecutive.
func general(data []float64, v View, rows, cols int) (m blas64.General, turn blas.Transpose, fits bool) {
	turn = blas.NoTrans
	if v.Col != 1 {
		v, rows, cols, turn = v.Transposed(), cols, rows, blas.Trans
	}
	return blas64.General{Rows: rows, Cols: cols, Stride: v.Row, Data: data[v.At:]}, turn, v.Col == 1 && v.Row >= cols
}
