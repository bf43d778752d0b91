package forecast

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"tidecast/forecast/detect"
	"tidecast/models"
	"tidecast/models/naming"
	"tidecast/window"
)

// Encoder appends a message's bytes to dst. It is called on several goroutines at once.
type Encoder func(dst []byte, m *Message) []byte

// Stream is a set of valid settings with their model. It never changes, and any number of engines,
// one for each partition, may share it.
type Stream struct {
	settings         Settings
	rules            *window.Rules
	model            *models.Model
	prototypes       *naming.Prototypes
	encode           Encoder
	include, exclude *regexp.Regexp
	request          models.Request
	labels           []string
	modeSteps        []int
	floor, ceiling   float64
	// thresholds are those in messages, and alarms those that raise alerts.
	thresholds, alarms []detect.Crossing
	workers            sync.Pool
}

// NewStream checks the settings and loads their model. If encode is not nil, it fills each
// message's Encoded field as part of the work that is spread over all cores.
func NewStream(settings Settings, encode Encoder) (*Stream, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	model, err := models.Load(settings.Model)
	if err != nil {
		return nil, err
	}
	return NewStreamWithModel(settings, model, encode)
}

// NewStreamWithModel is like [NewStream] for a model that is already in memory.
func NewStreamWithModel(settings Settings, model *models.Model, encode Encoder) (*Stream, error) {
	err := settings.Validate()
	if err != nil {
		return nil, err
	}
	s := &Stream{
		settings: settings, model: model, encode: encode, modeSteps: settings.modeSteps(),
		thresholds: crossings(settings.Above, settings.Below), alarms: crossings(settings.AlertAbove, settings.AlertBelow),
	}
	s.request = s.newRequest()
	for _, level := range s.request.Levels {
		s.labels = append(s.labels, strconv.FormatFloat(level, 'f', -1, 64))
	}
	if s.rules, err = settings.Compile(); err != nil {
		return nil, err
	}
	s.floor, s.ceiling = s.rules.Bounds()
	if s.include, err = window.AnyOf(settings.Include); err != nil {
		return nil, fmt.Errorf("include: %w", err)
	}
	if s.exclude, err = window.AnyOf(settings.Exclude); err != nil {
		return nil, fmt.Errorf("exclude: %w", err)
	}
	if settings.Prototypes != "" {
		if s.prototypes, err = naming.Load(settings.Prototypes); err != nil {
			return nil, err
		}
	}
	s.workers.New = func() any { return newWorker(s) }
	return s, nil
}

// newRequest asks the model for the first step's distribution, and for others' only where needed.
func (s *Stream) newRequest() models.Request {
	request := models.Request{
		Levels: sortedSet(s.settings.Quantiles),
		Joint:  s.settings.Total || len(s.thresholds)+len(s.alarms) > 0,
	}
	for step := range s.settings.Horizon {
		if step == 0 || request.Joint || slices.Contains(s.modeSteps, step+1) {
			request.CurveSteps = append(request.CurveSteps, step)
		}
	}
	return request
}

func crossings(above, below *float64) (list []detect.Crossing) {
	if above != nil {
		list = append(list, detect.Crossing{Kind: detect.WillExceed, Threshold: *above})
	}
	if below != nil {
		list = append(list, detect.Crossing{Kind: detect.WillFallBelow, Threshold: *below})
	}
	return list
}

// forecastDue reports whether a series with so many points is forecast from its newest.
func (s *Stream) forecastDue(points int, mode Mode) bool {
	needed := mode == Publish || mode == Recover && len(s.alarms) > 0
	return needed && s.settings.Every > 0 && points >= pointsToForecast && points%s.settings.Every == 0
}

// Settings returns the settings that the stream was made from.
func (s *Stream) Settings() Settings { return s.settings }

// Rules returns the stream's rules about time, among them its zone.
func (s *Stream) Rules() *window.Rules { return s.rules }

// Model returns the stream's model.
func (s *Stream) Model() *models.Model { return s.model }

// Selects reports whether the include and exclude patterns let a series in.
func (s *Stream) Selects(name string) bool {
	return (s.include == nil || s.include.MatchString(name)) && (s.exclude == nil || !s.exclude.MatchString(name))
}

// BatchSize is the most readings worth giving to [Engine.Process] at once. More would only take
// more memory, since an [Output] holds the whole forecast of each.
func (s *Stream) BatchSize() int {
	const quantilesPerBatch = 1 << 19
	return min(max(quantilesPerBatch/(s.settings.Horizon*len(s.labels)), 2*models.Batch), 2048)
}

func (s *Stream) clamp(value float64) float64 { return min(max(value, s.floor), s.ceiling) }
