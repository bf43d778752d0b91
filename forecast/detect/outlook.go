package detect

// outlookPatience is how many forecasts in a row must look safe before a forecast alert closes.
// With the lower bar for closing, it keeps a probability that hovers from paging again and again.
const outlookPatience = 6

// outlook is the forecast alert for one threshold. Its Kind is None while it is closed.
type outlook struct {
	Kind                   Kind
	Safe                   uint8
	Start, At              instant
	Threshold, Probability float64
}

// Foresee takes the chance of a crossing, as forecast from the reading last observed, and appends
// to events the forecast alert that this opens or closes. Call it for each threshold that is set.
func (d *Detector) Foresee(r Reading, c Crossing, s *Settings, events []Event) []Event {
	if d.mature == nil {
		d.mature = new(mature)
	}
	o := &d.mature.Outlooks[c.Kind-WillExceed]
	o.Threshold, o.Probability, o.At = c.Threshold, c.Probability, instantOf(c.At)
	switch {
	case o.Kind == None && c.Probability > s.AlertProbability:
		o.Kind, o.Start, o.Safe = c.Kind, instantOf(r.Time), 0
		events = append(events, d.stamp(r.Series, Opened, o.event()))
	case o.Kind == None || c.Probability > s.AlertProbability/2:
		o.Safe = 0
	default:
		if o.Safe++; o.Safe >= outlookPatience {
			events = append(events, d.stamp(r.Series, Closed, o.event()))
			o.Kind = None
		}
	}
	return events
}

// dropUnwanted closes the forecast alerts whose threshold has been taken out of the settings.
func (d *Detector) dropUnwanted(series string, s *Settings, events []Event) []Event {
	for i, threshold := range [...]*float64{s.AlertAbove, s.AlertBelow} {
		if o := &d.mature.Outlooks[i]; o.Kind != None && threshold == nil {
			events = append(events, d.stamp(series, Closed, o.event()))
			o.Kind = None
		}
	}
	return events
}

func (o *outlook) event() Event {
	return Event{
		Kind: o.Kind, Start: o.Start.time(),
		Crossing: Crossing{Kind: o.Kind, Threshold: o.Threshold, Probability: o.Probability, At: o.At.time()},
	}
}
