package vector

import "math"

// Op is a function of up to three numbers a, b and c.
type Op uint8

// The operations of Apply.
const (
	Copy      Op = iota // a
	Add                 // a + b
	Sub                 // a − b
	Mul                 // a·b
	Div                 // a / b
	MulAdd              // a·b + c
	SubMul              // (a − b)·c
	Distance            // |a − b|
	Clamp               // a, but at least b and at most c
	IfGreater           // c if a > b, else 0; so 0 if a is NaN
	Sqrt                // √a
	Exp                 // eᵃ, for |a| ≤ 80 in float32
	Log                 // log a, for a normal and positive
	Softsign            // a / √(1 + a²)
	Asinh               // log(a + √(1 + a²))
	Tanh                // tanh a, to within 2e-7 in float32
	Wave                // cos 2π(a − b)

	Dot          // Σ a·b
	Misfit       // Σ |a − b|·c
	SumIfGreater // Σ c where a > b
	opCount
)

// Sums reports whether the operation adds up each row into a single cell.
func (op Op) Sums() bool { return op >= Dot }

// Apply sets each cell of dst to op of the same cells of a, b and c. Cells are visited one at a
// time, so a dst that repeats cells and is also an input accumulates. If op sums, dst repeats one column.
func Apply[T Float](op Op, data []T, shape Shape, dst, a, b, c View) {
	if shape.Rows == 0 || shape.Cols == 0 {
		return
	}
	if hasAssembly[T](op, shape) {
		var call assemblyCall
		call.prepare(op, shape, &dst, &a, &b, &c)
		call.run(address(data, 0))
		return
	}
	rows, cols := shape.Rows, shape.Cols
	if turns(op, shape, &dst) {
		rows, cols = cols, rows
		dst, a, b, c = dst.Transposed(), a.Transposed(), b.Transposed(), c.Transposed()
	}
	if op.Sums() {
		sumRows(op, data, shape, dst, a, b, c)
		return
	}
	if shape.Lanes == 1 && applySingle(op, data, rows, cols, dst, a, b, c) {
		return
	}
	run := shape.Lanes
	if dst.Col == run && a.Col == run && b.Col == run && c.Col == run {
		run, cols = run*cols, 1
	}
	for i := range rows {
		for j := range cols {
			applyRun(op, data[dst.cell(i, j):][:run], data[a.cell(i, j):], data[b.cell(i, j):], data[c.cell(i, j):])
		}
	}
}

// Prepare returns Apply with its arguments worked out, for the slice that data points to when it is called.
func Prepare[T Float](op Op, data *[]T, shape Shape, dst, a, b, c View) func() {
	if shape.Rows == 0 || shape.Cols == 0 || !hasAssembly[T](op, shape) {
		return func() { Apply(op, *data, shape, dst, a, b, c) }
	}
	call := new(assemblyCall)
	call.prepare(op, shape, &dst, &a, &b, &c)
	return func() { call.run(address(*data, 0)) }
}

// turns reports whether to walk down the columns: the inner loop should be long, and should not
// wait on its own last store.
func turns(op Op, shape Shape, dst *View) bool {
	return !op.Sums() && (shape.Cols == 1 || dst.Col == 0 && dst.Row != 0 && shape.Rows > 1)
}

func sumRows[T Float](op Op, data []T, shape Shape, dst, a, b, c View) {
	for i := range shape.Rows {
		for lane := range shape.Lanes {
			var sum T
			for j := range shape.Cols {
				switch x, y, z := data[a.cell(i, j)+lane], data[b.cell(i, j)+lane], data[c.cell(i, j)+lane]; {
				case op == Dot:
					sum += x * y
				case op == Misfit:
					sum += T(math.Abs(float64(x-y))) * z
				case x > y:
					sum += z
				}
			}
			data[dst.cell(i, 0)+lane] = sum
		}
	}
}

func (v View) cell(i, j int) int { return v.At + i*v.Row + j*v.Col }

func applyRun[T Float](op Op, dst, a, b, c []T) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
	switch op {
	case Copy:
		copy(dst, a)
	case Add:
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	case Sub:
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	case Mul:
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	case Div:
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	case MulAdd:
		for i := range dst {
			dst[i] = a[i]*b[i] + c[i]
		}
	case SubMul:
		for i := range dst {
			dst[i] = (a[i] - b[i]) * c[i]
		}
	case Distance:
		for i := range dst {
			dst[i] = T(math.Abs(float64(a[i] - b[i])))
		}
	case Clamp:
		for i := range dst {
			dst[i] = min(max(a[i], b[i]), c[i])
		}
	case IfGreater:
		for i, value := range c {
			if a[i] > b[i] {
				dst[i] = value
			} else {
				dst[i] = 0
			}
		}
	case Softsign:
		for i, x := range a {
			dst[i] = x / T(math.Sqrt(float64(1+x*x)))
		}
	case Wave:
		for i := range dst {
			dst[i] = T(math.Cos(2 * math.Pi * float64(a[i]-b[i])))
		}
	default:
		function := libraryFunctions[op]
		for i, x := range a {
			dst[i] = T(function(float64(x)))
		}
	}
}

var libraryFunctions = [opCount]func(float64) float64{Sqrt: math.Sqrt, Exp: math.Exp, Log: math.Log, Asinh: math.Asinh, Tanh: math.Tanh}
