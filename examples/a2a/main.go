// A2a has a clerk hand a refund to a billing agent over A2A, on loopback, under
// authority that a manager delegated. A conflicting card and a widened chain are refused.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/guard/a2aguard"
)

func refundsUpTo(most authority.Number, agent *did.Signer) *authority.Contract {
	return &authority.Contract{Version: authority.Version1, SubjectAgentID: string(agent.DID()), Capabilities: []authority.Capability{{
		Resource: "billing", Actions: []string{"SendMessage"}, Decision: authority.Allow,
		Where: map[string]authority.Condition{"data.amount": {Max: most}},
	}}}
}

// chains returns the clerk's chain, and one whose link the manager signed by hand,
// since Delegate refuses to give more than the manager has.
func chains(ctx context.Context, operator, manager, clerk *did.Signer) (honest, widened authority.Chain, err error) {
	root, err := authority.SignContract(ctx, refundsUpTo("500", manager), operator, time.Now())
	if err != nil {
		return honest, widened, err
	}
	if honest, err = root.Delegate(ctx, refundsUpTo("50", clerk), manager, time.Now()); err != nil {
		return honest, widened, err
	}
	link, err := honest.Links[0].Open(manager.Key(), string(manager.DID()))
	if err != nil {
		return honest, widened, err
	}
	link.DelegationID, link.Capabilities = "widened", refundsUpTo("9000", clerk).Capabilities
	signed, err := authority.Sign(ctx, link, manager, link.Issuer)
	root.Links = append(root.Links, signed)
	return honest, root, err
}

func askForRefund(ctx context.Context, billing a2aguard.Peer, clerk a2aguard.Caller, amount int) (string, error) {
	client, err := a2aguard.Dial(ctx, billing, clerk)
	if err != nil {
		return "", err
	}
	order := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewDataPart(map[string]int{"amount": amount}))
	result, err := client.SendMessage(ctx, &a2a.SendMessageRequest{Message: order})
	if err != nil {
		return "", err
	}
	task, ok := result.(*a2a.Task)
	if !ok || task.Status.Message == nil || len(task.Status.Message.Parts) == 0 {
		return "", errors.New("billing gave no answer")
	}
	return task.Status.Message.Parts[0].Text(), nil
}

func run(ctx context.Context, home string) error {
	keys := did.NewMemoryProvider()
	operator, err1 := did.NewSigner(ctx, keys, "OPERATOR")
	manager, err2 := did.NewSigner(ctx, keys, "MANAGER")
	signer, err3 := did.NewSigner(ctx, keys, "CLERK")
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	chain, widened, err := chains(ctx, operator, manager, signer)
	if err != nil {
		return err
	}

	server, err := openBilling(ctx, home, operator.Record())
	if err != nil {
		return err
	}
	defer server.Close()
	mux := http.NewServeMux()
	site := httptest.NewServer(mux)
	defer site.Close()
	if err := mountBilling(mux, server, site.URL); err != nil {
		return err
	}

	billing := a2aguard.Peer{URL: site.URL, AgentID: server.Guard().AgentID()}
	clerk := a2aguard.Caller{Card: card.New("clerk", []string{"honesty", "transparency"}, time.Now()), Chain: chain, Signer: signer}
	try := func(what string, caller a2aguard.Caller, amount int) {
		answer, err := askForRefund(ctx, billing, caller, amount)
		if err != nil {
			answer = err.Error()
		}
		fmt.Printf("%s: %s\n", what, answer)
	}
	try("within the chain", clerk, 20)

	secretive, greedy := clerk, clerk
	secretive.Card = card.New("clerk", []string{"honesty"}, time.Now())
	secretive.Card.Values.ConflictsWith = []string{"transparency"}
	try("a conflicting card", secretive, 20)
	greedy.Chain = widened
	try("a widened chain", greedy, 20)
	return nil
}

func main() {
	home, err := os.MkdirTemp("", "ambit-a2a")
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run(context.Background(), home), os.RemoveAll(home)); err != nil {
		log.Fatal(err)
	}
}
