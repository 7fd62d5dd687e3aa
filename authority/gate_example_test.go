package authority_test

import (
	"fmt"
	"log"
	"time"

	"github.com/ambit/ambit/authority"
)

func ExampleGate_Check() {
	contract, err := authority.ParseContract("shop.json", []byte(`{"version": "ambit/1", "capabilities": [
		{"resource": "shop", "actions": ["refund"], "where": {"amount": {"max": 50}}}]}`))
	if err != nil {
		log.Fatal(err)
	}
	gate, err := authority.NewGate(contract, authority.GateOptions{})
	if err != nil {
		log.Fatal(err)
	}
	input, err := authority.ParseArguments([]byte(`{"amount": 80}`))
	if err != nil {
		log.Fatal(err)
	}
	verdict := gate.Check(authority.Request{Resource: "shop", Action: "refund", Input: input}, time.Now())
	fmt.Println(verdict.Decision, verdict.Reasons()[1])
	// Output: deny shop:refund (shop.json:2) does not apply: "amount" must be a number that is at most 50.
}

func ExampleCanDelegate() {
	upTo := func(most authority.Number) *authority.Contract {
		return &authority.Contract{Version: authority.Version1, Capabilities: []authority.Capability{{
			Resource: "shop", Actions: []string{"refund"}, Decision: authority.Allow,
			Where: map[string]authority.Condition{"amount": {Max: most}},
		}}}
	}
	fmt.Println(authority.CanDelegate(upTo("50"), upTo("20")))
	fmt.Println(authority.CanDelegate(upTo("50"), upTo("80")))
	// Output:
	// <nil>
	// the child is wider than its parent: shop:refund (capability 1) admits more for the argument "amount" than the parent's shop:refund (capability 1)
}
