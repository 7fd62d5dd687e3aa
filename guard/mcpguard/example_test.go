package mcpguard_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/guard/mcpguard"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func exampleGuard() (g *guard.Guard, remove func()) {
	home := must(os.MkdirTemp("", "ambit"))
	contract := must(authority.ParseContract("contract.json", []byte(`{"version": "ambit/1", "capabilities": [{"resource": "shop", "actions": ["look"]}]}`)))
	g = must(guard.Open(context.Background(), home, guard.Config{Contract: contract}))
	return g, func() { g.Close(); os.RemoveAll(home) }
}

func ExampleMiddleware() {
	ctx := context.Background()
	g, remove := exampleGuard()
	defer remove()

	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	server.AddReceivingMiddleware(must(mcpguard.Middleware(g, mcpguard.Options{Resource: "shop"})))
	for _, name := range []string{"look", "wipe"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{}, nil, nil
		})
	}

	near, far := mcp.NewInMemoryTransports()
	must(server.Connect(ctx, far, nil))
	agent := must(mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(ctx, near, nil))
	defer agent.Close()
	for _, name := range []string{"look", "wipe"} {
		fmt.Println(name, "refused:", must(agent.CallTool(ctx, &mcp.CallToolParams{Name: name})).IsError)
	}
	// Output:
	// look refused: false
	// wipe refused: true
}

func ExampleProxy_ServeStdio() {
	g, remove := exampleGuard()
	defer remove()

	server := mcpguard.Server{Command: func() *exec.Cmd { return exec.Command("cat") }}
	proxy := must(mcpguard.NewProxy(g, server, mcpguard.ProxyOptions{Resource: "shop"}))
	client := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"look","Name":"wipe"}}`)
	if err := proxy.ServeStdio(context.Background(), client, os.Stdout); err != nil {
		fmt.Println(err)
	}
	// Output:
	// {"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"ambit: params: the name \"Name\" differs only in case from \"name\""}}
}
