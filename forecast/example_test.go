package forecast_test

import (
	"fmt"
	"log"
	"time"

	"tidecast/forecast"
	"tidecast/window"
)

// A program embeds the engine by giving it readings and acting on the messages.
func Example() {
	settings := forecast.Defaults()
	settings.Horizon = 3
	settings.Quantiles = []float64{0.1, 0.5, 0.9}
	stream, err := forecast.NewStream(settings, nil)
	if err != nil {
		log.Fatal(err)
	}
	engine := forecast.NewEngine(stream, "example")

	var inputs []forecast.Input
	for minute := range 120 {
		inputs = append(inputs, forecast.Input{
			Reading: window.Reading{
				Series: "boiler",
				Time:   time.Date(2026, 3, 10, 12, minute, 0, 0, time.UTC),
				Value:  60 + float64(minute%3)/20,
			},
			Origin: forecast.Origin{Offset: int64(minute)},
		})
	}
	var out forecast.Output
	engine.Process(inputs, &out)

	last := out.Messages[len(out.Messages)-1]
	fmt.Println(last.Series, last.Status, "alert:", last.Anomaly.Alert)
	for step, median := range last.Forecast.Path(1) {
		fmt.Printf("%s %.0f\n", last.Forecast.TimeAt(step).Format(time.TimeOnly), median)
	}
	// Output:
	// boiler ok alert: false
	// 14:00:00 60
	// 14:01:00 60
	// 14:02:00 60
}
