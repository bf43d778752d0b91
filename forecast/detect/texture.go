package detect

// texture describes a series' short-term noise, without the model's help.
type texture struct {
	// Move and Move2 are the mean distances to the values one and two readings back, and Wander
	// that to the average of the last 16.
	Move, Move2, Wander float32
	Recent              [2]float32
	Count               uint16
	// Smallest is the least change ever seen, among Changes of them.
	Smallest float32
	Changes  uint8
}

// grainChanges is how many changes show a series' resolution; one spike on a flat line makes two.
const grainChanges = 4

// grain is the series' resolution, such as 1 for counts, or 0 while that is unknown.
func (t *texture) grain() float32 {
	if t.Changes < grainChanges {
		return 0
	}
	return t.Smallest
}

func (t *texture) noteChange(size float32) {
	if t.Changes == 0 || size < t.Smallest {
		t.Smallest = size
	}
	t.Changes = min(t.Changes+1, grainChanges)
}

// learn takes a tamed value. It is not typical if it follows a gap or a switch between modes.
func (t *texture) learn(x, average float32, typical bool) {
	if typical {
		t.Count = min(t.Count+1, memory)
		weight := 2 / float32(t.Count+1)
		t.Move += (abs(x-t.Recent[0]) - t.Move) * weight
		t.Move2 += (abs(x-t.Recent[1]) - t.Move2) * weight
		t.Wander += (abs(x-average) - t.Wander) * weight
	}
	t.Recent = [2]float32{x, t.Recent[0]}
}

// character is the way in which a series' noise accumulates.
type character uint8

const (
	// steady noise dies away, so the size of its steps bounds where it can go.
	steady character = iota
	// rhythm is noise that resonates: its steps say little of its swings.
	rhythm
	// walk is noise that never dies away, and so has no level to keep to.
	walk
)

// character also returns the share of steady noise that one reading passes to the next: ρ in an
// AR(1) process, for which (Move2/Move)² = 1 + ρ. Bursts can mimic a walk or a rhythm, but they give
// the prediction errors a heavy tail, whose scale is passed in.
func (t *texture) character(errorScale float32) (c character, rho float32) {
	const walkWander = 2.72 // √(a²/(1−a²)) for a = 15/16
	if t.Move == 0 {
		return steady, 0
	}
	doubt := 4 / sqrt(float32(min(t.Count, memory/2)))
	ratio, wander := t.Move2/t.Move, t.Wander/t.Move/walkWander
	// Heavy-tailed steps raise both measures a little.
	switch rho = ratio*ratio - 1; {
	case errorScale < t.Move && abs(rho-1.1) < 0.2+1.5*doubt && max(wander, 1/wander) < 1.12+1.3*doubt:
		return walk, 0
	case rho <= 1.1+doubt:
		return steady, max(0, min(rho+doubt/2, 0.9))
	case errorScale < t.Move/2 && wander < 1.3:
		return rhythm, 0
	default:
		return steady, 0.5 // A smooth curve, whose steps are mostly its course and not noise.
	}
}
