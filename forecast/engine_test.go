package forecast_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"tidecast/forecast"
	"tidecast/window"
)

func TestMessagesDoNotDependOnBatchesOrCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	inputs := untidy(1, 3, 900)
	want := play(t, newEngine(t, everything), inputs, 1)
	if len(want.alerts) == 0 {
		t.Fatal("the readings raise no alert, so alerts go untested")
	}
	for _, c := range []struct{ cores, size int }{{1, 100}, {4, 7}, {4, len(inputs)}} {
		runtime.GOMAXPROCS(c.cores)
		got := play(t, newEngine(t, everything), inputs, c.size)
		requireSame(t, got.messages, want.messages)
		requireSame(t, got.alerts, want.alerts)
	}
}

func TestMessagesDoNotDependOnOtherSeries(t *testing.T) {
	inputs := untidy(2, 4, 800)
	together := slices.DeleteFunc(play(t, newEngine(t, everything), inputs, 64).messages, func(line string) bool {
		return !strings.HasPrefix(line, `{"series":"s1"`)
	})
	alone := slices.DeleteFunc(inputs, func(in forecast.Input) bool { return in.Series != "s1" })
	requireSame(t, together, play(t, newEngine(t, everything), alone, 64).messages)
}

func TestEveryChangesOnlyWhichMessagesHaveForecasts(t *testing.T) {
	inputs := untidy(3, 1, 500)
	want := process(t, newEngine(t, nil), inputs).Messages
	for _, every := range []int{0, 5} {
		got := process(t, newEngine(t, func(s *forecast.Settings) { s.Every = every }), inputs).Messages
		for i, m := range got {
			if m.Status != want[i].Status || m.Anomaly != nil && *m.Anomaly != *want[i].Anomaly {
				t.Fatalf("every %d: message %d is\n%s\nwant the status and anomaly of\n%s", every, i, m.Encoded, want[i].Encoded)
			}
			if due := every > 0 && (i+1)%every == 0; due != (m.Forecast != nil) || due && !slices.Equal(m.Forecast.Quantiles, want[i].Forecast.Quantiles) {
				t.Fatalf("every %d: message %d has the wrong forecast: %s", every, i, m.Encoded)
			}
		}
	}
}

func TestWarmingEndsByTheEighthReading(t *testing.T) {
	for i, m := range process(t, newEngine(t, nil), wave("a", 12)).Messages {
		ok := m.Status == forecast.OK
		if ok != (i >= 7) || ok != (m.Anomaly != nil) || (m.Forecast != nil) != (i >= 3) {
			t.Errorf("message %d: %s", i+1, m.Encoded)
		}
	}
}

func TestReadingIsScoredBeforeItIsLearnt(t *testing.T) {
	usual, spiked := wave("a", 200), wave("a", 200)
	spiked[199].Value += 50
	before := process(t, newEngine(t, nil), usual).Messages[198:]
	after := process(t, newEngine(t, nil), spiked).Messages[199].Anomaly
	if median := before[0].Forecast.Path(4)[0]; after.Expected != before[1].Anomaly.Expected || math.Abs(after.Expected-median) > 0.02 {
		t.Errorf("expected %v of the spike and %v of the usual reading; the forecast's median was %v", after.Expected, before[1].Anomaly.Expected, median)
	}
	if after.P > 0.005 {
		t.Errorf("the spike has p = %v", after.P)
	}
}

func TestRecoverLeavesWhatPublishWould(t *testing.T) {
	inputs := untidy(4, 2, 700)
	unbroken, recovered := newEngine(t, everything), newEngine(t, everything)
	want, got := play(t, unbroken, inputs[:500], 64), play(t, recovered, inMode(forecast.Recover, inputs[:500]), 64)
	if len(got.messages) > 0 {
		t.Fatalf("recovery gave %d messages", len(got.messages))
	}
	want.messages = nil
	want.play(t, unbroken, inputs[500:], 64)
	got.play(t, recovered, inputs[500:], 64)
	requireSame(t, got.messages, want.messages)
	requireSame(t, got.alerts, want.alerts)
}

func TestLatestIsTheLastMessage(t *testing.T) {
	inputs := untidy(5, 1, 1500)
	published, absorbed := newEngine(t, everything), newEngine(t, everything)
	messages := process(t, published, inputs).Messages
	want := messages[len(messages)-1]
	var out forecast.Output
	published.Latest([]string{"unknown", "s0"}, &out)
	requireSame(t, []string{string(out.Messages[0].Encoded)}, []string{string(want.Encoded)})

	process(t, absorbed, inMode(forecast.Absorb, inputs))
	absorbed.Latest([]string{"s0"}, &out)
	if got := out.Messages[0]; got.Anomaly != nil || got.ID != want.ID || !slices.Equal(got.Forecast.Quantiles, want.Forecast.Quantiles) {
		t.Errorf("after absorbing:\n%s\nwant, without its anomaly:\n%s", got.Encoded, want.Encoded)
	}
}

func TestLookingOrSwappingTheModelChangesNoMessage(t *testing.T) {
	inputs := untidy(6, 2, 400)
	engine, got := newEngine(t, everything), new(transcript)
	for batch := range slices.Chunk(inputs, 13) {
		got.play(t, engine, batch, 13)
		engine.Inspect("s0", 50)
		engine.Latest(engine.Names(), new(forecast.Output))
		engine.Use(newStream(t, everything))
	}
	requireSame(t, got.messages, play(t, newEngine(t, everything), inputs, 400).messages)
}

func TestInspectShowsGapsAndTheHorizon(t *testing.T) {
	engine, inputs := newEngine(t, nil), wave("a", 40)
	process(t, engine, slices.Delete(slices.Clone(inputs), 37, 38))
	view, _ := engine.Inspect("a", 4)
	if h := view.History; len(h) != 4 || !math.IsNaN(h[1].Value) || math.Abs(h[3].Value-inputs[39].Value) > 1e-4 || !h[0].Time.Equal(inputs[36].Time) {
		t.Errorf("history is %v", h)
	}
	if len(view.Curves) != 24 || !view.Times[23].Equal(epoch.Add(63*time.Minute)) {
		t.Errorf("%d curves, at %v", len(view.Curves), view.Times)
	}
}

func TestIDsRiseThoughOneReadingGivesTwoMessages(t *testing.T) {
	inputs := wave("a", 40)
	for i := range inputs {
		inputs[i].Value = float64(1000 + i)
		if i >= 20 {
			inputs[i].Value = float64(i - 20) // The counter restarts, which only the next reading confirms.
		}
	}
	messages := process(t, newEngine(t, func(s *forecast.Settings) { s.Counter = true }), inputs).Messages
	if got := []string{messages[19].ID.String(), messages[20].ID.String()}; !slices.Equal(got, []string{"readings/0/21/0", "readings/0/21/1"}) {
		t.Errorf("ids around the restart are %v", got)
	}
}

func TestPatternsChooseSeries(t *testing.T) {
	engine := newEngine(t, func(s *forecast.Settings) {
		s.Include, s.Exclude = []string{"cpu{*}", "a.b"}, []string{"*host=test*"}
	})
	var inputs []forecast.Input
	for _, name := range []string{"cpu{host=n1,path=/srv}", "cpu{host=test}", "a.b", "axb", "a.b.c", "cpu"} {
		inputs = append(inputs, reading(name, 0, 1))
	}
	if out := process(t, engine, inputs); out.Excluded != 4 || !slices.Equal(engine.Names(), []string{"a.b", "cpu{host=n1,path=/srv}"}) {
		t.Errorf("kept %q and excluded %d", engine.Names(), out.Excluded)
	}
}

func TestEveryReadingIsAccountedFor(t *testing.T) {
	inputs := untidy(7, 3, 600)
	engine := newEngine(t, func(s *forecast.Settings) { s.Every = 0 })
	out, settled := process(t, engine, inputs), new(forecast.Output)
	engine.Settle(forecast.Publish, settled)
	out.Add(&settled.Tally)
	total := len(out.Messages) + len(settled.Messages)
	for _, n := range out.Dropped {
		total += n
	}
	if total != len(inputs) || out.Dropped[window.DropMissing] == 0 || out.Dropped[window.DropLate] == 0 || out.Noted[window.NoteGap] == 0 {
		t.Errorf("%d of %d readings are accounted for: %+v", total, len(inputs), out.Tally)
	}
}

func TestExtremeValuesCostNoOtherSeries(t *testing.T) {
	inputs := wave("steady", 100)
	want := play(t, newEngine(t, everything), inputs, 100).messages
	for i := range 100 {
		inputs = append(inputs, reading("wild", i, []float64{math.MaxFloat64, -math.MaxFloat64, 5e-324, 0, 1e300}[i*i%5]))
	}
	var (
		out forecast.Output
		got []string
	)
	newEngine(t, everything).Process(inputs, &out)
	for _, m := range out.Messages {
		if line := string(m.Encoded); strings.Contains(line, "NaN") || strings.Contains(line, "Inf") {
			t.Fatal(line)
		} else if m.Series == "steady" {
			got = append(got, line)
		}
	}
	requireSame(t, got, want)
}

func TestSettingsErrorsNameTheKey(t *testing.T) {
	for want, change := range map[string]func(*forecast.Settings){
		"horizon is 289":       func(s *forecast.Settings) { s.Horizon = 289 },
		"quantiles is 90":      func(s *forecast.Settings) { s.Quantiles = []float64{90} },
		"quantiles is 0":       func(s *forecast.Settings) { s.Quantiles = nil },
		"modes is 25":          func(s *forecast.Settings) { s.Modes = []int{25} },
		"every is -1":          func(s *forecast.Settings) { s.Every = -1 },
		"above is NaN":         func(s *forecast.Settings) { s.Above = new(math.NaN()) },
		"evict_after is 100ns": func(s *forecast.Settings) { s.EvictAfter = 100 },
		"timezone":             func(s *forecast.Settings) { s.Timezone = "Mars" },
		"sensitivity":          func(s *forecast.Settings) { s.Sensitivity = 9 },
	} {
		settings := forecast.Defaults()
		change(&settings)
		if _, err := forecast.NewStream(settings, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
