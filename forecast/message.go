package forecast

import (
	"cmp"
	"strconv"
	"time"

	"tidecast/forecast/detect"
	"tidecast/models"
)

// Origin says where in its source a reading came from. Origins must rise from reading to reading.
type Origin struct {
	// Offset is that of a Kafka record, or a reading's number in a file.
	Offset int64
	// Index tells the readings of one record apart.
	Index int
}

// Compare orders origins as [cmp.Compare] does numbers.
func (o Origin) Compare(other Origin) int {
	return cmp.Or(cmp.Compare(o.Offset, other.Offset), cmp.Compare(o.Index, other.Index))
}

// ID identifies a message.
type ID struct {
	// Source is the engine's: topic/partition, or a file's name.
	Source string
	// Origin is that of the reading that released the message.
	Origin
	// Part tells apart the messages of a reading that also settled earlier ones.
	Part int
}

// partsPerReading leaves room in an id's last number for all the messages of one reading.
const partsPerReading = 100

// AppendNumbers appends what follows the source in the id's text: /offset/number.
func (id ID) AppendNumbers(b []byte) []byte {
	b = strconv.AppendInt(append(b, '/'), id.Offset, 10)
	return strconv.AppendInt(append(b, '/'), int64(id.Index*partsPerReading+id.Part), 10)
}

func (id ID) String() string { return string(id.AppendNumbers([]byte(id.Source))) }

// Status says whether a series has enough history.
type Status string

// The statuses.
const (
	Warming Status = "warming"
	OK      Status = "ok"
)

// Message is what the engine says about one point of a series.
type Message struct {
	Series string
	Time   time.Time
	Value  float64
	ID     ID
	Model  string
	Status Status
	// Anomaly is nil while the series is warming.
	Anomaly *Anomaly
	// Forecast is nil for a series' first readings and on the steps that Settings.Every skips.
	Forecast *Forecast
	// Encoded is what the stream's [Encoder] made of the message, if it has one.
	Encoded []byte
}

// Anomaly judges a reading by the prediction made before it was seen.
type Anomaly = detect.Verdict

// Forecast describes the steps after a reading. Every number in it is finite.
type Forecast struct {
	Start time.Time
	// Step is in seconds.
	Step float64
	// Times lists the time of each step if they do not lie Step apart, and is otherwise empty.
	Times []time.Time
	// Levels rise. Quantiles holds a path over the horizon for each in turn; see [Forecast.Path].
	Levels    []float64
	Quantiles []float64
	// Labels are the levels as text.
	Labels []string
	// Decimals is how many tell the quantiles apart, or -1 if they must not be rounded.
	Decimals int
	Modes    []StepModes
	// Total holds, for each level, the quantile of the sum over the horizon, if the stream asks for it.
	Total []float64
	// Crossings has an element for each of Settings.Above and Settings.Below that is set.
	Crossings []detect.Crossing
}

// StepModes are the peaks of the density some steps ahead, in rising order of value.
type StepModes struct {
	Step  int
	Peaks []Peak
}

// Peak is a mode of a density, with the probability around it.
type Peak = models.Mode

// Horizon is the number of steps.
func (f *Forecast) Horizon() int { return len(f.Quantiles) / len(f.Levels) }

// Path returns the quantile of Levels[level] at each step.
func (f *Forecast) Path(level int) []float64 {
	horizon := f.Horizon()
	return f.Quantiles[level*horizon : (level+1)*horizon]
}

// TimeAt is the time that element k of a path stands for.
func (f *Forecast) TimeAt(k int) time.Time {
	return stepTime(f.Start, f.Step, f.Times, k)
}

func stepTime(start time.Time, step float64, times []time.Time, k int) time.Time {
	if len(times) > 0 {
		return times[k]
	}
	// Whole seconds go apart because a Duration ends at 292 years.
	seconds := float64(k) * step
	whole := int64(seconds)
	return time.Unix(start.Unix()+whole, int64(start.Nanosecond())+int64((seconds-float64(whole))*1e9+0.5)).UTC()
}
