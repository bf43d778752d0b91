package tensor

import (
	"math"
	"slices"
	"sort"
)

// Script is the arithmetic of a computation, with all shapes and places worked out beforehand. It
// gives the same bits as the computation itself, and reuses each tensor's memory after its last
// use, which keeps the work in the CPU's cache.
type Script []func()

// Play runs the script. Its tape loses what else it held, and must not have been given other weights.
func (s Script) Play() {
	for _, step := range s {
		step()
	}
}

// Script returns what compute would do, without learning. It calls compute twice, and does no
// arithmetic, so compute may reach Values only through Direct.
func (t *Tape[T]) Script(weights []T, compute func()) Script {
	t.draft = &draft{constants: map[uint64]Tensor{}}
	defer func() { t.draft = nil }()
	t.Reset(weights, nil)
	compute()

	if t.used = t.draft.pack(); t.used >= len(t.data) {
		t.grow()
	}
	t.Reset(weights, nil)
	compute()
	return t.draft.script
}

// Direct runs do, or makes it a step of the script being written. It may reach the Values of the
// operands and of no other tensor.
func (t *Tape[T]) Direct(do func(), operands ...Tensor) {
	if t.draft == nil {
		do()
	} else {
		t.draft.add(do, operands)
	}
}

// sharedConst gives a script one cell for all its uses of a number.
func (t *Tape[T]) sharedConst(value T) Tensor {
	key := math.Float64bits(float64(value))
	x, known := t.draft.constants[key]
	if !known {
		x = t.Column(value)
		t.draft.constants[key] = x
	}
	return x
}

// draft is a script being written. The first pass gives each tensor a block of its own and learns
// how long it is needed. The second hands out the same blocks, packed.
type draft struct {
	blocks []block
	packed bool
	// made counts the blocks that this pass has handed out, and end is where they end in the first.
	made, end int
	script    Script
	constants map[uint64]Tensor
}

// block is a tensor's memory. It is last used when so many blocks have been made.
type block struct{ at, size, lastUse int }

func (d *draft) place(size int) int {
	if d.made++; !d.packed {
		d.blocks = append(d.blocks, block{d.end, size, d.made})
		d.end += size
	}
	return d.blocks[d.made-1].at
}

func (d *draft) add(step func(), operands []Tensor) {
	if d.packed {
		d.script = append(d.script, step)
		return
	}
	for _, x := range operands {
		holder := sort.Search(len(d.blocks), func(i int) bool { return d.blocks[i].at > int(x.at) }) - 1
		d.blocks[holder].lastUse = d.made
	}
}

// pack moves each block to the lowest place that is free when it is made, and returns the room needed.
func (d *draft) pack() (room int) {
	var live []block // by place
	for made := range d.blocks {
		b, i := &d.blocks[made], 0
		live = slices.DeleteFunc(live, func(other block) bool { return other.lastUse <= made })
		for b.at = 0; i < len(live) && b.at+b.size > live[i].at; i++ {
			b.at = live[i].at + live[i].size
		}
		live, room = slices.Insert(live, i, *b), max(room, b.at+b.size)
	}
	d.packed, d.made = true, 0
	clear(d.constants)
	return room
}
