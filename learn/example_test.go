package learn_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/learn"
)

func Example() {
	ctx := context.Background()
	monday := strings.NewReader(`{"goal": "Refund Ann", "steps": [{"action": "refund", "input": {"amount": 42}}]}`)
	tuesday := strings.NewReader(`{"goal": "Refund Bo", "steps": [{"action": "refund", "input": {"amount": 45}}, {"action": "refund", "input": {"amount": 900}}]}`)

	draft, err := learn.Learn(ctx, learn.Read("monday", monday))
	if err != nil {
		log.Fatal(err)
	}
	for result, err := range learn.Replay(ctx, draft.Contract, evaluate.Read("tuesday", tuesday), learn.ReplayOptions{}) {
		if err != nil {
			log.Fatal(err)
		}
		for _, call := range result.Calls {
			fmt.Println(call.Tool, call.Decision)
		}
	}
	// Output:
	// tool:refund allow
	// tool:refund ask
}
