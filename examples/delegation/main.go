// Delegation hands part of a signed contract to a second agent, and checks that
// agent's calls offline from the issuer's key alone.
package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
)

func refundsUpTo(most authority.Number, agent *did.Signer) *authority.Contract {
	return &authority.Contract{Version: authority.Version1, SubjectAgentID: string(agent.DID()), Capabilities: []authority.Capability{{
		Resource: "shop", Actions: []string{"refund"}, Decision: authority.Allow,
		Where: map[string]authority.Condition{"amount": {Max: most}},
	}}}
}

func run(ctx context.Context, now time.Time) error {
	keys := did.NewMemoryProvider()
	operator, err1 := did.NewSigner(ctx, keys, "OPERATOR")
	manager, err2 := did.NewSigner(ctx, keys, "MANAGER")
	clerk, err3 := did.NewSigner(ctx, keys, "CLERK")
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}

	root, err := authority.SignContract(ctx, refundsUpTo("500", manager), operator, now)
	if err != nil {
		return err
	}
	if _, err := root.Delegate(ctx, refundsUpTo("9000", clerk), manager, now); err != nil {
		fmt.Println("a wider link is refused")
	}
	chain, err := root.Delegate(ctx, refundsUpTo("50", clerk), manager, now)
	if err != nil {
		return err
	}
	sent, err := json.Marshal(chain)
	if err != nil {
		return err
	}

	trust := authority.Trust{Issuers: map[string]did.PublicKey{string(operator.DID()): operator.Key()}}
	grant, err := authority.NewVerifier(trust, authority.GateOptions{}).Verify(sent)
	if err != nil {
		return err
	}
	for _, arguments := range []string{`{"amount": 20}`, `{"amount": 200}`} {
		input, err := authority.ParseArguments([]byte(arguments))
		if err != nil {
			return err
		}
		verdict := grant.Check(authority.Request{AgentID: grant.Holder(), Resource: "shop", Action: "refund", Input: input}, now)
		fmt.Println(verdict.Decision, arguments)
	}
	return nil
}

func main() {
	if err := run(context.Background(), time.Now()); err != nil {
		log.Fatal(err)
	}
}
