package backtest

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"tidecast/forecast"
	"tidecast/forecast/detect"
)

const sensitivities = detect.MaxSensitivity - detect.MinSensitivity + 1

// Label is a known incident. Without a series it applies to all.
type Label struct {
	Series     string
	Start, End time.Time
}

// Alerts counts the alerts of each sensitivity, and matches them with labels if there are any. The
// stream's settings must have gone through [Prepare].
type Alerts struct {
	sensitivity int
	// bucket is how far a message's time may precede the readings that it stands for.
	bucket   time.Duration
	labelled bool
	labels   map[string][]Label
	series   map[string]*alertSeries
	order    []*alertSeries
}

type alertSeries struct {
	Timeline
	first, last        time.Time
	raised, unlabelled [sensitivities]int
}

// Incident is a label with the delay, in seconds, of the first alert within it at each sensitivity.
type Incident struct {
	Label
	Delays [sensitivities]Number
}

// NewAlerts starts counting. Labels are nil if the user gave none.
func NewAlerts(stream *forecast.Stream, labels []Label) *Alerts {
	settings := stream.Settings()
	a := &Alerts{
		sensitivity: settings.Sensitivity, labelled: labels != nil,
		labels: map[string][]Label{}, series: map[string]*alertSeries{},
	}
	if settings.Aggregate != "" {
		a.bucket = max(settings.Step-1, 0)
	}
	for _, label := range labels {
		a.labels[label.Series] = append(a.labels[label.Series], label)
	}
	return a
}

// Add takes a series' next message.
func (a *Alerts) Add(m *forecast.Message) {
	s := a.series[m.Series]
	if s == nil {
		s = a.begin(m)
	}
	if m.Anomaly != nil {
		for i := range sensitivities {
			if m.Anomaly.AlertsAt(detect.MinSensitivity + i) {
				a.match(s, m, i)
			}
		}
	}
	s.last = m.Time
	s.sketch(forecast.Point{Time: m.Time, Value: m.Value})
}

func (a *Alerts) begin(m *forecast.Message) *alertSeries {
	s := &alertSeries{Timeline: Timeline{Series: m.Series}, first: m.Time}
	labels := a.labels[m.Series]
	if m.Series != "" {
		labels = slices.Concat(labels, a.labels[""])
	}
	for _, label := range labels {
		incident := Incident{Label: Label{m.Series, label.Start, label.End}}
		for i := range incident.Delays {
			incident.Delays[i] = Number(math.NaN())
		}
		s.Incidents = append(s.Incidents, incident)
	}
	a.series[m.Series], a.order = s, append(a.order, s)
	return s
}

// match credits an alert to each incident that it falls in, or that lies between it and the reading before.
func (a *Alerts) match(s *alertSeries, m *forecast.Message, sensitivity int) {
	within := false
	for i := range s.Incidents {
		incident := &s.Incidents[i]
		if incident.Start.After(m.Time.Add(a.bucket)) || incident.End.Before(m.Time) && !incident.End.After(s.last.Add(a.bucket)) {
			continue
		}
		if within = true; !incident.Delays[sensitivity].Known() {
			incident.Delays[sensitivity] = Number(max(m.Time.Sub(incident.Start).Seconds(), 0))
		}
	}
	if s.raised[sensitivity]++; !within {
		s.unlabelled[sensitivity]++
	}
	if sensitivity == a.sensitivity-detect.MinSensitivity {
		s.Alerts = append(s.Alerts, Mark{forecast.Point{Time: m.Time, Value: m.Value}, a.labelled && !within})
	}
}

// AlertResult is what each sensitivity would have raised. docs/alerts.md defines its measures.
type AlertResult struct {
	// Sensitivity is the one that the settings chose, which Incidents and Timelines go by.
	Sensitivity   int           `json:"sensitivity"`
	Sensitivities []Sensitivity `json:"sensitivities"`
	Incidents     []Outcome     `json:"incidents,omitempty"`
	// Unmatched counts the labels of series or times that the readings do not cover.
	Unmatched int         `json:"unmatched_labels,omitempty"`
	Timelines []*Timeline `json:"-"`
}

// Sensitivity sums over all series. Rates are for one series and one day.
type Sensitivity struct {
	Sensitivity int    `json:"sensitivity"`
	Alerts      int    `json:"alerts"`
	AlertsADay  Number `json:"alerts_a_day"`
	// Matches is nil without labels.
	*Matches
}

// Matches compare alerts with labels.
type Matches struct {
	Caught int `json:"caught"`
	Missed int `json:"missed"`
	// MedianDelay is in seconds, over the incidents caught.
	MedianDelay Number `json:"median_delay"`
	False       int    `json:"false"`
	FalseADay   Number `json:"false_a_day"`
}

// Outcome says whether a labelled incident was caught, and after how many seconds.
type Outcome struct {
	Series string    `json:"series"`
	Start  time.Time `json:"start"`
	End    time.Time `json:"end"`
	Caught bool      `json:"caught"`
	Delay  Number    `json:"delay"`
}

// Result sums up. Call it once, at the end.
func (a *Alerts) Result() *AlertResult {
	r := &AlertResult{Sensitivity: a.sensitivity}
	for name, labels := range a.labels {
		if name != "" && a.series[name] == nil {
			r.Unmatched += len(labels)
		}
	}
	for _, s := range a.order {
		outside := func(l Label) bool { return l.End.Before(s.first) || l.Start.After(s.last.Add(a.bucket)) }
		r.Unmatched += len(a.labels[s.Series]) - len(slices.DeleteFunc(slices.Clone(a.labels[s.Series]), outside))
		s.Incidents = slices.DeleteFunc(s.Incidents, func(i Incident) bool { return outside(i.Label) })
		for _, i := range s.Incidents {
			delay := i.Delays[a.sensitivity-detect.MinSensitivity]
			r.Incidents = append(r.Incidents, Outcome{s.Series, i.Start.UTC(), i.End.UTC(), delay.Known(), delay})
		}
		if len(s.Incidents)+len(s.Alerts) > 0 && len(r.Timelines) < MaxExamples {
			s.Sensitivity = a.sensitivity
			r.Timelines = append(r.Timelines, &s.Timeline)
		}
	}
	for i := range sensitivities {
		r.Sensitivities = append(r.Sensitivities, a.sum(i))
	}
	return r
}

func (a *Alerts) sum(sensitivity int) Sensitivity {
	var (
		days   float64
		delays []float64
		raised int
		m      Matches
	)
	for _, s := range a.order {
		days += float64(s.last.UnixMilli()-s.first.UnixMilli()) / float64((24 * time.Hour).Milliseconds())
		raised, m.False = raised+s.raised[sensitivity], m.False+s.unlabelled[sensitivity]
		for _, incident := range s.Incidents {
			if delay := incident.Delays[sensitivity]; delay.Known() {
				delays = append(delays, float64(delay))
			} else {
				m.Missed++
			}
		}
	}
	m.Caught, m.FalseADay, m.MedianDelay = len(delays), Number(float64(m.False)/days), Number(math.NaN())
	if slices.Sort(delays); len(delays) > 0 {
		m.MedianDelay = Number(stat.Quantile(0.5, stat.Empirical, delays, nil))
	}
	sum := Sensitivity{Sensitivity: detect.MinSensitivity + sensitivity, Alerts: raised, AlertsADay: Number(float64(raised) / days)}
	if a.labelled {
		sum.Matches = &m
	}
	return sum
}
