// Mcpserver is an MCP server on stdio that guards its own tool: small refunds
// run, larger ones need a person's approval, and the rest are denied.
//
//	go run ./examples/mcpserver HOME
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/guard/mcpguard"
)

//go:embed contract.json
var contractText []byte

type refundInput struct {
	Customer string `json:"customer"`
	Amount   int    `json:"amount" jsonschema:"in whole dollars"`
}

func refund(_ context.Context, _ *mcp.CallToolRequest, in refundInput) (*mcp.CallToolResult, any, error) {
	text := fmt.Sprintf("Refunded $%d to %s.", in.Amount, in.Customer)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}

func serve(ctx context.Context, home string, transport mcp.Transport) error {
	contract, err := authority.ParseContract("contract.json", contractText)
	if err != nil {
		return err
	}
	g, err := guard.Open(ctx, home, guard.Config{Contract: contract})
	if err != nil {
		return err
	}
	defer g.Close()

	guarded, err := mcpguard.Middleware(g, mcpguard.Options{Resource: "shop"})
	if err != nil {
		return err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	server.AddReceivingMiddleware(guarded)
	mcp.AddTool(server, &mcp.Tool{Name: "refund", Description: "Refund a customer"}, refund)
	return server.Run(ctx, transport)
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: mcpserver HOME")
	}
	if err := serve(context.Background(), os.Args[1], &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
