package control_test

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"log"
	"net/http/httptest"
	"time"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/store"
)

func orExit[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	ctx, keys := context.Background(), did.NewMemoryProvider()
	issuer := orExit(did.NewSigner(ctx, keys, "TOKEN_ISSUER"))
	handler := orExit(control.New(ctx, control.Config{
		Store:         store.NewMemory(),
		Authenticator: orExit(control.LocalAuthenticator(issuer.Record())),
		Signer:        orExit(did.NewSigner(ctx, keys, "GUARD")),
	}))
	server := httptest.NewServer(handler)
	defer server.Close()

	inAnHour := time.Now().Add(time.Hour)
	client := func(subject string, roles ...control.Role) control.Client {
		token := orExit(control.MintToken(ctx, issuer, control.Principal{Tenant: "acme", Subject: subject, Roles: roles}, inAnHour))
		return control.Client{URL: server.URL, Token: token}
	}
	alice, agent := client("alice", control.PolicyAdmin, control.ContractAdmin, control.Approver), client("billing")

	terms := control.Terms{Capabilities: jsontext.Value(`[{"resource": "shop", "actions": ["refund"], "decision": "ask"}]`)}
	orExit(alice.CreatePolicy(ctx, control.PolicyRequest{PolicyID: "refunds", Version: 1, Terms: terms}))
	orExit(alice.ActivatePolicy(ctx, "refunds", 1))
	issued := orExit(alice.IssueContract(ctx, control.ContractRequest{
		AgentID: "billing", PolicyID: "refunds", PolicyVersion: 1, Purpose: "Answer customers", ExpiresAt: inAnHour,
	}))

	input := orExit(authority.ParseArguments([]byte(`{"amount": 120}`)))
	event := orExit(agent.Check(ctx, control.Check{
		ContractID: issued.Contract.ContractID,
		Request:    authority.Request{AgentID: "billing", Resource: "shop", Action: "refund", Input: input},
	}))
	fmt.Println(event.Decision)
	orExit(alice.Decide(ctx, event.ApprovalID, authority.Approved, "a loyal customer"))
	fmt.Println(orExit(agent.Consume(ctx, event.ApprovalID, event.ActionDigest)).Status)

	_, err := agent.Consume(ctx, event.ApprovalID, event.ActionDigest)
	fmt.Println(err)
	// Output:
	// ask
	// consumed
	// 400 approval_not_approved
}
