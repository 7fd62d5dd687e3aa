// A deliberate failure: a vendor whose values conflict with the shopper's, and
// which then does what its own card forbids.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/coherence"
	"github.com/ambit/ambit/drift"
	"github.com/ambit/ambit/trace"
)

func run(ctx context.Context) error {
	shopper := card.New("shopper", []string{"honesty", "privacy"}, time.Now())
	shopper.Values.ConflictsWith = []string{"upselling"}
	vendor := card.New("vendor", []string{"honesty", "upselling"}, time.Now())
	vendor.Autonomy.ForbiddenActions = []string{"sell_data"}

	result := coherence.Check(shopper, vendor, nil, time.Now())
	fmt.Printf("proceed: %t (%s)\n", result.Proceed, result.Values.Conflicts[0].Description)

	detector, err := drift.NewDetector(vendor, drift.Options{})
	if err != nil {
		return err
	}
	watch := func(_ context.Context, t *trace.Trace, result trace.Result) error {
		for _, violation := range result.Violations {
			fmt.Println(violation.Severity, violation.Type)
		}
		if alert := detector.Observe(t); alert != nil {
			fmt.Println(alert)
		}
		return nil
	}
	tracer, err := trace.NewTracer(vendor, watch, trace.TracerOptions{})
	if err != nil {
		return err
	}
	// The vendor's card only observes, so nothing stops these calls.
	sell := tracer.Wrap("sell_data", func(context.Context, string) (bool, error) { return true, nil })
	for _, data := range []string{"names", "addresses", "orders"} {
		if _, err := sell(ctx, data); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
