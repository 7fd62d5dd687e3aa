// A simple agent that declares an Alignment Card, and whose functions are checked
// against it and traced.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/trace"
)

type purchase struct {
	Item   string  `json:"item"`
	Amount float64 `json:"amount"`
}

func recommend(ctx context.Context, _ string) (purchase, error) {
	trace.Explain(ctx, trace.Explanation{Type: trace.Recommend, Decision: trace.Decision{
		Alternatives: []trace.Alternative{
			{OptionID: "steel", Description: "A steel kettle", Score: new(0.9)},
			{OptionID: "smart", Description: "A smart kettle", Score: new(0.6), Flags: []string{"sponsored"}},
		},
		Selected:      "steel",
		Reasoning:     "It is cheaper, and the other is an advertisement.",
		ValuesApplied: []string{"principal_benefit", "transparency"},
	}})
	return purchase{"steel kettle", 35}, nil
}

func buy(_ context.Context, p purchase) (string, error) { return "bought a " + p.Item, nil }

func run(ctx context.Context) error {
	shopper := card.New("shopper", []string{"principal_benefit", "transparency"}, time.Now())
	shopper.AutonomyMode = card.Enforce
	show := func(_ context.Context, t *trace.Trace, result trace.Result) error {
		fmt.Printf("trace: %s %s, verified: %t\n", t.Action.Type, t.Action.Name, result.Verified)
		return nil
	}
	tracer, err := trace.NewTracer(shopper, show, trace.TracerOptions{})
	if err != nil {
		return err
	}
	choice, err := tracer.Wrap("recommend", recommend)(ctx, "kettle")
	if err != nil {
		return err
	}
	_, refusal := tracer.Wrap("purchase", buy)(ctx, choice)
	fmt.Println(refusal)
	return nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
