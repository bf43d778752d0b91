package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"tidecast/window"
)

const (
	minutesInDay = 24 * 60
	// The paper trains on so many days, and tests on as many that follow.
	powerDays = 50
	// powerUnit, in watt-hours, brings the readings to about 0 to 2.
	powerUnit = 10
)

// days holds a meter's readings, a slice for each day.
type days [][]window.Reading

// wholeDays leaves out days that lack more than a few readings, such as the first.
func wholeDays(readings []window.Reading) (all days) {
	start := 0
	for end := 1; end <= len(readings); end++ {
		if end == len(readings) || readings[end].Time.Day() != readings[start].Time.Day() {
			if end-start > minutesInDay*9/10 {
				all = append(all, readings[start:end])
			}
			start = end
		}
	}
	return all
}

// draw picks minutes of one day. The meter counts whole watt-hours, and a flow could gain without
// limit by piling density on those, so each reading is spread evenly over its rounding interval.
func (d days) draw(random *rand.Rand, count int) (p points) {
	day := d[random.IntN(len(d))]
	for _, i := range random.Perm(len(day))[:count] {
		sinceMidnight := day[i].Time.Sub(day[i].Time.Truncate(24 * time.Hour))
		p.add(sinceMidnight.Hours()/2.4-5, (day[i].Value+uniform(random, -0.5, 0.5))/powerUnit)
	}
	return p
}

func (s *study) power() error {
	readings, err := s.readSeries("power-household.csv.gz", "Sub_metering_3", 1)
	if err != nil {
		return err
	}
	all := wholeDays(readings)
	if len(all) < 2*powerDays {
		return fmt.Errorf("the meter has %d whole days, and %d are needed", len(all), 2*powerDays)
	}
	training, testing := all[:powerDays], all[powerDays:2*powerDays]
	results := newTable("Household power (the paper only plots its NLL)", "model", "support", "MSE", "joint NLL", "held-out NLL")
	supports, byMethod := []int{10, 100}, map[string][]scores{}
	var panels []panel
	for _, method := range methods {
		m, err := s.trainDeepGP("power", method, rbf, 1000,
			func(random *rand.Rand) points { return training.draw(random, 10) })
		if err != nil {
			return err
		}
		for _, support := range supports {
			draw := func(random *rand.Rand) task { return testing.draw(random, support+100).split(support) }
			r := s.score(m, fmt.Sprint("power", support), fewTasks, draw)
			results.add(m.name, support, r.mse, r.joint, r.heldOut)
			byMethod[method] = append(byMethod[method], r)
			panels = append(panels, m.illustrate(fmt.Sprintf("%s, %d points of a day", m.name, support), draw(s.random("example", "power"))))
		}
	}
	err = errors.Join(s.print(results), s.figure("power", 2, panels...))
	for i, support := range supports {
		with, without := byMethod[nggp][i], byMethod[dkt][i]
		s.claim(with.joint < without.joint && with.heldOut < without.heldOut, fmt.Sprintf("with %d support points, both of NGGP's NLLs are below DKT's", support))
	}
	return err
}
