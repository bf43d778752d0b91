package detect_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"tidecast/forecast"
	"tidecast/forecast/detect"
)

func TestEachKindIsSeenAndNamed(t *testing.T) {
	const at, end = 960, 1300
	for _, c := range []struct {
		kind   detect.Kind
		within int
		values shape
	}{
		{detect.Spike, 0, shape(flat).with(at, at+1, constant(108))},
		{detect.Drop, 0, shape(day).with(at, at+1, constant(85))},
		{detect.LevelShift, 0, shape(flat).with(at, end, around(150))},
		{detect.LevelShift, 30, shape(flat).with(at, end, around(102))},
		{detect.Drift, 200, shape(flat).with(at, end, func(i int, noise float64) float64 { return 100 + float64(min(i-at, 200))/80 + noise })},
		{detect.Variance, 40, shape(flat).with(at, at+100, func(_ int, noise float64) float64 { return 100 + 3*noise })},
		{detect.Variance, 100, shape(flat).with(at, end, func(_ int, noise float64) float64 { return 100 + noise/10 })},
		{detect.MissedPeak, 16, shape(day).with(at, at+48, around(100))},
		{detect.Stuck, 20, shape(flat).with(at, at+60, constant(100.3))},
		{detect.Valley, 0, onOff().with(at, at+1, constant(8.5))},
	} {
		t.Run(c.kind.String(), func(t *testing.T) {
			o := run(t, end, c.values, nil)
			if last := o.one(t, at, at+c.within); last.Kind != c.kind {
				t.Errorf("opened as %v and closed as %v", o.events[0].Kind, last.Kind)
			}
		})
	}
}

func TestAFlatLineAlertsOnlyOnItsOddReading(t *testing.T) {
	for _, value := range []float64{0, 42, 1e12} {
		o := run(t, 540, constant(value).with(500, 501, constant(value+5)), nil)
		if last := o.one(t, 500, 500); last.Peak.Value != value+5 || last.Peak.Score > 1 || math.Abs(last.Peak.Expected-value) > 1e-6*value+0.1 {
			t.Errorf("at %v: %+v", value, last.Peak)
		}
	}
}

func TestALastingChangeBecomesNormal(t *testing.T) {
	o := run(t, 2000, shape(flat).with(1000, 2000, around(150)).with(1500, 1501, constant(175)), nil)
	if !slices.Equal(o.alerts, []int{1000, 1500}) {
		t.Fatalf("alerts at %v", o.alerts)
	}
	closed := o.events[slices.IndexFunc(o.events, func(e detect.Event) bool { return e.State == detect.Closed })]
	if indexOf(closed.Time) > 1050 || math.Abs(closed.Peak.Expected-100) > 1 {
		t.Errorf("closed at %d, with %+v", indexOf(closed.Time), closed.Peak)
	}
	for i := 1050; i < 1500; i++ {
		if o.verdicts[i].Score >= 0.5 {
			t.Fatalf("reading %d still scores %v", i, o.verdicts[i].Score)
		}
	}
}

func TestARecoveryIsNoNews(t *testing.T) {
	o := run(t, 1400, shape(flat).with(1000, 1150, around(150)), nil)
	o.one(t, 1000, 1000)
}

func TestOneAnomalyDoesNotHideTheNext(t *testing.T) {
	o := run(t, 1200, shape(flat).with(1000, 1001, constant(1e6)).with(1040, 1041, constant(112)), nil)
	if !slices.Equal(o.alerts, []int{1000, 1040}) {
		t.Errorf("after a huge spike, alerts at %v", o.alerts)
	}
	values := shape(day).with(984, 985, constant(0))
	for _, at := range []int{100, 170, 300} {
		values = values.with(at, at+1, constant(3000))
	}
	if o = run(t, 1100, values, nil); !slices.Equal(o.alerts, []int{300, 984}) && !slices.Equal(o.alerts, []int{984}) {
		t.Errorf("after early spikes, alerts at %v", o.alerts)
	}
}

func TestCleanSeriesRaiseNothing(t *testing.T) {
	walked, poisson := 0.0, distuv.Poisson{Lambda: 0.7, Src: rand.NewPCG(5, 6)}
	for name, values := range map[string]shape{
		"noise": flat, "day": day, "on/off": onOff(),
		"walk":  func(_ int, noise float64) float64 { walked += noise; return walked },
		"ramp":  func(i int, noise float64) float64 { return float64(i)/10 + noise },
		"count": func(int, float64) float64 { return poisson.Rand() },
		"solar": func(i int, noise float64) float64 { return max(0, day(i, 0)-100) * (1 + noise/20) },
	} {
		if o := run(t, 2000, values, nil); len(o.alerts) > 0 {
			t.Errorf("%s: alerts at %v: %s", name, o.alerts, o.events[0].Summary())
		}
	}
}

func TestTheWallClockAndTheWeekAreNoSurprise(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	office := func(i int, noise float64) float64 {
		local := epoch.Add(time.Duration(i) * step).In(paris) // The clocks change on 29 March.
		if local.Hour() < 7 || local.Hour() >= 19 || local.Weekday()%6 == 0 || local.YearDay() == 91 {
			return 2 + 0.3*noise
		}
		return 10 + 0.3*noise
	}
	o := run(t, 35*96, office, func(s *forecast.Settings) { s.Timezone, s.Holidays = "Europe/Paris", []string{"2026-04-01"} })
	if late := slices.DeleteFunc(o.alerts, func(i int) bool { return i < 14*96 }); len(late) > 0 {
		t.Errorf("alerts after two weeks, at %v", late)
	}
}

func TestSettingsFilterAlertsButNotScores(t *testing.T) {
	ratio := func(level float64) shape {
		return func(_ int, noise float64) float64 { return level * (1 + noise/100) }
	}
	values := ratio(0.02).with(500, 700, ratio(0.001)).with(700, 1100, ratio(0.0012)).with(900, 930, ratio(0.05))
	all := run(t, 1100, values, nil)
	for name, change := range map[string]func(*forecast.Settings){
		"absolute": func(s *forecast.Settings) { s.Direction, s.MinDeviation = detect.Up, 0.005 },
		"relative": func(s *forecast.Settings) { s.Direction, s.MinRelativeDeviation = detect.Up, 1 },
	} {
		t.Run(name, func(t *testing.T) {
			o := run(t, 1100, values, change)
			if last := o.one(t, 900, 900); indexOf(last.Start) != 900 || indexOf(last.Time) < 930 || indexOf(last.Time) > 960 {
				t.Errorf("lasted from %d to %d", indexOf(last.Start), indexOf(last.Time))
			}
			if !slices.EqualFunc(all.verdicts, o.verdicts, func(a, b detect.Verdict) bool { return a.Score == b.Score && a.P == b.P }) {
				t.Error("the settings changed a score")
			}
		})
	}
}

func TestTheWayBackFromAnIgnoredDropIsNoSpike(t *testing.T) {
	o := run(t, 900, shape(flat).with(800, 810, around(50)), func(s *forecast.Settings) { s.Direction = detect.Up })
	if len(o.alerts) > 0 {
		t.Errorf("alerts at %v", o.alerts)
	}
}

func TestMinDurationWaits(t *testing.T) {
	values := shape(flat).with(600, 602, around(130)).with(800, 830, around(130))
	o := run(t, 900, values, func(s *forecast.Settings) { s.MinDuration = 8 * step })
	if last := o.one(t, 808, 808); indexOf(last.Start) != 800 {
		t.Errorf("it started at %d", indexOf(last.Start))
	}
}

func TestComparedSensitivitiesMatchRealOnes(t *testing.T) {
	values := shape(flat)
	for i, size := range []float64{4.2, 5, 7, 10, 25} {
		values = values.with(500+300*i, 501+300*i, constant(100+size))
	}
	compared, counts := run(t, 1800, values, func(s *forecast.Settings) { s.CompareSensitivities = true }), []int{}
	for sensitivity := detect.MinSensitivity; sensitivity <= detect.MaxSensitivity; sensitivity++ {
		o := run(t, 1800, values, func(s *forecast.Settings) { s.Sensitivity = sensitivity })
		if !slices.EqualFunc(compared.verdicts, o.verdicts, func(c, v detect.Verdict) bool { return c.AlertsAt(sensitivity) == v.Alert }) {
			t.Errorf("sensitivity %d differs from its comparison", sensitivity)
		}
		counts = append(counts, len(o.alerts))
	}
	if !slices.IsSorted(counts) || counts[0] == counts[len(counts)-1] {
		t.Errorf("alerts by sensitivity: %v", counts)
	}
}

func TestAForecastAlertComesBeforeTheCrossing(t *testing.T) {
	o := run(t, 1000, day, func(s *forecast.Settings) { s.Every, s.Horizon, s.AlertAbove = 1, 8, new(125.0) })
	opened, closed := o.events[len(o.events)-3], o.events[len(o.events)-2]
	if opened.State != detect.Opened {
		opened, closed = closed, o.events[len(o.events)-1]
	}
	// Each cycle is above 125 from its 16th reading to its 32nd.
	lead, end := 16-indexOf(opened.Time)%96, indexOf(closed.Time)%96
	if opened.Kind != detect.WillExceed || lead < 4 || lead > 9 || end < 32 || end > 42 || opened.ID() != closed.ID() || len(o.alerts) > 0 {
		t.Errorf("opened %d ahead and closed at %d: %+v", lead, end, opened)
	}
}
