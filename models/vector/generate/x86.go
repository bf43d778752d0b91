package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// target is an x86 instruction set.
type target struct {
	name string
	// parts is how many registers hold a cell.
	parts int
	// denseRows is the height of the dense kernel's tile, and denseCols its greatest width in cells.
	denseRows, denseCols int
}

var (
	avx512 = target{name: "AVX512", parts: 1, denseRows: 8, denseCols: 3}
	avx2   = target{name: "AVX2", parts: 2, denseRows: 4, denseCols: 1}
)

// writeX86 writes the files that avo's flags name.
func writeX86() {
	for _, t := range []target{avx512, avx2} {
		for _, op := range operations {
			t.apply(op, false)
		}
		for _, op := range sums {
			t.apply(op, true)
		}
		for cols := 1; cols <= t.denseCols; cols++ {
			t.dense(cols)
		}
		t.product()
		t.piecewise()
	}
	transpose()
	Generate()
}

// vector returns the nth vector register.
func (t target) vector(n int) reg.Physical {
	size := reg.S512
	if t == avx2 {
		size = reg.S256
	}
	return reg.Vector.Lookup(reg.Index(n), size)
}

// part returns the nth register's worth of memory from m on.
func (t target) part(m Mem, n int) Mem { return m.Offset(n * cellBytes / t.parts) }

func argument(name string) reg.Register { return Load(Param(name), GP64()) }

// spilled returns an argument's place on the stack, for those used too seldom to earn a register.
func spilled(name string) Mem {
	basic, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func finish() {
	VZEROUPPER()
	RET()
}

// repeat runs body as many times as count says, at least once.
func repeat(label string, count Op, body func()) {
	left := GP64()
	MOVQ(count, left)
	Label(label)
	body()
	DECQ(left)
	JNZ(LabelRef(label))
}

// inTiles takes size off left and runs body, for as long as that much is left.
func inTiles(label string, left Op, size int, body func()) {
	Label(label)
	CMPQ(left, U8(size))
	JL(LabelRef(label + "_done"))
	body()
	SUBQ(U8(size), left)
	JMP(LabelRef(label))
	Label(label + "_done")
}

// rowCursor addresses up to 8 rows, a stride apart, with few registers.
type rowCursor struct {
	bases          []reg.Register
	stride, triple reg.Register
}

func newRowCursor(first Op, stride reg.Register, rows int) rowCursor {
	c := rowCursor{bases: []reg.Register{GP64()}, stride: stride}
	MOVQ(first, c.bases[0])
	if rows > 3 {
		c.triple = GP64()
		LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, c.triple)
	}
	if rows > 4 {
		c.bases = append(c.bases, GP64())
		LEAQ(Mem{Base: c.bases[0], Index: stride, Scale: 4}, c.bases[1])
	}
	return c
}

func (c rowCursor) row(i int) Mem {
	base := c.bases[i/4]
	return [...]Mem{
		{Base: base}, {Base: base, Index: c.stride, Scale: 1}, {Base: base, Index: c.stride, Scale: 2}, {Base: base, Index: c.triple, Scale: 1},
	}[i%4]
}

func (c rowCursor) advance(by Op) {
	for _, base := range c.bases {
		ADDQ(by, base)
	}
}

var (
	constantTable = NewDataAddr(NewStaticSymbol("constants"), 0)
	constantCells = map[uint32]int{}
)

// constantCell returns a cell of memory that holds the given word in each lane.
func constantCell(word uint32) Mem {
	if len(constantCells) == 0 {
		GLOBL("constants", RODATA|NOPTR)
	}
	cell, known := constantCells[word]
	if !known {
		cell = len(constantCells)
		constantCells[word] = cell
		for offset := 0; offset < cellBytes; offset += 8 {
			DATA(cell*cellBytes+offset, U64(uint64(word)<<32|uint64(word)))
		}
	}
	return constantTable.Offset(cell * cellBytes)
}
