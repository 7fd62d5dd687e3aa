package main

import (
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/trace"
)

func TestTheServerKeepsToItsCard(t *testing.T) {
	folder := t.TempDir()
	server, err := newServer(trace.Folder(folder))
	require.NoError(t, err)
	near, far := mcp.NewInMemoryTransports()
	_, err = server.Connect(t.Context(), far, nil)
	require.NoError(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	require.NoError(t, err)
	defer session.Close()

	resource, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: card.MCPResourceURI})
	require.NoError(t, err)
	require.NoError(t, card.Validate([]byte(resource.Contents[0].Text)))
	for _, amount := range []float64{20, 500} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "refund", Arguments: refund{amount}})
		require.NoError(t, err)
		require.Equal(t, amount > 100, result.IsError)
	}
	traces, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, traces, 2)
}
