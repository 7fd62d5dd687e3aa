// Box runs a shell in confinement, and prints the run's Ledger receipt in brief.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/box"
	"github.com/ambit/ambit/guard"
)

const terms = `{"version": "ambit/1", "capabilities": [
	{"resource": "process", "actions": ["execute"], "where": {"command": {"oneOf": ["sh"]}, "args": {}}}
]}`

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

	b, err := box.New(g, box.Config{})
	if err != nil {
		return err
	}
	defer b.Close()
	result, err := b.Run(ctx, box.Command{Name: "sh", Args: []string{"-c", "echo hello > note; cat note"}})
	if err != nil {
		return err
	}
	fmt.Print(result.Output.Stdout)

	if result, err = b.Run(ctx, box.Command{Name: "rm", Args: []string{"note"}}); errors.Is(err, guard.ErrDenied) {
		fmt.Println("rm is", result.Status)
	}
	bundle, err := b.Ledger(ctx)
	if err != nil {
		return err
	}
	receipt, err := authority.ParseLedgerReceipt(bundle.Receipt)
	if err == nil {
		fmt.Println(receipt.Execution.StepCount, "steps,", len(receipt.Policy.Decisions), "decisions:", receipt.Run.Status)
	}
	return err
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
