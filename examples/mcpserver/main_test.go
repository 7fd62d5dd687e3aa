package main

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRefunds(t *testing.T) {
	near, far := mcp.NewInMemoryTransports()
	home, ended := t.TempDir(), make(chan error)
	go func() { ended <- serve(t.Context(), home, far) }()
	asked := make(chan string, 3)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, question *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked <- question.Params.Message
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
	}).Connect(t.Context(), near, nil)
	require.NoError(t, err)

	for amount, want := range map[int]string{20: "Refunded $20", 200: "Refunded $200", 2000: "denied"} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "refund", Arguments: refundInput{"c1", amount}})
		require.NoError(t, err)
		assert.Contains(t, result.Content[0].(*mcp.TextContent).Text, want)
	}
	require.Len(t, asked, 1)
	assert.Contains(t, <-asked, `"amount": 200`)
	require.NoError(t, session.Close())
	require.NoError(t, <-ended)
}
