package main

import "math"

// An operand is a register, a constant or an input.
type operand any

type (
	// register numbers a vector register, from 0 to 7.
	register int
	// bits is a constant with this word in each lane.
	bits uint32
	// input is a place in memory: b or c of an operation.
	input int
)

const (
	inputB input = 2 + iota
	inputC
)

func number(x float32) bits { return bits(math.Float32bits(x)) }

const signBit bits = 1 << 31

// instruction sets dst from a register a and an operand b.
type instruction int

const (
	add instruction = iota
	subtract
	multiply
	divide
	maximum // b if a is NaN
	minimum // b if a is NaN
	and
	or
	xor
	addInteger
	subtractInteger
	addProduct      // dst + a·b
	subtractProduct // dst − a·b
	horner          // dst·a + b
)

// machine emits one CPU's instructions. Destinations come first.
type machine interface {
	do(op instruction, dst, a register, b operand)
	move(dst register, src operand)
	// shift moves bits left, or right with their sign if by is negative.
	shift(dst, src register, by int)
	toFloat(x register)
	sqrt(x register)
	inverseRoot(dst, src, scratch register)
	// ifGreater sets x to c where x > b, and to 0 elsewhere.
	ifGreater(x register, b, c operand)
}

// x holds an operation's input a, and then its result. The other registers are free.
const x register = 0

type operation struct {
	name   string
	inputs int
	emit   func(machine)
}

// pointers names the arguments that the operation steps through.
func (op operation) pointers() []string { return []string{"dst", "a", "b", "c"}[:op.inputs+1] }

var operations = []operation{
	{"copy", 1, func(machine) {}},
	{"add", 2, func(m machine) { m.do(add, x, x, inputB) }},
	{"sub", 2, func(m machine) { m.do(subtract, x, x, inputB) }},
	{"mul", 2, func(m machine) { m.do(multiply, x, x, inputB) }},
	{"div", 2, func(m machine) { m.do(divide, x, x, inputB) }},
	{"mulAdd", 3, func(m machine) {
		m.move(1, inputB)
		m.do(horner, x, 1, inputC)
	}},
	{"subMul", 3, func(m machine) {
		m.do(subtract, x, x, inputB)
		m.do(multiply, x, x, inputC)
	}},
	{"distance", 2, distance},
	{"clamp", 3, func(m machine) {
		m.do(maximum, x, x, inputB)
		m.do(minimum, x, x, inputC)
	}},
	{"ifGreater", 3, func(m machine) { m.ifGreater(x, inputB, inputC) }},
	{"sqrt", 1, func(m machine) { m.sqrt(x) }},
	{"exp", 1, exp},
	{"log", 1, logarithm},
	{"softsign", 1, func(m machine) {
		_, inverse := hypotenuse(m)
		m.do(multiply, x, x, inverse)
	}},
	{"asinh", 1, asinh},
	{"tanh", 1, tanh},
	{"wave", 2, wave},
}

// sums are the operations whose results are added up along each row.
var sums = []operation{
	{"dot", 2, func(m machine) { m.do(multiply, x, x, inputB) }},
	{"misfit", 3, func(m machine) {
		distance(m)
		m.do(multiply, x, x, inputC)
	}},
	{"sumIfGreater", 3, func(m machine) { m.ifGreater(x, inputB, inputC) }},
}

func distance(m machine) {
	m.do(subtract, x, x, inputB)
	m.do(and, x, x, ^signBit)
}

// rounder, when added to a number, leaves the nearest integer in the low bits.
var rounder = number(3 << 22)

// polynomial sets dst to the polynomial in v with these coefficients, highest power first.
func polynomial(m machine, dst, v register, coefficients ...float32) {
	m.move(dst, number(coefficients[0]))
	for _, coefficient := range coefficients[1:] {
		m.do(horner, dst, v, number(coefficient))
	}
}

// exp uses eˣ = 2ⁿ·eʳ, with n = round(x / log 2) and a Taylor series for the rest r.
func exp(m machine) {
	const ln2High = 0.693359375
	const rounded, n, power register = 1, 2, 3
	m.do(maximum, x, x, number(-80))
	m.do(minimum, x, x, number(80))
	m.move(rounded, rounder)
	m.do(addProduct, rounded, x, number(math.Log2E))
	m.do(subtract, n, rounded, rounder)
	m.do(subtractProduct, x, n, number(ln2High))
	m.do(subtractProduct, x, n, number(math.Ln2-ln2High))
	polynomial(m, power, x, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 0.5, 1, 1)
	m.shift(rounded, rounded, 23)
	m.do(addInteger, x, power, rounded)
}

// logarithm uses x = 2ⁿ·f with f in [√½, √2), and log f = 2·atanh((f − 1)/(f + 1)).
func logarithm(m machine) {
	const n, scratch, series register = 1, 2, 3
	m.do(subtractInteger, n, x, number(math.Sqrt2/2))
	m.shift(n, n, -23)
	m.shift(scratch, n, 23)
	m.do(subtractInteger, x, x, scratch)
	m.do(add, scratch, x, number(1))
	m.do(subtract, x, x, number(1))
	m.do(divide, x, x, scratch)
	m.do(multiply, scratch, x, x)
	polynomial(m, series, scratch, 2.0/7, 2.0/5, 2.0/3, 2)
	m.do(multiply, x, x, series)
	m.toFloat(n)
	m.do(addProduct, x, n, number(math.Ln2))
}

// hypotenuse returns 1 + x² and its inverse square root.
func hypotenuse(m machine) (square, inverse register) {
	square, inverse = 4, 5
	m.move(square, x)
	m.do(horner, square, x, number(1))
	m.inverseRoot(inverse, square, 6)
	return square, inverse
}

// asinh works on |x|, where the sum under the logarithm does not cancel.
func asinh(m machine) {
	const sign register = 7
	m.do(and, sign, x, signBit)
	m.do(xor, x, x, sign)
	square, inverse := hypotenuse(m)
	m.do(addProduct, x, inverse, square)
	logarithm(m)
	m.do(xor, x, x, sign)
}

// tanh uses tanh x = (e²ˣ − 1)/(e²ˣ + 1).
func tanh(m machine) {
	const below register = 1
	m.do(add, x, x, x)
	exp(m)
	m.do(add, below, x, number(1))
	m.do(subtract, x, x, number(1))
	m.do(divide, x, x, below)
}

// wave uses cos 2πx = sin 2π(¼ − |x − round x|), and a Taylor series for that sine.
func wave(m machine) {
	const scratch, series register = 1, 2
	m.do(subtract, x, x, inputB)
	m.do(add, scratch, x, rounder)
	m.do(subtract, scratch, scratch, rounder)
	m.do(subtract, x, x, scratch)
	m.do(or, x, x, signBit)
	m.do(add, x, x, number(0.25))
	m.do(multiply, x, x, number(2*math.Pi))
	m.do(multiply, scratch, x, x)
	polynomial(m, series, scratch, -1.0/39916800, 1.0/362880, -1.0/5040, 1.0/120, -1.0/6, 1)
	m.do(multiply, x, x, series)
}
