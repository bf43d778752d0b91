package detect

import "time"

// Onset returns the start of the anomaly that is being followed, whether or not it has been announced yet.
func (d *Detector) Onset() (start time.Time, following bool) {
	if d.mature == nil || d.mature.Anomaly.Stage == quiet {
		return time.Time{}, false
	}
	return d.mature.Anomaly.Start.time(), true
}
