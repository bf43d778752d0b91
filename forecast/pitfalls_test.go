package forecast_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"tidecast/forecast"
	"tidecast/ingest"
	"tidecast/window"
)

// These tests take the inputs that break forecasters through the engine and the shipped model.
// Restarts are in snapshot_test.go, floods of series in evict_test.go, and alerts in package detect.

// series has count readings a minute apart. Its noise is a standard normal draw.
func series(count int, value func(i int, noise float64) float64) (inputs []forecast.Input) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range count {
		inputs = append(inputs, reading("a", i, value(i, random.NormFloat64())))
	}
	return numbered(inputs)
}

// spaced puts the readings a step apart.
func spaced(step time.Duration, start time.Time, inputs []forecast.Input) []forecast.Input {
	for i := range inputs {
		inputs[i].Time = start.Add(time.Duration(i) * step)
	}
	return inputs
}

func scoresOnly(s *forecast.Settings) { s.Every = 0 }

// band gives the 0.1, 0.5 and 0.9 quantiles of element k.
func (p published) band(k int) (low, median, high float64) {
	return p.Quantiles["0.1"][k], p.Quantiles["0.5"][k], p.Quantiles["0.9"][k]
}

func (p published) width(k int) float64 { return p.Quantiles["0.9"][k] - p.Quantiles["0.1"][k] }

// decoded reads payloads as the daemon does, and numbers the readings from an offset.
func decoded(t *testing.T, zone *time.Location, offset int, payloads []string) (inputs []forecast.Input) {
	t.Helper()
	decoder, err := ingest.NewDecoder(ingest.Mapping{}, zone, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i, payload := range payloads {
		readings, err := decoder.Decode(t.Context(), nil, ingest.Record{Value: []byte(payload), Time: epoch})
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range readings {
			inputs = append(inputs, forecast.Input{Reading: r, Origin: forecast.Origin{Offset: int64(offset + i)}})
		}
	}
	return inputs
}

func TestAConstantIsForecastNarrowly(t *testing.T) {
	for _, constant := range []float64{0, 42} {
		got, _ := lastForecast(t, series(500, func(int, float64) float64 { return constant }), nil)
		for k := range 24 {
			if _, median, _ := got.band(k); math.Abs(median-constant) > 0.001 || got.width(k) > 0.05 {
				t.Fatalf("at %v, step %d has the median %v in a band of %v", constant, k+1, median, got.width(k))
			}
		}
	}
}

func TestWordsForNoValueLeaveNoTrace(t *testing.T) {
	var clean, holed []string
	for i, in := range wave("a", 120) {
		payload := func(series string, value any) string {
			return fmt.Sprintf(`{"series":%q,"time":%d,"value":%v}`, series, in.Time.Unix(), value)
		}
		if word := []string{`"NaN"`, `"+Inf"`, `null`, `""`}[i/7%4]; i%7 == 6 {
			holed = append(holed, payload("a", word), payload("empty", word))
		} else {
			clean, holed = append(clean, payload("a", in.Value)), append(holed, payload("a", in.Value))
		}
	}
	got, want := numbered(decoded(t, nil, 0, holed)), decoded(t, nil, 0, clean)
	requireSame(t, play(t, newEngine(t, nil), got, 64).messages, play(t, newEngine(t, nil), want, 64).messages)
}

func TestASparseSeriesWarmsUpByReadings(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	inputs := slices.DeleteFunc(wave("a", 3000), func(forecast.Input) bool { return random.IntN(20) > 0 })
	messages := process(t, newEngine(t, nil), inputs).Messages
	if len(messages) != len(inputs) || messages[6].Status != forecast.Warming {
		t.Fatalf("%d messages for %d readings", len(messages), len(inputs))
	}
	for _, m := range messages[7:] {
		if m.Status != forecast.OK || m.Forecast == nil {
			t.Fatalf("%s", m.Encoded)
		}
	}
	if step := messages[len(messages)-1].Forecast.Step; step != 60 {
		t.Errorf("the step is %v s", step)
	}
}

func TestTradesAreScoredByTheTimeThatPassed(t *testing.T) {
	random, at, price := rand.New(rand.NewPCG(7, 8)), epoch, 100.0
	inputs := series(400, func(int, float64) float64 { return 0 })
	for i := range inputs {
		seconds := 0.001 * math.Pow(600_000, random.Float64()) * float64(min(random.IntN(8), 1))
		at, price = at.Add(time.Duration(seconds*1e9)), price+0.01*math.Sqrt(seconds+1)*random.NormFloat64()
		if i == 200 {
			at = at.Add(64 * time.Hour)
		}
		inputs[i].Time, inputs[i].Value = at, price
	}
	surprise := func(pause time.Duration) float64 {
		last := forecast.Input{Reading: window.Reading{Series: "a", Time: at.Add(pause), Value: price + 0.4}}
		all := numbered(append(slices.Clone(inputs), last))
		messages := process(t, newEngine(t, scoresOnly), all).Messages
		if len(messages) != len(all) {
			t.Fatalf("%d messages for %d trades", len(messages), len(all))
		}
		return messages[len(inputs)].Anomaly.P
	}
	if soon, later := surprise(time.Millisecond), surprise(10*time.Minute); later < 3*soon {
		t.Errorf("the same move has p = %v at once and %v after ten minutes", soon, later)
	}
}

func TestTheDailyShapeFollowsTheWallClock(t *testing.T) {
	paris, _ := time.LoadLocation("Europe/Paris")
	for _, change := range []time.Time{time.Date(2026, 3, 29, 0, 0, 0, 0, paris), time.Date(2026, 10, 25, 0, 0, 0, 0, paris)} {
		const step, count = 30 * time.Minute, 21 * 48
		start := change.Add(-count * step)
		load := func(at time.Time) float64 {
			if hour := at.In(paris).Hour(); hour >= 7 && hour < 19 {
				return 10
			}
			return 2
		}
		inputs := series(count, func(i int, noise float64) float64 { return load(start.Add(time.Duration(i)*step)) + 0.3*noise })
		got, f := lastForecast(t, spaced(step, start, inputs), func(s *forecast.Settings) { s.Timezone = "Europe/Paris" })
		for k := range 24 {
			if _, median, _ := got.band(k); math.Abs(median-load(f.TimeAt(k))) > 2 {
				t.Errorf("at %v the median is %v", f.TimeAt(k).In(paris), median)
			}
		}
	}
}

func TestARestartInTheRepeatedHourLosesNoReading(t *testing.T) {
	paris, _ := time.LoadLocation("Europe/Paris")
	for _, step := range []time.Duration{time.Hour, 30 * time.Minute, 7 * time.Minute} {
		var payloads, want []string
		for at := time.Date(2026, 10, 24, 20, 0, 0, 0, time.UTC); at.Day() == 24 || at.Hour() < 3; at = at.Add(step) {
			payloads = append(payloads, fmt.Sprintf(`{"series":"a","time":%q,"value":%d}`, at.In(paris).Format(time.DateTime), len(want)))
			want = append(want, at.String())
		}
		stream := newStream(t, scoresOnly)
		for restart := len(payloads) / 2; restart < len(payloads); restart++ {
			inputs := append(decoded(t, paris, 0, payloads[:restart]), decoded(t, paris, restart, payloads[restart:])...)
			var got []string
			for _, m := range process(t, forecast.NewEngine(stream, "readings/0"), inputs).Messages {
				got = append(got, m.Time.String())
			}
			requireSame(t, got, want)
		}
	}
}

func TestAGlitchOrAResetInventsNoUse(t *testing.T) {
	for _, totals := range [][]float64{{900, 900.1, 0, 900.2}, {900, 900.1, 0, 0.1, 0.2}} {
		inputs := series(len(totals), func(i int, _ float64) float64 { return totals[i] })
		messages := process(t, newEngine(t, func(s *forecast.Settings) { s.Counter = true }), inputs).Messages
		if len(messages) < 2 || slices.ContainsFunc(messages, func(m *forecast.Message) bool { return m.Value < 0 || 60*m.Value > 0.11 }) {
			t.Errorf("%v gives %d messages, or a wrong rate", totals, len(messages))
		}
	}
}

func TestTheForecastMovesToANewLevel(t *testing.T) {
	got, _ := lastForecast(t, series(1050, func(i int, noise float64) float64 { return 100 + 50*float64(i/1000) + noise }), nil)
	for k := range 24 {
		if _, median, _ := got.band(k); math.Abs(median-150) > 1.5 {
			t.Errorf("step %d has the median %v", k+1, median)
		}
	}
}

func TestEarlySpikesLeaveTheCycleAndTheBand(t *testing.T) {
	cycle := func(i int, noise float64) float64 { return 100 + 30*math.Sin(2*math.Pi*float64(i)/96) + noise }
	const count = 10 * 96
	inputs := spaced(15*time.Minute, epoch, series(count, cycle))
	clean, _ := lastForecast(t, inputs, nil)
	inputs[100].Value, inputs[170].Value, inputs[300].Value = 3000, 3000, 3000
	got, _ := lastForecast(t, inputs, nil)
	for k := range 24 {
		if _, median, _ := got.band(k); math.Abs(median-cycle(count+k, 0)) > 3 || got.width(k) > 1.5*clean.width(k) {
			t.Errorf("step %d has the median %v in a band of %v, and without the spikes one of %v", k+1, median, got.width(k), clean.width(k))
		}
	}
}

func TestOnlyADeclaredFloorClips(t *testing.T) {
	net := func(i int, noise float64) float64 { return 5*math.Sin(2*math.Pi*float64(i)/24) + 0.2*noise }
	solar := func(i int, noise float64) float64 { return max(0, net(i, 0)) * (1 + noise/20) }
	floored, _ := lastForecast(t, spaced(time.Hour, epoch, series(480, solar)), func(s *forecast.Settings) { s.Floor = new(0.0) })
	if _, night, _ := floored.band(18); slices.Min(floored.Quantiles["0.1"]) < 0 || night > 0.1 {
		t.Errorf("solar output has the quantiles %v", floored.Quantiles)
	}
	free, _ := lastForecast(t, spaced(time.Hour, epoch, series(480, net)), nil)
	if _, _, high := free.band(18); high > -4 {
		t.Errorf("a net load of -5 is forecast up to %v", high)
	}
}

func TestQuantilesRiseStrictlyOverTheLongestHorizon(t *testing.T) {
	labels := strings.Fields("0.0001 0.001 0.1 0.5 0.501 0.9 0.999")
	ramp, noise := func(i int, _ float64) float64 { return float64(i) }, func(_ int, noise float64) float64 { return noise }
	for name, inputs := range map[string][]forecast.Input{"ramp": series(300, ramp), "sine": wave("a", 300), "noise": series(300, noise)} {
		got, _ := lastForecast(t, inputs, func(s *forecast.Settings) {
			s.Horizon, s.Quantiles, s.Total = 288, []float64{0.999, 0.5, 0.501, 0.001, 0.0001, 0.1, 0.9, 0.5}, true
		})
		for i, label := range labels[1:] {
			for step := range 288 {
				if low, high := got.Quantiles[labels[i]][step], got.Quantiles[label][step]; low >= high {
					t.Fatalf("%s: at step %d, quantile %s is %v and quantile %s is %v", name, step, labels[i], low, label, high)
				}
			}
			if got.Total[labels[i]] > got.Total[label] {
				t.Errorf("%s: the total's quantiles fall: %v", name, got.Total)
			}
		}
		if len(got.Quantiles) != len(labels) || len(got.Modes["1"]) == 0 || len(got.Modes["288"]) == 0 {
			t.Errorf("%s: %d levels, and the modes %v", name, len(got.Quantiles), got.Modes)
		}
	}
}

func TestLatenessIsCountedAndIsNoAnomaly(t *testing.T) {
	random, inputs, late := rand.New(rand.NewPCG(9, 10)), wave("a", 1000), 0
	for i := 40; i < 500; i += 20 {
		delayed := inputs[i]
		inputs, late = slices.Insert(slices.Delete(inputs, i, i+1), i+1+random.IntN(10), delayed), late+1
	}
	// The meter reconnects with a live reading, and then sends the six hours before it.
	inputs = slices.Insert(inputs, 600, inputs[960])
	out := process(t, newEngine(t, scoresOnly), numbered(inputs))
	if len(out.Messages) != 1000-late || out.Dropped[window.DropLate] != late || len(out.Events) > 0 {
		t.Errorf("%d messages, %d events and the drops %v, for %d late readings", len(out.Messages), len(out.Events), out.Dropped, late)
	}
	if !slices.IsSortedFunc(out.Messages, func(a, b *forecast.Message) int { return a.Time.Compare(b.Time) }) {
		t.Error("time ran backwards")
	}
}
