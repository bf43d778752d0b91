package main

import "slices"

// Operations have V0 to V7 to themselves.
const (
	loaded        = 8 // an input that has just been read
	temporary     = 9
	firstConstant = 10
	firstSum      = 28
)

func (n *neon) apply(op operation, summing bool) {
	// A dry run finds the constants, which then stay in registers.
	dry := &arm{neon: &neon{registers: map[string]string{}}, pointers: op.pointers()}
	op.emit(dry)
	for i, word := range dry.constants {
		n.emit("MOVW $%#x, %s", word, n.r("word"))
		n.emit("VDUP %s, V%d.S4", n.r("word"), firstConstant+i)
	}
	for _, name := range op.pointers() {
		n.load(name, name+"Col", name+"Skip")
	}
	m := &arm{neon: n, pointers: op.pointers(), constants: dry.constants}
	n.repeat("row", "rows", func() {
		for sum := firstSum; summing && sum < firstSum+neonParts; sum++ {
			n.vector("EOR", sum, sum, sum)
		}
		n.repeat("cell", "cols", func() {
			for m.offset = 0; m.offset < cellBytes; m.offset += cellBytes / neonParts {
				n.emit("FMOVQ %d(%s), F%d", m.offset, n.r("a"), x)
				op.emit(m)
				if sum := firstSum + m.offset*neonParts/cellBytes; summing {
					n.vector("FADD", sum, sum, int(x))
				} else {
					n.emit("FMOVQ F%d, %d(%s)", x, m.offset, n.r("dst"))
				}
			}
			for _, name := range op.pointers() {
				n.advance(name, name+"Col")
			}
		})
		if summing {
			n.emit("VST1 %s, (%s)", cell(firstSum), n.r("dst"))
		}
		for _, name := range op.pointers() {
			n.advance(name, name+"Skip")
		}
	})
}

// arm is the machine for the part of each cell that lies at an offset.
type arm struct {
	*neon
	pointers  []string
	offset    int
	constants []bits
}

// place returns the register that holds an operand. It reads an input into spare.
func (m *arm) place(o operand, spare int) int {
	switch o := o.(type) {
	case bits:
		if !slices.Contains(m.constants, o) {
			m.constants = append(m.constants, o)
		}
		return firstConstant + slices.Index(m.constants, o)
	case input:
		m.emit("FMOVQ %d(%s), F%d", m.offset, m.r(m.pointers[o]), spare)
		return spare
	}
	return int(o.(register))
}

func (m *arm) do(op instruction, dst, a register, b operand) {
	if op == horner { // FMLA can only overwrite the addend.
		m.move(temporary, b)
		m.do(addProduct, temporary, dst, a)
		m.move(dst, register(temporary))
		return
	}
	m.vector([...]string{
		add: "FADD", subtract: "FSUB", multiply: "FMUL", divide: "FDIV", maximum: "FMAXNM", minimum: "FMINNM",
		and: "AND", or: "ORR", xor: "EOR", addInteger: "ADD", subtractInteger: "SUB",
		addProduct: "FMLA", subtractProduct: "FMLS",
	}[op], int(dst), int(a), m.place(b, loaded))
}

func (m *arm) move(dst register, src operand) {
	if from := m.place(src, int(dst)); from != int(dst) {
		m.vector("MOV", int(dst), from)
	}
}

func (m *arm) shift(dst, src register, by int) {
	if by < 0 {
		m.emit("WORD $%#x // VSSHR $%d, V%d.S4, V%d.S4", 0x4f000400|(64+by)<<16|int(src<<5|dst), -by, src, dst)
	} else {
		m.emit("VSHL $%d, V%d.S4, V%d.S4", by, src, dst)
	}
}

func (m *arm) toFloat(x register) { m.vector("SCVTF", int(x), int(x)) }

func (m *arm) sqrt(x register) { m.vector("FSQRT", int(x), int(x)) }

// inverseRoot needs two Newton steps, since Arm's estimate has only 8 bits.
func (m *arm) inverseRoot(dst, src, correction register) {
	m.vector("FRSQRTE", int(dst), int(src))
	for range 2 {
		m.do(multiply, correction, dst, src)
		m.vector("FRSQRTS", int(correction), int(correction), int(dst))
		m.do(multiply, dst, dst, correction)
	}
}

func (m *arm) ifGreater(x register, b, c operand) {
	m.vector("FCMGT", int(x), int(x), m.place(b, loaded))
	m.do(and, x, x, c)
}
