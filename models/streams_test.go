package models_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"tidecast/models"
	"tidecast/window"
)

// medianError is the mean distance of nggp's median from a signal that it saw under noise, over several origins.
func medianError(t *testing.T, signal func(t int) float64, observe func(t int, clean, noise float64) float64, step float64, length, horizon int) float64 {
	t.Helper()
	const origins = 16
	var tasks []*window.Task
	for i := range origins {
		random := seeded(i)
		tasks = append(tasks, cut(series(length+37*i, func(t int) float64 { return observe(t, signal(t), random.NormFloat64()) }), step, horizon))
	}
	var total float64
	for i, p := range predict(load(t, "nggp"), &models.Request{Levels: []float64{0.5}}, tasks...) {
		for ahead, median := range p.Quantiles {
			total += math.Abs(median - signal(length+37*i+ahead))
		}
	}
	return total / float64(origins*horizon)
}

func wave(period float64) func(int) float64 {
	return func(t int) float64 { return math.Sin(2 * math.Pi * float64(t) / period) }
}

func noisy(_ int, clean, noise float64) float64 { return clean + 0.1*noise }

func TestSeasonsAreForecast(t *testing.T) {
	for name, c := range map[string]struct {
		signal          func(int) float64
		step            float64
		length, horizon int
	}{
		"a day ahead at 5 minutes": {wave(288), 300, 3000, 288},
		"a 7-minute job at 15 s":   {func(t int) float64 { return float64(2 * (1 - min(1, t%28/3))) }, 15, 3000, 48},
		"10 Hz at 128 Hz":          {wave(12.8), 0, 2000, 24},
		"12 months":                {wave(12), 0, 72, 24},
	} {
		t.Run(name, func(t *testing.T) {
			// Repeating the mean would miss by 0.2 to 0.6.
			got := medianError(t, c.signal, noisy, c.step, c.length, c.horizon)
			if t.Logf("the median misses by %.3f", got); got > 0.1 {
				t.Error("want at most the noise, 0.1")
			}
		})
	}
}

func TestAMondayPeakIsForecastAt15Seconds(t *testing.T) {
	const hour, week = 240, 7 * 24 * 240
	random := seeded(1)
	values := series(5*week+9*hour-40, func(t int) float64 {
		value := 10 + wave(24*hour)(t) + 0.3*random.NormFloat64()
		if at := t % week; at >= 9*hour && at < 11*hour {
			value += 8
		}
		return value
	})
	monday, sunday := cut(values, 15, 200), cut(values[:len(values)-24*hour], 15, 200)
	out := predict(load(t, "nggp"), &models.Request{Levels: []float64{0.5}}, monday, sunday)
	rise := func(p models.Prediction) float64 { return stat.Mean(p.Quantiles[80:], nil) - p.Quantiles[0] }
	if t.Logf("rise on Monday %.1f, on Sunday %.1f", rise(out[0]), rise(out[1])); rise(out[0]) < 5 || math.Abs(rise(out[1])) > 1 {
		t.Error("want 8 and 0")
	}
}

func TestBlemishesCostLittle(t *testing.T) {
	const length = 2000
	signal := wave(48)
	when := func(happens func(t int) bool, value float64) func(int, float64, float64) float64 {
		return func(t int, clean, noise float64) float64 {
			if happens(t) {
				return value
			}
			return noisy(t, clean, noise)
		}
	}
	clean := medianError(t, signal, noisy, 1800, length, 24)
	for name, observe := range map[string]func(int, float64, float64) float64{
		"gaps":       when(func(t int) bool { return t%37 != 1 && t*t%11 < 3 }, math.NaN()),
		"outliers":   when(func(t int) bool { return t%211 == 100 }, 1e4),
		"idle spell": when(func(t int) bool { return t > 300 && t < 1500 }, 0),
		"level shift": func(t int, clean, noise float64) float64 {
			return noisy(t, clean, noise) - 30*float64(1-min(1, t/1700))
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := medianError(t, signal, observe, 1800, length, 24)
			if t.Logf("the median misses by %.3f, against %.3f", got, clean); got > 0.1 {
				t.Error("want at most the noise, 0.1")
			}
		})
	}
}

func TestOffsetAndUnitDoNotMatter(t *testing.T) {
	plain := medianError(t, wave(48), noisy, 1800, 2000, 24)
	for _, c := range []struct{ offset, unit float64 }{{1e12, 1}, {0, 1e-9}, {-1e200, 1e195}} {
		signal := func(t int) float64 { return c.offset + c.unit*wave(48)(t) }
		observe := func(_ int, clean, noise float64) float64 { return clean + 0.1*c.unit*noise }
		if got := medianError(t, signal, observe, 1800, 2000, 24) / c.unit; got > 1.25*plain {
			t.Errorf("%+v: the median misses by %.3f, against %.3f", c, got, plain)
		}
	}
}

func TestAConstantGetsANarrowBand(t *testing.T) {
	for _, constant := range []float64{0, 42} {
		task := cut(series(500, func(int) float64 { return constant }), 60, 24)
		for _, value := range predict(load(t, "nggp"), &models.Request{Levels: []float64{0.1, 0.5, 0.9}}, task)[0].Quantiles {
			if math.Abs(value-constant) > 1e-3 {
				t.Fatalf("a quantile of a series that is always %v is %v", constant, value)
			}
		}
	}
}
