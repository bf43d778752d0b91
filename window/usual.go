package window

const (
	longestUsual = 64
	usualCycles  = 48
)

// usualCycle is the mean shape of a short season. It shows a pattern that is too faint to see in a few echoes.
type usualCycle struct {
	season int
	// shape is empty if there is no such season. It has mean 0, and begins at the digest's end.
	shape []float32
}

// find averages the hour or the period, whichever foretells moves better. It averages moves rather
// than values, so that slower changes leave only a drift, which it takes out.
func (u *usualCycle) find(past []float32, d *digest) {
	var length int32
	var bestSkill float32
	for _, season := range [...]int{seasonHour, seasonPeriod} {
		lag, skill := d.lags[season], d.skill[season][1]+d.skill[season][2]
		if lag >= 2 && lag <= longestUsual && int(2*lag) < len(past) && (length == 0 || skill < bestSkill-0.1) {
			length, u.season, bestSkill = lag, season, skill
		}
	}
	u.shape = resize(u.shape, int(length))
	shape := u.shape
	var level, mean float32
	for phase := range shape {
		var sum, count float32
		for i := len(past) - len(shape) + phase; i > 0 && count < usualCycles; i -= len(shape) {
			if move := past[i] - past[i-1]; present(move) {
				sum += move
				count++
			}
		}
		level += sum / max(count, 1)
		shape[phase] = level
	}
	for phase := range shape {
		shape[phase] -= level * float32(phase+1) / float32(len(shape))
		mean += shape[phase] / float32(len(shape))
	}
	for phase := range shape {
		shape[phase] -= mean
	}
}

// cutUsual repeats the usual cycle, at the level of the support.
func (h *History) cutUsual(task *Task, d *digest) {
	shape := d.usual.shape
	if len(shape) == 0 {
		mask(task.echo(usualEcho))
		return
	}
	var sum, count float32
	for _, x := range task.Recent[Recent-Support:] {
		if present(x) {
			sum += task.scaled(x)
			count++
		}
	}
	level := task.Origin + sum/count/task.Gain
	task.rate(usualEcho, d.skill[d.usual.season])
	task.eachRun(usualEcho, func(run []float32, slot int) {
		phase := (h.end - 1 + slot - d.end + Recent*len(shape)) % len(shape)
		for i := range run {
			run[i] = level + shape[phase]
			if phase++; phase == len(shape) {
				phase = 0
			}
		}
	})
}
