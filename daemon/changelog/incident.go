package changelog

import (
	"bytes"
	"encoding/binary"
)

// Incident is an owner's promise to close an incident. It stands apart from the series' snapshot,
// which may be damaged, or be outranked by that of a stale owner that never saw the incident.
type Incident struct {
	// Generation is the group's when the owner took over. It keeps owners from writing each other's keys.
	Generation int32
	ID         string
}

func (i Incident) key() []byte {
	return append(binary.BigEndian.AppendUint32([]byte{incidentKind}, uint32(i.Generation)), i.ID...)
}

func parseIncidentKey(key []byte) (Incident, bool) {
	if len(key) < 5 || key[0] != incidentKind {
		return Incident{}, false
	}
	return Incident{int32(binary.BigEndian.Uint32(key[1:])), string(key[5:])}, true
}

// Write records the incident, with the alert that will close it if nothing else does.
func (i Incident) Write(closing []byte, write Writer) {
	key := i.key()
	write(key, seal(key, append([]byte{version}, closing...)))
}

// Remove writes the incident's tombstone.
func (i Incident) Remove(write Writer) { write(i.key(), nil) }

func (c *Contents) addIncident(incident Incident, key, value []byte) error {
	if value == nil {
		delete(c.Incidents, incident)
		return nil
	}
	closing, err := unseal(key, value)
	c.Incidents[incident] = bytes.Clone(closing)
	return err
}

// Owed returns, by id, the closing alert of each incident that may have been announced and not closed.
// An owner records all open incidents as its own before its first checkpoint. So a record of an
// earlier generation has been taken over, or came too late for its incident to be announced.
func (c *Contents) Owed() map[string][]byte {
	owed := map[string][]byte{}
	for incident, closing := range c.Incidents {
		if closing != nil && (c.Checkpoint == nil || incident.Generation >= c.Checkpoint.Generation) {
			owed[incident.ID] = closing
		}
	}
	return owed
}
