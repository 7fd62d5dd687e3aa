package guard_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func exampleGuard(config guard.Config) (g *guard.Guard, cleanUp func()) {
	home := must(os.MkdirTemp("", "ambit-example-"))
	config.Contract = must(authority.ParseContract("contract.json", []byte(shopContract)))
	g = must(guard.Open(context.Background(), home, config))
	return g, func() { must(0, errors.Join(g.Close(), os.RemoveAll(home))) }
}

func ExampleGuard_Wrap() {
	g, cleanUp := exampleGuard(guard.Config{
		Prompt: func(_ context.Context, approval authority.Approval) (authority.Answer, error) {
			fmt.Printf("may it %s %s?\n", approval.Action, approval.Arguments)
			return authority.Answer{Approve: true}, nil
		},
	})
	defer cleanUp()

	pay := g.Wrap("shop", "pay", func(_ context.Context, in map[string]int) (string, error) {
		return fmt.Sprint("paid ", in["amount"]), nil
	})
	fmt.Println(must(pay(context.Background(), map[string]int{"amount": 10})))
	// Output:
	// may it pay {"amount":10}?
	// paid 10
}

func ExampleGuard_Admit() {
	g, cleanUp := exampleGuard(guard.Config{})
	defer cleanUp()
	ctx, call := context.Background(), guard.Call{Resource: "shop", Action: "pay", Arguments: []byte(`{"amount": 10}`)}

	held := must(g.Admit(ctx, call))
	fmt.Println(held.Decision)
	must(0, g.Operator().Answer(ctx, held.ApprovalID, authority.Answer{Approve: true}, "example"))

	if admission := must(g.Admit(ctx, call)); admission.Err() == nil {
		fmt.Println(admission.Decision, admission.Finish(ctx, guard.Outcome{Output: []byte("paid")}))
	}
	// Output:
	// ask
	// allow <nil>
}
