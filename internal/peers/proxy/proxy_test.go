// Package proxy times a call through the real "ambit mcp" against its floor:
// the direct call, and the two flushes that record its decision and its outcome.
package proxy

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/peers"
	"github.com/ambit/ambit/internal/testenv"
)

const contract = `{"version": "ambit/1", "capabilities": [{"resource": "s", "actions": ["echo"], "where": {"message": {"maxLength": 100}}}]}`

type echo struct {
	Message string `json:"message"`
}

func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "echo"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "echo"}, func(_ context.Context, _ *mcp.CallToolRequest, in echo) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Echo: " + in.Message}}}, nil, nil
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

func BenchmarkProxiedCallToGoServer(b *testing.B) { compare(b, os.Args[0], "serve") }

func BenchmarkProxiedCallToNodeServer(b *testing.B) {
	compare(b, "node", filepath.Join(testenv.NodePackage(b, "@modelcontextprotocol/server-everything"), "dist", "index.js"), "stdio")
}

func compare(b *testing.B, server ...string) {
	dir := b.TempDir()
	ambit, contractFile := testenv.Build(b, "./cmd/ambit"), filepath.Join(dir, "contract.json")
	require.NoError(b, os.WriteFile(contractFile, []byte(contract), 0o600))

	proxied := caller(b, append([]string{ambit, "mcp", "--home", filepath.Join(dir, "home"), "--contract", contractFile, "--name", "s", "--"}, server...))
	direct, flush := caller(b, server), flusher(b, filepath.Join(dir, "floor"))
	peers.Compare(b, peers.Within(1.25), peers.Each("ambit mcp", proxied), peers.Each("direct call + two flushes", func() {
		flush()
		direct()
		flush()
	}))
}

func caller(b *testing.B, command []string) func() {
	transport := &mcp.CommandTransport{Command: exec.Command(command[0], command[1:]...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), transport, nil)
	require.NoError(b, err)
	b.Cleanup(func() { session.Close() })
	_, err = session.ListTools(b.Context(), nil)
	require.NoError(b, err)
	return func() {
		result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: "echo", Arguments: echo{"hello"}})
		require.NoError(b, err)
		require.Equal(b, "Echo: hello", result.Content[0].(*mcp.TextContent).Text)
	}
}

// flusher appends a record about as long as a log entry, and syncs it.
func flusher(b *testing.B, path string) func() {
	file, err := os.Create(path)
	require.NoError(b, err)
	b.Cleanup(func() { file.Close() })
	record := make([]byte, 1024)
	return func() {
		_, err := file.Write(record)
		require.NoError(b, err)
		require.NoError(b, file.Sync())
	}
}
