package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

// faults is a file of noise from 2026-03-10 00:00 to 07:59. At 06:00 the series a and b step up for
// good, c and d surge and decay, and e rings.
func faults() string {
	var text strings.Builder
	text.WriteString("time,a,b,c,d,e\n")
	random := rand.New(rand.NewPCG(1, 1))
	for minute := range 480 {
		text.WriteString(time.Date(2026, 3, 10, 0, minute, 0, 0, time.UTC).Format(time.RFC3339))
		since := float64(minute - 360)
		for _, fault := range []float64{1, 1.5, math.Exp(-since / 6), math.Exp(-since / 7), math.Cos(since) * math.Exp(-since/30)} {
			if since < 0 {
				fault = 0
			}
			fmt.Fprintf(&text, ",%.2f", 100+random.NormFloat64()+30*fault)
		}
		text.WriteByte('\n')
	}
	return text.String()
}
