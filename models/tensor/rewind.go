package tensor

// Rewind forgets all that was made since the mark, in the backward pass too.
func (t *Tape[T]) Rewind(to Mark) {
	clear(t.steps[to.steps:])
	t.used, t.steps = to.used, t.steps[:to.steps]
}
