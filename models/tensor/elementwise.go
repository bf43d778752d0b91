package tensor

import (
	"math"

	"tidecast/models/vector"
)

// write sets dst, which may repeat cells, to op of a, b and c.
func (t *Tape[T]) write(dst Tensor, op vector.Op, a, b, c Tensor) {
	rows, cols := max(dst.rows, a.rows, b.rows), max(dst.cols, a.cols, b.cols, c.cols)
	shape := vector.Shape{Rows: int(rows), Cols: int(cols), Lanes: t.lanes}
	to, x, y, z := dst.spread(rows, cols), a.spread(rows, cols), b.spread(rows, cols), c.spread(rows, cols)
	if t.draft == nil {
		vector.Apply(op, t.data, shape, to, x, y, z)
		return
	}
	t.Direct(vector.Prepare(op, &t.data, shape, to, x, y, z), dst, a, b, c)
}

func (t *Tape[T]) assign(dst, x Tensor) { t.write(dst, vector.Copy, x, x, x) }

// apply returns op of a, b and c. An operation of fewer inputs repeats one of them.
func (t *Tape[T]) apply(op vector.Op, a, b, c Tensor) Tensor {
	cols := int(max(a.cols, b.cols, c.cols))
	if op.Sums() {
		cols = 1
	}
	y := t.result(int(max(a.rows, b.rows, c.rows)), cols, a.gradient|b.gradient|c.gradient != 0)
	t.write(y, op, a, b, c)
	if y.learns() {
		t.record(func() { t.applyBackward(op, y, a, b, c) })
	}
	return y
}

func (t *Tape[T]) applyBackward(op vector.Op, y, a, b, c Tensor) {
	g := y.Gradient()
	switch op {
	case vector.Copy:
		t.accumulate(a, g)
	case vector.Add:
		t.accumulate(a, g)
		t.accumulate(b, g)
	case vector.Sub:
		t.accumulate(a, g)
		t.accumulateProduct(b, g, t.Const(-1))
	case vector.MulAdd:
		t.accumulate(c, g)
		fallthrough
	case vector.Mul, vector.Dot:
		t.accumulateProduct(a, g, b)
		t.accumulateProduct(b, g, a)
	case vector.Div:
		share := t.Div(g, b)
		t.accumulate(a, share)
		if b.learns() {
			t.accumulateProduct(b, t.Neg(share), y)
		}
	case vector.SubMul:
		t.accumulateProduct(a, g, c)
		t.accumulateProduct(b, g, t.Neg(c))
		t.accumulateProduct(c, g, t.Sub(a, b))
	case vector.Misfit:
		t.accumulateProduct(c, g, t.Distance(a, b))
		g = t.Mul(g, c)
		fallthrough
	case vector.Distance:
		signed := t.Sub(t.IfGreater(a, b, g), t.IfGreater(b, a, g))
		t.accumulate(a, signed)
		t.accumulateProduct(b, signed, t.Const(-1))
	case vector.Clamp:
		t.accumulate(a, t.IfGreater(c, a, t.IfGreater(a, b, g)))
	case vector.IfGreater:
		t.accumulate(c, t.IfGreater(a, b, g))
	case vector.Sqrt:
		t.accumulateProduct(a, t.Div(g, y), t.Const(0.5))
	case vector.Exp:
		t.accumulateProduct(a, g, y)
	case vector.Log:
		t.accumulate(a, t.Div(g, a))
	case vector.Softsign:
		square := t.MulAdd(a, a, t.one)
		t.accumulate(a, t.Div(g, t.Mul(square, t.Sqrt(square))))
	case vector.Asinh:
		t.accumulate(a, t.Div(g, t.Sqrt(t.MulAdd(a, a, t.one))))
	case vector.Tanh:
		t.accumulateProduct(a, g, t.TanhSlope(y))
	case vector.Wave:
		slope := t.Mul(g, t.Wave(a, t.Shift(b, -0.25)))
		t.accumulateProduct(a, slope, t.Const(2*math.Pi))
		t.accumulateProduct(b, slope, t.Const(-2*math.Pi))
	}
}

// accumulate adds g to x's gradient, summed over whatever x was broadcast along.
func (t *Tape[T]) accumulate(x, g Tensor) {
	if x.learns() {
		t.write(x.Gradient(), vector.Add, g, x.Gradient(), g)
	}
}

func (t *Tape[T]) accumulateProduct(x, g, factor Tensor) {
	if x.learns() {
		t.write(x.Gradient(), vector.MulAdd, g, factor, x.Gradient())
	}
}

// Compact returns x with its cells consecutive, copying it only if they are not.
func (t *Tape[T]) Compact(x Tensor) Tensor {
	if t.contiguous(x) {
		return x
	}
	return t.apply(vector.Copy, x, x, x)
}

// Add returns a + b.
func (t *Tape[T]) Add(a, b Tensor) Tensor { return t.apply(vector.Add, a, b, b) }

// Sub returns a − b.
func (t *Tape[T]) Sub(a, b Tensor) Tensor { return t.apply(vector.Sub, a, b, b) }

// Mul returns a·b.
func (t *Tape[T]) Mul(a, b Tensor) Tensor { return t.apply(vector.Mul, a, b, b) }

// Div returns a / b.
func (t *Tape[T]) Div(a, b Tensor) Tensor { return t.apply(vector.Div, a, b, b) }

// MulAdd returns a·b + c.
func (t *Tape[T]) MulAdd(a, b, c Tensor) Tensor { return t.apply(vector.MulAdd, a, b, c) }

// SubMul returns (a − b)·c.
func (t *Tape[T]) SubMul(a, b, c Tensor) Tensor { return t.apply(vector.SubMul, a, b, c) }

// Dot returns the sum of a·b along each row, as a column.
func (t *Tape[T]) Dot(a, b Tensor) Tensor { return t.apply(vector.Dot, a, b, b) }

// DotDown is Dot down each column, as a row.
func (t *Tape[T]) DotDown(a, b Tensor) Tensor { return t.Dot(a.T(), b.T()).T() }

// Misfit returns the sum of |a − b|·weight along each row, as a column.
func (t *Tape[T]) Misfit(a, b, weight Tensor) Tensor { return t.apply(vector.Misfit, a, b, weight) }

// Neg returns −x.
func (t *Tape[T]) Neg(x Tensor) Tensor { return t.Sub(t.zero, x) }

// Scale returns factor·x.
func (t *Tape[T]) Scale(x Tensor, factor T) Tensor { return t.Mul(x, t.Const(factor)) }

// Shift returns x + offset.
func (t *Tape[T]) Shift(x Tensor, offset T) Tensor { return t.Add(x, t.Const(offset)) }

// Affine returns factor·x + offset.
func (t *Tape[T]) Affine(x Tensor, factor, offset T) Tensor {
	return t.MulAdd(x, t.Const(factor), t.Const(offset))
}

// Distance returns |a − b|.
func (t *Tape[T]) Distance(a, b Tensor) Tensor { return t.apply(vector.Distance, a, b, b) }

// Abs returns |x|.
func (t *Tape[T]) Abs(x Tensor) Tensor { return t.Distance(x, t.zero) }

// Clamp returns x, but at least low and at most high.
func (t *Tape[T]) Clamp(x Tensor, low, high T) Tensor {
	return t.apply(vector.Clamp, x, t.Const(low), t.Const(high))
}

// AtLeast returns x, but at least low.
func (t *Tape[T]) AtLeast(x Tensor, low T) Tensor {
	return t.apply(vector.Clamp, x, t.Const(low), t.infinity)
}

// IfGreater returns value where a > b, and 0 elsewhere and where a is NaN.
func (t *Tape[T]) IfGreater(a, b, value Tensor) Tensor {
	return t.apply(vector.IfGreater, a.Detached(), b.Detached(), value)
}

// IfPresent returns value, but 0 where x is NaN.
func (t *Tape[T]) IfPresent(x, value Tensor) Tensor { return t.IfGreater(t.infinity, x, value) }

// Sqrt returns √x.
func (t *Tape[T]) Sqrt(x Tensor) Tensor { return t.apply(vector.Sqrt, x, x, x) }

// Exp returns eˣ.
func (t *Tape[T]) Exp(x Tensor) Tensor { return t.apply(vector.Exp, x, x, x) }

// Log returns log x, for x > 0.
func (t *Tape[T]) Log(x Tensor) Tensor { return t.apply(vector.Log, x, x, x) }

// Softsign returns x / √(1 + x²), a cheap sigmoid from −1 to 1.
func (t *Tape[T]) Softsign(x Tensor) Tensor { return t.apply(vector.Softsign, x, x, x) }

// Asinh returns log(x + √(1 + x²)): linear near 0, and logarithmic far from it.
func (t *Tape[T]) Asinh(x Tensor) Tensor { return t.apply(vector.Asinh, x, x, x) }

// Map returns f(x) for a function that has no vector kernel. The derivative is given x and f(x).
func (t *Tape[T]) Map(x Tensor, f func(x float64) float64, derivative func(x, y float64) float64) Tensor {
	input := t.Compact(x)
	y := t.result(x.Rows(), x.Cols(), x.learns())
	outputs := t.Values(y)
	for i, value := range t.Values(input) {
		outputs[i] = T(f(float64(value)))
	}
	if y.learns() {
		t.record(func() {
			inputs, outputs, gradient := t.Values(input), t.Values(y), t.Values(input.Gradient())
			for i, g := range t.Values(y.Gradient()) {
				gradient[i] += g * T(derivative(float64(inputs[i]), float64(outputs[i])))
			}
		})
	}
	return y
}
