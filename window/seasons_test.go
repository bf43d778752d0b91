package window

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var market = Options{Timezone: "America/New_York", Hours: "Mon-Fri 09:30-16:00", Holidays: []string{"2026-04-03"}}

// until sends a reading every step from one time to another, whose value is the local minute of the day.
func (f *feeder) until(from, to time.Time, step time.Duration) {
	for at := from; !at.After(to); at = at.Add(step) {
		local := at.In(f.rules.Zone())
		f.send(Reading{Time: at, Value: float64(60*local.Hour() + local.Minute())})
	}
}

func TestZoneAgreesWithPackageTime(t *testing.T) {
	for _, name := range []string{"", "Europe/Dublin", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kathmandu", "Africa/Casablanca"} {
		rules, random := mustCompile(t, Options{Timezone: name}), seeded(1)
		for range 20000 {
			at := math.Floor(random.Float64() * 200 * year)
			_, offset := time.Unix(int64(at), 0).In(rules.Zone()).Zone()
			if wall := rules.zone.wall(at); wall != at+float64(offset) || rules.zone.wall(rules.zone.unix(wall)) != wall {
				t.Fatalf("%s at %v: offset %v, want %v", name, at, wall-at, offset)
			}
		}
	}
}

func TestDaysFollowTheWallClockAcrossChanges(t *testing.T) {
	for _, change := range []string{"2026-03-29T01:00:00Z", "2026-10-25T01:00:00Z"} {
		f, at := newFeeder(t, Options{Timezone: "Europe/Paris"}), instantOf(t, change)
		f.until(at.AddDate(0, 0, -30), at.AddDate(0, 0, 3), 30*time.Minute)
		if f.Len() != 33*48+1 || len(f.kept) != f.Len() {
			t.Fatalf("%d points in %d slots", len(f.kept), f.Len())
		}
		for _, days := range []int{1, 2, 7, 14} {
			skipped := 0
			for slot := -500; slot <= 0; slot++ {
				if lag, _ := f.seasons.Back(slot, days); f.At(lag-slot) != f.At(-slot) {
					skipped++
				}
			}
			if skipped > 2 { // One hour of one day has no counterpart.
				t.Errorf("%s: %d slots look %d days back to another time of day", change, skipped, days)
			}
		}
	}
}

func TestARunHoldsOneLag(t *testing.T) {
	calendars := []*Rules{
		mustCompile(t, Options{}), mustCompile(t, market),
		mustCompile(t, Options{Timezone: "Europe/Paris", Holidays: []string{"2026-04-06", "2026-03-25"}}),
		mustCompile(t, Options{Timezone: "Europe/Paris", Hours: "Sun-Thu 18:00-17:00; Sat 10:00-12:00", Holidays: []string{"2026-03-25"}}),
	}
	rapid.Check(t, func(rt *rapid.T) {
		rules := rapid.SampledFrom(calendars).Draw(rt, "rules")
		step := rapid.SampledFrom([]float64{60, 420, 1800}).Draw(rt, "step")
		days := rapid.IntRange(1, 28).Draw(rt, "days")
		c := seasons{rules: rules, step: step, regular: true, position: rules.position(unix(noon) + hour*float64(rapid.IntRange(-99, 999).Draw(rt, "hour")))}
		for slot := -300; slot < 300; {
			lag, run := c.Back(slot, days)
			if lag < 1 || run < 1 {
				rt.Fatalf("slot %d: lag %d for %d", slot, lag, run)
			}
			for end := min(slot+run, 300); slot < end; slot++ {
				if again, _ := c.Back(slot, days); again != lag {
					rt.Fatalf("slot %d has lag %d within a run of %d", slot, again, lag)
				}
			}
		}
	})
}

func TestHolidaysCompareWithSundaysAndEachOther(t *testing.T) {
	f := newFeeder(t, Options{Step: time.Hour, Holidays: []string{"2026-03-10", "2026-03-12"}})
	f.put(0, 1)
	for _, c := range []struct{ daysOn, days, want int }{
		{0, 1, 2}, {0, 7, 2}, {0, 14, 9}, // the first holiday, a Tuesday
		{2, 1, 2}, {2, 2, 4}, // the second
		{1, 1, 2}, {1, 7, 7}, {7, 7, 14}, {4, 1, 1}, {4, 2, 3}, // ordinary days
	} {
		if lag, _ := f.seasons.Back(24*c.daysOn, c.days); lag != 24*c.want {
			t.Errorf("%+v: looks back %d hours", c, lag)
		}
	}
	if phase := f.seasons.WeekPhase(0); phase != 6.5/7 {
		t.Errorf("a holiday's noon is at %v of the week, want Sunday's", phase)
	}
}

func TestWhichStepsHaveDays(t *testing.T) {
	for step, want := range map[time.Duration]int{time.Second / 2: 0, time.Second: 86400, 7 * time.Minute: 206, 24 * time.Hour: 1, 48 * time.Hour: 0} {
		f := newFeeder(t, Options{Step: step, Timezone: "Europe/Paris", Period: 14 * step})
		f.put(0, 1)
		if lag, _ := f.seasons.Back(0, 1); lag != want || math.IsNaN(f.seasons.WeekPhase(0)) != (want == 0) || f.seasons.Period() != 14 {
			t.Errorf("step %v: a day is %d slots, the period %v", step, lag, f.seasons.Period())
		}
	}
}

func TestClosedTimeIsNoGap(t *testing.T) {
	for _, c := range []struct{ first, last, next string }{
		{"09:30", "15:59", "2026-04-06T09:30:00-04:00"},
		{"09:31", "16:00", "2026-04-06T09:31:00-04:00"}, // bars stamped at their end
	} {
		f := newFeeder(t, market)
		for date := instantOf(t, "2026-03-02T00:00:00Z"); date.Month() == 3 || date.Day() < 6; date = date.AddDate(0, 0, 1) {
			on := func(clock string) time.Time {
				at, _ := time.ParseInLocation("2006-01-02 15:04", date.Format("2006-01-02 ")+clock, f.rules.Zone())
				return at
			}
			f.until(on(c.first), on(c.last), time.Minute)
		}
		f.wantDrops(t, DropClosed, 11*390)
		dayLag, _ := f.seasons.Back(0, 1)
		weekLag, _ := f.seasons.Back(1, 7)
		if len(f.kept) != 24*390 || f.notes != [NoteKinds]int{} || dayLag != 390 || weekLag != 4*390 {
			t.Errorf("%d points, notes %v, lags %d and %d", len(f.kept), f.notes, dayLag, weekLag)
		}
		if !f.TimeAt(0).Equal(f.Last()) || !f.TimeAt(1).Equal(instantOf(t, c.next)) || !f.Even(390) || f.Even(391) {
			t.Errorf("steps stand for %v, %v … %v", f.TimeAt(0), f.TimeAt(1), f.TimeAt(390))
		}
	}
}

func TestBucketsStartAtTheOpening(t *testing.T) {
	options := market
	options.Step, options.Aggregate = time.Hour, "sum"
	f := newFeeder(t, options)
	f.until(instantOf(t, "2026-03-06T00:00:00Z"), instantOf(t, "2026-03-09T10:30:00-04:00"), time.Minute)
	if !slices.Equal(f.values(), []float64{35970, 39570, 43170, 46770, 50370, 53970, 29295, 35970}) || f.notes[NoteGap] != 0 ||
		!f.Last().Equal(instantOf(t, "2026-03-09T09:30:00-04:00")) {
		t.Errorf("points %v", f.kept)
	}
}

func TestDailyClosesSkipWeekendsAndHolidays(t *testing.T) {
	for _, options := range []Options{
		{Hours: "Mon-Fri", Holidays: market.Holidays},
		{Hours: market.Hours, Holidays: market.Holidays, Step: 24 * time.Hour},
	} {
		f := newFeeder(t, options)
		for at := instantOf(t, "2026-03-02T00:00:00Z"); at.Before(instantOf(t, "2026-04-03T00:00:00Z")); at = at.AddDate(0, 0, 1) {
			if at.Weekday() != time.Saturday && at.Weekday() != time.Sunday {
				f.send(Reading{Time: at, Value: 1})
			}
		}
		if f.Len() != 24 || !f.TimeAt(1).Equal(instantOf(t, "2026-04-06T00:00:00Z")) || !f.TimeAt(5).Equal(instantOf(t, "2026-04-10T00:00:00Z")) {
			t.Errorf("%d slots, then %v", f.Len(), f.TimeAt(1))
		}
	}
}

func TestOpenTimeMatchesCountingMinutes(t *testing.T) {
	for _, hours := range []string{market.Hours, "sun-thu 18:00 - 17:00", "00:00-06:00, 20:00-24:00", "Sat,Sunday; Wed 9:00-11:30 12:30-15:00"} {
		rules := mustCompile(t, Options{Timezone: market.Timezone, Hours: hours, Holidays: []string{"2026-03-04", "2026-03-05", "2026-11-02"}})
		for _, from := range []time.Time{instantOf(t, "2026-03-01T00:00:00Z"), instantOf(t, "2026-10-25T00:00:00Z")} {
			var open float64
			for at := from; at.Before(from.AddDate(0, 0, 14)); at = at.Add(time.Minute) {
				if got := rules.OpenSeconds(from, at); got != open {
					t.Fatalf("%s: %v s are open until %v, want %v", hours, got, at, open)
				}
				if rules.isOpen(unix(at)) {
					if got := rules.advance(from, open, false); !got.Equal(at) {
						t.Fatalf("%s: %v open seconds end at %v, want %v", hours, open, got, at)
					}
					open += 60
				}
			}
		}
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, options := range map[string]Options{
		`timezone "Paris"`:      {Timezone: "Paris"},
		`timezone "Local"`:      {Timezone: "Local"},
		"step 60ns":             {Step: 60},
		`aggregate "avg"`:       {Aggregate: "avg", Step: time.Minute},
		"needs a step":          {Aggregate: "mean"},
		"period 1m0s":           {Period: time.Minute, Step: time.Minute},
		`"25/12/2026"`:          {Holidays: []string{"25/12/2026"}},
		`cannot read "9am-5pm"`: {Hours: "Mon-Fri 9am-5pm"},
		"put a semicolon":       {Hours: "Mon 09:00-10:00, Tue 10:00-11:00"},
		"nothing is open":       {Hours: ";"},
		"at most 24h":           {Hours: "Mon", Step: 48 * time.Hour},
		"floor 1 and ceiling 0": {Floor: new(1.0), Ceiling: new(0.0)},
		"counter_wrap -1":       {CounterWrap: -1},
	} {
		if _, err := options.Compile(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %s", err, want)
		}
	}
}

func FuzzHours(f *testing.F) {
	f.Add(market.Hours)
	f.Add("Sun-Thu 18:00-17:00; sat")
	f.Fuzz(func(t *testing.T, text string) {
		sessions, err := parseSchedule(text)
		if err != nil {
			return
		}
		end := -1.0
		for _, one := range sessions {
			if one.start <= end || one.end <= one.start || one.end > week {
				t.Fatalf("%q gives %v", text, sessions)
			}
			end = one.end
		}
	})
}
