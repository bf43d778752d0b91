package window

import (
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

// noDays is the calendar of a series that does not follow the clock.
type noDays struct{}

func (noDays) Step() float64                { return 0.01 }
func (noDays) Period() float64              { return 0 }
func (noDays) Back(_, _ int) (lag, run int) { return 0, math.MaxInt32 }
func (noDays) WeekPhase(int) float64        { return math.NaN() }

func historyOf(length int, value func(t int) float64) *History {
	h := new(History)
	for t := range length {
		h.Append(value(t), 1, noDays{})
	}
	return h
}

func TestHistoryKeepsItsDigitsAfterAWildStartOrAMove(t *testing.T) {
	for name, value := range map[string]func(t int) float64{
		"sentinel first":  func(t int) float64 { return []float64{3.4e38, float64(t % 7)}[min(t, 1)] },
		"sentinel second": func(t int) float64 { return []float64{0, 1e300, float64(t % 7)}[min(t, 2)] },
		"far level":       func(t int) float64 { return float64(t%7) + 1e12*float64(t/200) },
	} {
		h := historyOf(300, value)
		for back := range 50 {
			if got, want := h.At(back), value(299-back); math.Abs(got-want) > 1e-3 {
				t.Fatalf("%s: %d back is %v, want %v", name, back, got, want)
			}
		}
	}
}

func TestPeriodsAreFoundUnderTrendsAndSlowCycles(t *testing.T) {
	for _, period := range []int{7, 28, 420} {
		h := historyOf(4000, func(t int) float64 {
			return float64(t)/500 + math.Sin(float64(t)/900) + float64(1-min(1, t%period/2)) + float64(spreadOut(t*t))/5
		})
		if got := h.findPeriod(0); got != period {
			t.Errorf("found %d, want %d", got, period)
		}
	}
}

func TestEchoesOfAPeriodicSeriesAreItsFuture(t *testing.T) {
	value := func(t int) float64 { return float64(t % 11 * (t % 11)) }
	var task Task
	historyOf(1000, value).Cut(&task, 30, 40, noDays{})
	for _, echo := range []int{firstPeriodEcho, usualEcho} {
		ahead := task.echo(echo)[Support+3*EchoMargin:][:task.Count]
		for i, offset := range ahead {
			got := task.Centre + task.Scale*float64(task.scaled(offset))
			if want := value(999 + task.First + i); math.Abs(got-want) > 4 {
				t.Fatalf("echo %d at step %d is %v, want %v", echo, task.First+i, got, want)
			}
		}
	}
}

// The caches must not make a task depend on when earlier ones were cut.
func TestATaskDependsOnlyOnTheReadings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var often, restored History
		var got, want Task
		for range rapid.IntRange(1, 12).Draw(t, "spells") {
			level, gap := rapid.Float64Range(-1e9, 1e9).Draw(t, "level"), rapid.SampledFrom([]int{0, 1, 1, 3, 700, 5000}).Draw(t, "gap")
			for i := range rapid.IntRange(1, 600).Draw(t, "length") {
				often.Append(level+float64(i%5), gap, noDays{})
				if gap = 1; i%29 == 0 {
					often.Cut(&want, 1, 5, noDays{})
				}
			}
		}
		stored, err := often.AppendBinary(nil)
		if err != nil || restored.UnmarshalBinary(stored) != nil {
			t.Fatal("the history does not round-trip", err)
		}
		often.Cut(&want, 1, 5, noDays{})
		restored.Cut(&got, 1, 5, noDays{})
		if got.Scale != want.Scale || got.Knots != want.Knots || got.Traits != want.Traits || !reflect.DeepEqual(got.EchoTraits, want.EchoTraits) {
			t.Fatalf("traits %v and scale %v, want %v and %v", got.Traits, got.Scale, want.Traits, want.Scale)
		}
	})
}
