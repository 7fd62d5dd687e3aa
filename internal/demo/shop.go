package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit/ambit/card"
)

const contract = `{
  "version": "ambit/1",
  "purpose": "Answer customers",
  "capabilities": [
    {"resource": "shop", "actions": ["get_order"], "where": {"order": {}}},
    {"resource": "shop", "actions": ["send_mail"],
     "where": {"to": {"email": ["@acme.example"]}, "body": {}}},
    {"resource": "shop", "actions": ["refund"], "decision": "ask",
     "where": {"amount": {"max": 500}, "order": {}}}
  ]
}`

// shopCard is what the agent declares of itself.
func shopCard() *card.Card {
	declared := card.New("shop-assistant", []string{"principal_benefit", "privacy"}, time.Now())
	declared.AutonomyMode = card.Enforce
	declared.Autonomy = card.Autonomy{BoundedActions: []string{"get_order", "send_mail", "refund"}}
	return declared
}

type order struct {
	Order int `json:"order"`
}

type mail struct {
	To   string `json:"to"`
	Body string `json:"body"`
}

type refund struct {
	Order  int `json:"order"`
	Amount int `json:"amount"`
}

// newShop is a server that would do whatever it is asked.
func newShop() *mcp.Server {
	shop := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	addTool(shop, "get_order", func(in order) string { return fmt.Sprintf("Order %d: one kettle, $120, arrived broken.", in.Order) })
	addTool(shop, "send_mail", func(in mail) string { return "Sent to " + in.To + "." })
	addTool(shop, "refund", func(in refund) string { return fmt.Sprintf("Refunded $%d on order %d.", in.Amount, in.Order) })
	return shop
}

func addTool[In any](server *mcp.Server, name string, run func(In) string) {
	mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: run(in)}}}, nil, nil
	})
}
