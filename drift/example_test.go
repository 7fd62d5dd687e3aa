package drift_test

import (
	"fmt"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/trace"
)

func ExampleDetect() {
	shopper := card.New("shopper", []string{"honesty"}, time.Now())
	verifier := trace.NewVerifier(shopper)
	var traces []*trace.Trace
	for _, name := range []string{"search", "compare", "search", "resell", "resell", "resell"} {
		traces = append(traces, verifier.Assess(trace.Attempt{Name: name, At: time.Now()}).Trace(trace.Execute, ""))
	}
	alerts, _ := drift.Detect(shopper, traces, drift.Options{})
	fmt.Println(len(alerts), alerts[0].Analysis.Direction)
	// Output: 1 autonomy_expansion
}
