// Wrap guards a plain Go function.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
)

const terms = `{"version": "ambit/1", "capabilities": [
	{"resource": "shop", "actions": ["refund"], "where": {"amount": {"max": 50}, "customer": {}}}
]}`

// Refund is what the agent sends to the tool.
type Refund struct {
	Customer string `json:"customer"`
	Amount   int    `json:"amount"`
}

func issueRefund(_ context.Context, r Refund) (string, error) {
	return fmt.Sprintf("refunded %d to %s", r.Amount, r.Customer), nil
}

func run(ctx context.Context, home string) error {
	contract, err := authority.ParseContract("contract.json", []byte(terms))
	if err != nil {
		return err
	}
	g, err := guard.Open(ctx, home, guard.Config{Contract: contract})
	if err != nil {
		return err
	}
	defer g.Close()
	refund := g.Wrap("shop", "refund", issueRefund)

	for _, amount := range []int{20, 900} {
		if receipt, err := refund(ctx, Refund{"c-17", amount}); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(receipt)
		}
	}
	return nil
}

func main() {
	home, err := os.MkdirTemp("", "ambit-example-")
	if err == nil {
		err = errors.Join(run(context.Background(), home), os.RemoveAll(home))
	}
	if err != nil {
		log.Fatal(err)
	}
}
