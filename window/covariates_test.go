package window

import (
	"math"
	"testing"
)

// weather is an hourly temperature: a daily cycle, and spells of warm and cold.
func weather(seed, count int) []float64 {
	random, values, spell := seeded(seed), make([]float64, count), 0.0
	for i := range values {
		spell = 0.97*spell + random.NormFloat64()
		values[i] = 15 + 5*math.Sin(2*math.Pi*float64(i)/24) + spell
	}
	return values
}

func (f *feeder) putWith(i int, value float64, covariate Covariate) {
	f.send(Reading{Time: after(noon, float64(i)*hour), Value: value, Covariates: []Covariate{covariate}})
}

func (f *feeder) offsets() []float64 {
	var task Task
	f.Cut(&task, 1, 24)
	return task.Offset
}

func TestAForecastCovariateExplainsHeatingAndCooling(t *testing.T) {
	temperature, random, f := weather(1, 6100), seeded(2), newFeeder(t, Options{})
	load := func(i int) float64 { return 1e6 + 3*math.Abs(temperature[i]-16) }
	var miss, naive float64
	for i := range 6000 {
		value := load(i) + 0.3*random.NormFloat64()
		covariate := Covariate{temperature[i], temperature[i+1 : i+25]}
		if i%700 == 699 {
			covariate = Covariate{Value: math.NaN()}
		}
		if f.putWith(i, value, covariate); math.Abs(f.At(0)-value) > 1e-3 {
			t.Fatalf("reading %d was %v and reads back as %v", i, value, f.At(0))
		}
		if i > 1000 {
			miss += math.Abs(f.history.At(0) + f.offsets()[11] - load(i+12))
			naive += math.Abs(value - load(i+12))
		}
	}
	if miss > naive/8 {
		t.Errorf("error %v with the covariate and %v without", miss, naive)
	}
	if got := f.At(4000); math.Abs(got-f.kept[1999].Value) > 1e-3 {
		t.Errorf("refits changed an old value from %v to %v", f.kept[1999].Value, got)
	}
}

func TestACovariateWithoutAForecastMayLead(t *testing.T) {
	temperature, random, f := weather(1, 3000), seeded(2), newFeeder(t, Options{})
	var miss, naive float64
	effect := func(i int) float64 { return 2 * (temperature[i-3] - 5*math.Sin(2*math.Pi*float64(i-3)/24)) }
	for i := 3; i < 2990; i++ {
		value := effect(i) + 0.1*random.NormFloat64()
		if f.putWith(i, value, Covariate{Value: temperature[i]}); i > 1000 {
			miss += math.Abs(value + f.offsets()[2] - effect(i+3))
			naive += math.Abs(value - effect(i+3))
		}
	}
	if miss > naive*0.6 {
		t.Errorf("error %v with the covariate and %v without", miss, naive)
	}
}

func TestSharedTrendsAndCyclesAreNoEffect(t *testing.T) {
	used, total := 0, 0
	for seed := range 8 {
		temperature, load, f := weather(seed, 2100), weather(100+seed, 2100), newFeeder(t, Options{})
		for i := range temperature {
			temperature[i] += float64(i) / 50
		}
		for i := range 2000 {
			f.putWith(i, load[i]+float64(i)/20, Covariate{temperature[i], temperature[i+1 : i+1+24*(seed%2)]})
			if total++; f.covariates.lead.weights != nil || f.covariates.columns[0].effect != (curve{}) {
				used++
			}
		}
	}
	if used > total/10 {
		t.Errorf("an unrelated covariate was used at %d of %d readings", used, total)
	}
}

func TestAnEffectEndsWithItsForecasts(t *testing.T) {
	temperature, f := weather(1, 1100), newFeeder(t, Options{})
	for i := range 1000 {
		f.putWith(i, 3*temperature[i], Covariate{temperature[i], temperature[i+1 : i+25]})
	}
	if f.covariates.columns[0].effect == (curve{}) {
		t.Fatal("no effect was found")
	}
	for i := 1000; i < 1050; i++ {
		f.putWith(i, 3*temperature[i], Covariate{Value: temperature[i]})
	}
	if got := f.history.At(500); math.Abs(got-3*temperature[549]) > 1e-3 {
		t.Errorf("the history holds %v, want the plain value %v", got, 3*temperature[549])
	}
}

func TestBandsWidenWhereACovariatesForecastIsPoor(t *testing.T) {
	temperature, f := weather(1, 4100), newFeeder(t, Options{})
	var task Task
	var inside, total float64
	for i := range 4000 {
		f.putWith(i, 3*temperature[i], Covariate{temperature[i], temperature[i+1 : i+5]})
		if f.Cut(&task, 1, 24); i < 1000 {
			continue
		}
		if task.Widening[3] != 0 {
			t.Fatalf("an exact forecast widens the band by %v", task.Widening[3])
		}
		if total++; math.Abs(f.history.At(0)+task.Offset[19]-3*temperature[i+20]) < 1.28*task.Widening[19] {
			inside++
		}
	}
	if share := inside / total; share < 0.7 || share > 0.9 {
		t.Errorf("beyond the forecast's end, the 80%% band holds %.2f", share)
	}
}
