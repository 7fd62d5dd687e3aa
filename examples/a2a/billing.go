package main

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/guard/a2aguard"
)

const billingContract = `{"version": "ambit/1", "capabilities": [
  {"resource": "billing", "actions": ["SendMessage"], "where": {"data.amount": {"max": 1000}}},
  {"resource": "billing", "actions": ["GetTask", "CancelTask"]}
]}`

// refund is the billing agent's work. It knows nothing of the guard.
func refund(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		order, _ := task.Message.Parts[0].Data().(map[string]any)
		done := a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart(fmt.Sprint("refunded ", order["amount"])))
		if yield(a2a.NewSubmittedTask(task, task.Message), nil) {
			yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCompleted, done), nil)
		}
	}
}

func openBilling(ctx context.Context, home string, operator did.Record) (*a2aguard.Server, error) {
	contract, err := authority.ParseContract("billing.json", []byte(billingContract))
	if err != nil {
		return nil, err
	}
	return a2aguard.Open(ctx, home, "billing", guard.Config{
		Contract: contract,
		Issuers:  map[string]did.PublicKey{string(operator.DID): operator.Key},
	})
}

func mountBilling(mux *http.ServeMux, server *a2aguard.Server, url string) error {
	agent := &a2a.AgentCard{
		Name: "billing", Description: "Refunds orders", Version: "1",
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(url+"/a2a", a2a.TransportProtocolJSONRPC)},
		DefaultInputModes:   []string{"application/json"}, DefaultOutputModes: []string{"text/plain"},
		Skills: []a2a.AgentSkill{{ID: "refund", Name: "Refund", Description: "Refunds an amount", Tags: []string{"billing"}}},
	}
	alignment := card.New(server.Guard().AgentID(), []string{"honesty", "transparency"}, time.Now())
	cards, err := server.Cards(agent, alignment, nil)
	if err != nil {
		return err
	}
	mux.Handle("/.well-known/", cards)
	mux.Handle("/a2a", a2asrv.NewJSONRPCHandler(server.Handler(a2asrv.NewHandler(a2asrv.AgentExecutorFunc(refund)))))
	return nil
}
