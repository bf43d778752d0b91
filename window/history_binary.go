package window

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// historyHeader opens a stored History. The ring follows as float32, then the profile if there
// is one. Everything is little-endian.
type historyHeader struct {
	Anchor, Unit, Newest float64
	End, Readings        int64
	Coarse               uint8
	HasProfile           bool
}

// AppendBinary appends the history's stored form to dst.
func (h *History) AppendBinary(dst []byte) ([]byte, error) {
	parts := []any{
		historyHeader{h.anchor, h.unit, h.newest, int64(h.end), int64(h.readings), uint8(h.coarse), h.profile != nil},
		h.ring,
	}
	if h.profile != nil {
		parts = append(parts, h.profile.Bins[:], &h.profile.profileProgress)
	}
	for _, part := range parts {
		var err error
		if dst, err = binary.Append(dst, binary.LittleEndian, part); err != nil {
			return nil, fmt.Errorf("store history: %w", err)
		}
	}
	return dst, nil
}

// UnmarshalBinary replaces the history with the one that AppendBinary stored.
func (h *History) UnmarshalBinary(data []byte) error {
	var header historyHeader
	if err := decodeParts(&data, &header); err != nil {
		return err
	}
	if header.Readings < 0 || header.End < min(header.Readings, 1) || header.End > math.MaxInt64/4 {
		return errors.New("stored history has impossible counts")
	}
	restored := History{
		anchor: header.Anchor, unit: header.Unit, newest: header.Newest,
		end: int(header.End), readings: int(header.Readings), coarse: int(header.Coarse),
	}
	if length := min(restored.end, Capacity); length > 0 {
		restored.ring = make([]float32, length, 1<<bits.Len(uint(length-1)))
	}
	parts := []any{restored.ring}
	if header.HasProfile {
		restored.profile = new(profile)
		parts = append(parts, restored.profile.Bins[:], &restored.profile.profileProgress)
	}
	if err := decodeParts(&data, parts...); err != nil {
		return err
	}
	if len(data) > 0 || header.HasProfile && restored.profile.Open >= profileBins {
		return errors.New("stored history is malformed")
	}
	*h = restored
	return nil
}

func decodeParts(data *[]byte, parts ...any) error {
	for _, part := range parts {
		used, err := binary.Decode(*data, binary.LittleEndian, part)
		if err != nil {
			return fmt.Errorf("stored history is cut short: %w", err)
		}
		*data = (*data)[used:]
	}
	return nil
}
