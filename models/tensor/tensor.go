package tensor

import "tidecast/models/vector"

// Tensor is a handle on a matrix on a Tape.
type Tensor struct {
	at int32
	// The compiler keeps a struct in registers only if it has at most four fields, hence the nesting.
	extent
	strides
	// gradient is how far behind its values the tensor's gradient lies, or 0 if it has none.
	gradient int32
}

type (
	extent  struct{ rows, cols int32 }
	strides struct{ row, col int32 }
)

// Rows is the number of rows.
func (x Tensor) Rows() int { return int(x.rows) }

// Cols is the number of columns.
func (x Tensor) Cols() int { return int(x.cols) }

// Block views so many rows and columns, from the given ones on.
func (x Tensor) Block(row, rows, col, cols int) Tensor {
	if row|rows|col|cols < 0 || row+rows > x.Rows() || col+cols > x.Cols() {
		panic("tensor: block out of range")
	}
	x.at += int32(row)*x.row + int32(col)*x.col
	x.rows, x.cols = int32(rows), int32(cols)
	return x
}

// Row views one row.
func (x Tensor) Row(i int) Tensor { return x.RowSpan(i, 1) }

// Col views one column.
func (x Tensor) Col(j int) Tensor { return x.ColSpan(j, 1) }

// RowSpan views count rows from first on.
func (x Tensor) RowSpan(first, count int) Tensor { return x.Block(first, count, 0, x.Cols()) }

// ColSpan views count columns from first on.
func (x Tensor) ColSpan(first, count int) Tensor { return x.Block(0, x.Rows(), first, count) }

// T views the transpose.
func (x Tensor) T() Tensor {
	x.rows, x.cols, x.row, x.col = x.cols, x.rows, x.col, x.row
	return x
}

// Reversed views the rows and the columns in reverse order.
func (x Tensor) Reversed() Tensor {
	x.at += (x.rows-1)*x.row + (x.cols-1)*x.col
	x.row, x.col = -x.row, -x.col
	return x
}

// Diagonal views the diagonal of a square tensor as a column.
func (x Tensor) Diagonal() Tensor {
	x.cols, x.row = 1, x.row+x.col
	return x
}

// Reshape views the same cells, read row by row, in another shape. They must be evenly spaced.
func (x Tensor) Reshape(rows, cols int) Tensor {
	if x.cols == 1 {
		x = x.T()
	}
	if rows*cols != x.Rows()*x.Cols() || x.rows > 1 && x.row != x.cols*x.col {
		panic("tensor: cannot reshape")
	}
	x.rows, x.cols, x.row = int32(rows), int32(cols), int32(cols)*x.col
	return x
}

// Sliding views a row as its windows of the given length: cell (i, j) is x[i+j].
func (x Tensor) Sliding(length int) Tensor {
	x.rows, x.cols, x.row = x.cols-int32(length)+1, int32(length), x.col
	return x
}

// Toeplitz views a row as a matrix of so many rows with constant diagonals: cell (i, j) is x[rows−1−i+j].
func (x Tensor) Toeplitz(rows int) Tensor {
	x = x.Sliding(x.Cols() - rows + 1)
	x.at += (x.rows - 1) * x.row
	x.row = -x.row
	return x
}

// Broadcast views a single row or column as if repeated up to the given shape.
func (x Tensor) Broadcast(rows, cols int) Tensor {
	view := x.spread(int32(rows), int32(cols))
	x.rows, x.cols, x.row, x.col = int32(rows), int32(cols), int32(view.Row), int32(view.Col)
	return x
}

// Detached views the same values, but lets no gradient through.
func (x Tensor) Detached() Tensor {
	x.gradient = 0
	return x
}

// Gradient views what Backward has gathered for a Variable, or for a result that depends on one.
func (x Tensor) Gradient() Tensor {
	if !x.learns() {
		panic("tensor: no gradient")
	}
	x.at += x.gradient
	return x.Detached()
}

func (x Tensor) learns() bool { return x.gradient != 0 }

func (x Tensor) view() vector.View {
	return vector.View{At: int(x.at), Row: int(x.row), Col: int(x.col)}
}

func (x Tensor) spread(rows, cols int32) vector.View {
	view := x.view()
	if x.rows != rows {
		view.Row = 0
	}
	if x.cols != cols {
		view.Col = 0
	}
	if x.rows != rows && x.rows != 1 || x.cols != cols && x.cols != 1 {
		panic("tensor: shapes do not match")
	}
	return view
}
