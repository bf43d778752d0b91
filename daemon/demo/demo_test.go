package demo

import (
	"fmt"
	"net"
	"reflect"
	"strings"
	"testing"
	"time"

	"tidecast/forecast"
	"tidecast/window"
)

var start = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func bySeries(batches ...[]window.Reading) map[string][]window.Reading {
	series := map[string][]window.Reading{}
	for _, batch := range batches {
		for _, reading := range batch {
			series[reading.Series] = append(series[reading.Series], reading)
		}
	}
	return series
}

func TestSimulationDoesNotDependOnWhenItIsAsked(t *testing.T) {
	end := start.Add(time.Minute)
	inPieces := NewSimulation(1, start)
	got := bySeries(inPieces.Until(start), inPieces.Until(start.Add(1234*time.Millisecond)), inPieces.Until(end))
	if !reflect.DeepEqual(got, bySeries(NewSimulation(1, start).Until(end))) {
		t.Error("the readings differ from those of one call")
	}
	for name, readings := range got {
		if len(readings) <= backlog || readings[len(readings)-1].Time.After(end) {
			t.Errorf("%s has %d readings, up to %v", name, len(readings), readings[len(readings)-1].Time)
		}
		for i := 1; i < len(readings); i++ {
			if !readings[i].Time.After(readings[i-1].Time) {
				t.Fatalf("%s goes from %v to %v", name, readings[i-1].Time, readings[i].Time)
			}
		}
	}
}

func TestRowShowsTheLastStep(t *testing.T) {
	message := forecast.Message{Series: "a\x1b[2J", Time: start, Value: 17.04}
	if got, want := row(&message), "\"a\\x1b[2J\"\t17.04\t-\t-\t-\twarming up"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	message.Series, message.Anomaly = "a", &forecast.Anomaly{Score: 0.123}
	message.Forecast = &forecast.Forecast{
		Start: start.Add(time.Minute), Step: 60, Levels: []float64{0.1, 0.9}, Quantiles: []float64{16, 0.2, 18, 17.6},
		Modes: []forecast.StepModes{
			{Step: 1, Peaks: []forecast.Peak{{Value: 17, Weight: 1}}},
			{Step: 2, Peaks: []forecast.Peak{{Value: 0, Weight: 0.3}, {Value: 17.1, Weight: 0.7}}},
		},
	}
	if got, want := row(&message), "a\t17.0\t0.12\t2m\t0 to 18\t0 (30%) or 17 (70%)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBrokerIsOnLoopbackAndReportsATakenPort(t *testing.T) {
	broker, err := StartBroker(0)
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	address, err := net.ResolveTCPAddr("tcp", broker.Addr())
	if err != nil || !address.IP.IsLoopback() {
		t.Fatalf("it listens on %s: %v", broker.Addr(), err)
	}
	if _, err := StartBroker(address.Port); err == nil || !strings.Contains(err.Error(), fmt.Sprint(address.Port)) {
		t.Errorf("got %v, want an error that names the port", err)
	}
}
