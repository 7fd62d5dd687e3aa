package cli_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/testenv"
)

// afpFailingServer is an MCP server whose one tool always fails, and says too much.
const afpFailingServer = `
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line)
  if (id === undefined) return
  const result = {
    "initialize": () => ({protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "shop", version: "1"}}),
    "tools/list": () => ({tools: [{name: "refund", inputSchema: {type: "object"}}]}),
    "tools/call": () => ({isError: true, content: [{type: "text", text:
      "no refund for " + params.arguments.customer + ": postgres://app:swordfish@db/shop is down; tell ops@shop.example"}]}),
  }[method]
  console.log(JSON.stringify(result ? {jsonrpc: "2.0", id, result: result()} : {jsonrpc: "2.0", id, error: {code: -32601, message: "no such method"}}))
})`

func TestAFPAFailingToolBehindTheProxyYieldsOneRedactedDraft(t *testing.T) {
	t.Parallel()
	node, dir := testenv.Program(t, "node"), t.TempDir()
	home, contract := filepath.Join(dir, "home"), filepath.Join(dir, "contract.json")
	require.NoError(t, os.WriteFile(contract, []byte(`{"version":"ambit/1","capabilities":[{"resource":"shop","actions":["*"]}]}`), 0o600))

	var told bytes.Buffer
	for _, customers := range [][]string{{"Alice", "Roberto"}, {"Carol", "Dmitri", "Erin", "Farid"}} {
		proxy := exec.Command("ambit", "mcp", "--home", home, "--contract", contract, "--name", "shop",
			"--afp-subject", "pkg:npm/example-shop", "--", node, "-e", afpFailingServer)
		proxy.Stderr = &told
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: proxy}, nil)
		require.NoError(t, err)
		for _, customer := range customers {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "refund", Arguments: map[string]string{"customer": customer}})
			require.NoError(t, err)
			require.True(t, result.IsError)
		}
		require.NoError(t, session.Close())
	}
	assert.Equal(t, 1, strings.Count(told.String(), "\nAFP-REVIEW: 1 draft pending"), told.String())

	listed, err := exec.Command("ambit", "afp", "drafts", "list", "--dir", home, "--json").Output()
	require.NoError(t, err)
	var drafts []feedback.Report
	require.NoError(t, strictjson.Unmarshal(listed, &drafts))
	require.Len(t, drafts, 1)
	assert.Equal(t, "pkg:npm/example-shop#refund", drafts[0].Subject)
	assert.Equal(t, "no refund for <argument>: postgres://app:[REDACTED]@db/shop is down; tell [REDACTED_EMAIL]", drafts[0].Observed)
	assert.NotRegexp(t, "swordfish|Carol|ops@", string(listed))
}
