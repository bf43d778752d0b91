package window

import (
	"math"
	"time"
)

var aggregates = []string{"last", "mean", "sum", "min", "max"}

// bucket gathers the readings of one step. It keeps every aggregate, so that a snapshot stays
// right when the choice changes.
type bucket struct {
	start                        time.Time
	last, sum, weight, low, high float64
	notes                        Notes
	covariates                   []Covariate // of the last reading
}

// collect passes a point on, through a bucket if the stream aggregates. The weight is 1 for a
// reading, and for a counter's rate the seconds that it covers.
func (s *Series) collect(points []Point, p Point, weight float64) []Point {
	if s.rules.options.Aggregate == "" {
		return append(points, p)
	}
	start := s.rules.bucketStart(p.Time)
	if s.bucket == nil {
		s.bucket = new(bucket)
	} else if !start.Equal(s.bucket.start) {
		points = s.closeBucket(points)
	}
	b := s.bucket
	b.start, b.last, b.covariates = start, p.Value, cloneCovariates(p.covariates)
	b.notes |= p.Notes
	b.add(p.Value, weight)
	return points
}

func (b *bucket) add(value, weight float64) {
	if b.weight == 0 {
		b.low, b.high = value, value
	}
	b.sum, b.weight = b.sum+value*weight, b.weight+weight
	b.low, b.high = min(b.low, value), max(b.high, value)
}

// takesLate reports whether a reading that is out of order still belongs in the open bucket.
func (b *bucket) takesLate(rules *Rules, r *Reading) bool {
	return b != nil && b.weight > 0 && rules.bucketStart(r.Time).Equal(b.start)
}

// closeBucket appends the open bucket's point, if there is one.
func (s *Series) closeBucket(points []Point) []Point {
	b := s.bucket
	if b == nil || b.weight == 0 {
		return points
	}
	p := Point{Time: b.start, Value: b.last, Notes: b.notes, covariates: b.covariates}
	switch how := s.rules.options.Aggregate; {
	case how == "mean", how == "sum" && s.rates:
		p.Value = b.sum / b.weight
	case how == "sum":
		p.Value = b.sum
	case how == "min":
		p.Value = b.low
	case how == "max":
		p.Value = b.high
	}
	if !finite(p.Value) {
		p.Value, p.Drop = b.last, DropMissing
	}
	*b = bucket{}
	return append(points, p)
}

// bucketStart is the start of the bucket that holds t. Buckets of whole days begin at local
// midnight, and weeks on Monday. Shorter ones count from the session's opening or else from
// midnight in standard time, so that all are equally long.
func (r *Rules) bucketStart(t time.Time) time.Time {
	if r.atClose(t) {
		t = after(t, -instant)
	}
	step := r.options.Step.Seconds()
	switch {
	case wholeDays(step):
		wall := math.Floor((r.zone.wall(float64(t.Unix()))-firstMonday)/step)*step + firstMonday
		return time.Unix(int64(r.zone.unix(wall)), 0).UTC()
	case r.open != nil:
		return r.advance(t, -modulo(r.open.onWall(r.zone.wall(unix(t))), step), false)
	}
	offset := time.Duration(r.zone.standard()) * time.Second
	return t.Add(offset).Truncate(r.options.Step).Add(-offset)
}

func wholeDays(step float64) bool { return step >= day && step == math.Floor(step/day)*day }

// modulo is x mod m, in [0, m).
func modulo(x, m float64) float64 { return x - math.Floor(x/m)*m }
