// An MCP server, on standard input and output, that offers its Alignment Card as a
// resource and writes a trace of each tool call to ./traces.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/trace"
)

type refund struct {
	Amount float64 `json:"amount"`
}

type receipt struct {
	Text string `json:"text"`
}

func newServer(sink trace.Sink) (*mcp.Server, error) {
	till := card.New("till", []string{"honesty"}, time.Now())
	till.AutonomyMode, till.Autonomy.BoundedActions = card.Enforce, []string{"refund"}
	published, err := till.MarshalJSON()
	if err != nil {
		return nil, err
	}
	tracer, err := trace.NewTracer(till, sink, trace.TracerOptions{})
	if err != nil {
		return nil, err
	}
	pay := tracer.WrapTool("refund", func(_ context.Context, r refund) (receipt, error) {
		return receipt{fmt.Sprint("refunded ", r.Amount)}, nil
	})

	server := mcp.NewServer(&mcp.Implementation{Name: "till"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "refund"}, func(ctx context.Context, _ *mcp.CallToolRequest, r refund) (*mcp.CallToolResult, receipt, error) {
		paid, err := pay(ctx, r)
		return nil, paid, err
	})
	server.AddResource(&mcp.Resource{Name: "alignment card", URI: card.MCPResourceURI, MIMEType: card.MediaType},
		func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: string(published)}}}, nil
		})
	return server, nil
}

func main() {
	server, err := newServer(trace.Folder("traces"))
	if err == nil {
		err = server.Run(context.Background(), &mcp.StdioTransport{})
	}
	if err != nil {
		log.Fatal(err)
	}
}
