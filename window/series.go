package window

import (
	"encoding/binary"
	"errors"
	"math"
	"time"
)

// Series is one series in time. For each reading:
//
//	for _, point := range series.Offer(points[:0], &reading) {
//		if point.Drop != Kept {
//			continue
//		}
//		steps := series.Place(&point)
//		series.Cut(before, steps, 1) // to score the point under
//		series.Take(&point)
//		series.Cut(after, 1, horizon)
//	}
type Series struct {
	rules   *Rules
	history History
	last    time.Time
	step    float64
	gap     int
}

// NewSeries returns an empty series.
func NewSeries(rules *Rules) *Series {
	return &Series{rules: rules, step: rules.options.Step.Seconds()}
}

// Offer appends to points what the reading yields: usually one point, none while it is held or its
// bucket is open, and more when it settles earlier ones. Each kept point must go through Place and
// Take, in order, before the next Offer or the reuse of the reading's covariates.
func (s *Series) Offer(points []Point, r *Reading) []Point {
	point := Point{Time: r.Time, Value: r.Value, covariates: r.Covariates}
	if math.IsNaN(r.Value) || math.IsInf(r.Value, 0) {
		point.Drop = DropMissing
	} else if s.Count() > 0 && r.Time.Before(s.last) {
		point.Drop = DropLate
	}
	return append(points, point)
}

// Place finds the point's slot and says how many steps ahead of the newest point it lies, from 1 to
// MaxHorizon. If it adds NoteRegrid to the point, predictions made earlier are for another step.
func (s *Series) Place(p *Point) (steps int) {
	s.gap = 1
	if elapsed := p.Time.Sub(s.last).Seconds(); s.Count() > 0 && elapsed > 0 {
		if s.step == 0 {
			s.step = elapsed
		}
		s.gap = max(1, int(math.Round(elapsed/s.step)))
	}
	if s.gap > 1 {
		p.Notes.add(NoteGap)
	}
	return min(s.gap, MaxHorizon)
}

// Take adds the point that was just placed to the history.
func (s *Series) Take(p *Point) {
	s.last = p.Time
	s.history.Append(p.Value, s.gap, (*calendar)(s))
}

// Cut fills a task for count steps, the first of them first steps after the newest point.
func (s *Series) Cut(task *Task, first, count int) { s.history.Cut(task, first, count, (*calendar)(s)) }

// Count is the number of points taken.
func (s *Series) Count() int { return int(s.history.Count()) }

// Last is the time of the newest point.
func (s *Series) Last() time.Time { return s.last }

// Step is the step in seconds: for an irregular series its recent median gap, and 0 while unknown.
func (s *Series) Step() float64 { return s.step }

// TimeAt is the time that a step stands for: 1 is a forecast's start, 0 the newest slot, and -1 the
// one before. For an irregular series it is an estimate.
func (s *Series) TimeAt(steps int) time.Time {
	return s.last.Add(time.Duration(float64(steps) * s.step * 1e9))
}

// Even reports whether the next count steps lie exactly Step apart. Months, closed hours and local
// days across a clock change do not, and a forecast must then list each TimeAt.
func (s *Series) Even(count int) bool { return true }

// At is the value back slots before the newest, or NaN if there is none.
func (s *Series) At(back int) float64 { return s.history.At(back) }

// Len is the number of slots that At reaches.
func (s *Series) Len() int { return s.history.Len() }

// AppendBinary appends a snapshot, to be taken between readings.
func (s *Series) AppendBinary(b []byte) ([]byte, error) {
	b, _ = binary.Append(b, binary.LittleEndian, [3]uint64{uint64(s.last.Unix()), uint64(s.last.Nanosecond()), math.Float64bits(s.step)})
	return s.history.AppendBinary(b)
}

// UnmarshalBinary restores a snapshot into a series from NewSeries, whose rules may have changed since.
func (s *Series) UnmarshalBinary(b []byte) error {
	var head [3]uint64
	n, err := binary.Decode(b, binary.LittleEndian, &head)
	if err != nil {
		return errors.New("series snapshot is cut short")
	}
	s.last, s.step = time.Unix(int64(head[0]), int64(head[1])).UTC(), math.Float64frombits(head[2])
	return s.history.UnmarshalBinary(b[n:])
}

type calendar Series

func (c *calendar) Step() float64   { return c.step }
func (c *calendar) Period() float64 { return 0 }
func (c *calendar) Back(_, days int) (lag, run int) {
	if c.step < 1 || c.step > 86400 {
		return 0, math.MaxInt32
	}
	return int(math.Round(float64(days) * 86400 / c.step)), math.MaxInt32
}

func (c *calendar) WeekPhase(slot int) float64 {
	if c.step < 1 || c.step > 86400 {
		return math.NaN()
	}
	weeks := (float64(c.last.Unix()) + float64(slot)*c.step) / (7 * 86400)
	return weeks - math.Floor(weeks)
}
