package detect

import "time"

const (
	profileSlots = 48
	slotSeconds  = dayHours * hourSeconds / profileSlots
	// profileDays is about how many days a slot's value is averaged over, and trustedDays how many
	// must have passed for departures from it to have a record of their own.
	profileDays = 5
	trustedDays = 3
)

// profile is the series' usual value in each half hour of the local day. A one-step prediction
// follows the series wherever it goes; this does not, and so it notices a peak that fails to build.
type profile struct {
	Usual [profileSlots]float32
	Days  [profileSlots]uint8
	// The mean of the slot under way, which joins Usual when the slot ends.
	Mean  float32
	Count uint32
	Slot  uint8
}

// enter moves to the slot of t, and returns its usual value and the number of days behind that.
func (p *profile) enter(t time.Time) (usual float32, days uint8) {
	_, offset := t.Zone()
	slot := uint8(floorMod(t.Unix()+int64(offset), dayHours*hourSeconds) / slotSeconds) //nolint:gosec // Below profileSlots.
	if slot != p.Slot && p.Count > 0 {
		p.Days[p.Slot] = min(p.Days[p.Slot]+1, profileDays)
		p.Usual[p.Slot] += (p.Mean - p.Usual[p.Slot]) / float32(p.Days[p.Slot])
		p.Mean, p.Count = 0, 0
	}
	p.Slot = slot
	return p.Usual[slot], p.Days[slot]
}

func (p *profile) learn(x float32) {
	p.Count++
	p.Mean += (x - p.Mean) / float32(p.Count)
}
