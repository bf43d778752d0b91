package detect

import "time"

const (
	daySlots     = 48
	profileSlots = 2 * daySlots
	slotSeconds  = dayHours * hourSeconds / daySlots
	// profileDays is about how many days a slot's value is averaged over.
	profileDays = 5
)

// profile is the series' usual value in each half hour of a working day, and of a weekend day.
// A one-step prediction follows the series wherever it goes; this does not, and so it notices a
// peak that fails to build.
type profile struct {
	Usual [profileSlots]float32
	Days  [profileSlots]uint8
	// The mean of the slot under way, which joins Usual when the slot ends.
	Slot  uint8
	Count uint32
	Mean  float32
}

// enter moves to the slot of t, and returns its usual value if it has one.
func (p *profile) enter(t time.Time) (usual float32, known bool) {
	_, offset := t.Zone()
	const firstMonday = 4 * dayHours * hourSeconds
	slot := floorMod(t.Unix()+int64(offset)-firstMonday, weekHours*hourSeconds) / slotSeconds
	if slot < 5*daySlots || !splitWeek {
		slot %= daySlots
	} else {
		slot = slot%daySlots + daySlots
	}
	if slot != int64(p.Slot) {
		if p.Count > 0 {
			p.Days[p.Slot] = min(p.Days[p.Slot]+1, profileDays)
			p.Usual[p.Slot] += (p.Mean - p.Usual[p.Slot]) / float32(p.Days[p.Slot])
		}
		p.Slot, p.Count = uint8(slot), 0 //nolint:gosec // Below profileSlots.
	}
	return p.Usual[slot], p.Days[slot] > 0
}

var splitWeek = true

func (p *profile) learn(x float32) {
	if p.Count++; p.Count == 1 {
		p.Mean = x
	}
	p.Mean += (x - p.Mean) / float32(p.Count)
}
