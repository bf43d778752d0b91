package detect

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"
)

// stateVersion must rise whenever a stored struct, or the list of channels, changes.
const stateVersion = 1

// AppendBinary appends the detector's state: a version byte, the clock and, once the series has
// been scored, the mature part; each field by field in little-endian order.
func (d *Detector) AppendBinary(b []byte) ([]byte, error) {
	b, err := binary.Append(append(b, stateVersion), binary.LittleEndian, &d.clock)
	if err != nil || d.mature == nil {
		return b, err
	}
	return binary.Append(b, binary.LittleEndian, d.mature)
}

// UnmarshalBinary restores exactly the bytes that AppendBinary added. On error d is unchanged.
func (d *Detector) UnmarshalBinary(b []byte) error {
	if len(b) == 0 || b[0] != stateVersion {
		return fmt.Errorf("detector state is not of version %d", stateVersion)
	}
	var restored Detector
	n, err := binary.Decode(b[1:], binary.LittleEndian, &restored.clock)
	if err != nil {
		return fmt.Errorf("detector state: %w", err)
	}
	if rest := b[1+n:]; len(rest) > 0 {
		restored.mature = new(mature)
		if n, err = binary.Decode(rest, binary.LittleEndian, restored.mature); err != nil {
			return fmt.Errorf("detector state: %w", err)
		}
		if n != len(rest) || !restored.mature.valid() {
			return errors.New("detector state is damaged")
		}
	}
	*d = restored
	return nil
}

// valid checks the fields that serve as indexes.
func (m *mature) valid() bool {
	return m.Anomaly.Kind < kinds && m.Outlooks[0].Kind < kinds && m.Outlooks[1].Kind < kinds &&
		m.Scorer.Modes.Count <= maxSpans && m.Scorer.Profile.Slot < profileSlots && m.Anomaly.Channel >= jump
}

// instant is a time.Time that can be stored, whatever its century.
type instant struct {
	Seconds int64
	Nanos   int32
}

func instantOf(t time.Time) instant {
	return instant{t.Unix(), int32(t.Nanosecond())} //nolint:gosec // Below 1e9.
}

func (i instant) time() time.Time { return time.Unix(i.Seconds, int64(i.Nanos)).UTC() }

// since is the number of seconds from earlier to i.
func (i instant) since(earlier instant) float64 {
	return float64(i.Seconds-earlier.Seconds) + float64(i.Nanos-earlier.Nanos)*1e-9
}
