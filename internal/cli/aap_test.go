package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/aaptest"
)

// aap runs "ambit aap" and returns all that it printed.
func (h mcpHome) aap(status int, stdin []byte, args ...string) string {
	h.t.Helper()
	cmd := h.command(append([]string{"aap"}, args...)...)
	cmd.Stdin = bytes.NewReader(stdin)
	output, _ := cmd.CombinedOutput()
	require.Equal(h.t, status, cmd.ProcessState.ExitCode(), string(output))
	return string(output)
}

func writeServerCard(t *testing.T, mode string) (root, cardPath string) {
	root = t.TempDir()
	cardPath = filepath.Join(root, "card.json")
	require.NoError(t, os.WriteFile(cardPath, aaptest.File(t, "card.json", `{"autonomy_mode":"`+mode+`", "audit":{"tamper_evidence":"merkle"},
		"autonomy":{"bounded_actions":["list_allowed_directories"],"forbidden_actions":["write_file"]}}`), 0o600))
	return root, cardPath
}

func TestAAPCardStopsWhatTheContractAllows(t *testing.T) {
	t.Parallel()
	h := newMCPHome(t, mcpAllowAll)
	root, cardPath := writeServerCard(t, "enforce")
	note := filepath.Join(root, "note.txt")
	attempt := func(writes int) (stderr string) {
		var notes bytes.Buffer
		proxy := h.proxy(append([]string{"--card", cardPath, "--"}, mcpNodeServer(t, "server-filesystem", root)...)...)
		proxy.Stderr = &notes
		session := mcpConnect(t, proxy, nil)
		for range writes {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "write_file", Arguments: map[string]any{"path": note, "content": "x"}})
			require.NoError(t, err)
			require.True(t, result.IsError)
			require.Contains(t, result.Content[0].(*mcp.TextContent).Text, "card forbids the action 'write_file'")
		}
		require.NoError(t, session.Close())
		require.NoFileExists(t, note)
		return notes.String()
	}
	require.NotContains(t, attempt(2), "drift")
	verified := h.aap(0, nil, "verify", "--card", cardPath)
	require.Contains(t, verified, "2 passed, 0 failed")
	require.NotContains(t, verified, "signature_unchecked")
	h.aap(0, nil, "drift", "--card", cardPath)

	require.Contains(t, attempt(1), "drift alert: agent clerk is drifting (autonomy_expansion)", "the run goes on in a new process")
	logPath := filepath.Join(h.home, "audit.jsonl")
	require.Contains(t, h.aap(1, nil, "drift", "--card", cardPath, "--traces", logPath), "out_of_bounds")

	log, err := os.ReadFile(logPath)
	require.NoError(t, err)
	require.Contains(t, string(log), "DRIFT_DETECTED")
	_, after, _ := strings.Cut(string(log), `"signer":"`)
	signer, _, _ := strings.Cut(after, `"`)
	stranger := newMCPHome(t, "")
	require.Contains(t, stranger.aap(0, log, "verify", "-c", cardPath, "-"), "signature_unchecked")
	require.NotContains(t, stranger.aap(0, log, "verify", "-c", cardPath, "--key", signer, "-"), "signature_unchecked")
	require.Contains(t, stranger.aap(1, log, "verify", "-c", cardPath, "--key", string(aaptest.Signer(t).DID()), "-"), "does not verify")
	altered := h.aap(1, bytes.ReplaceAll(log, []byte("note.txt"), []byte("nice.txt")), "verify", "-c", cardPath, "-")
	require.Contains(t, altered, "does not verify")
	require.Contains(t, altered, "signature_unchecked")
}

func TestAAPCardThatObservesSaysSoAndIsStillProtected(t *testing.T) {
	t.Parallel()
	h := newMCPHome(t, mcpAllowAll)
	root, cardPath := writeServerCard(t, "observe")
	var notes bytes.Buffer
	proxy := h.proxy(append([]string{"--card", cardPath, "--"}, mcpNodeServer(t, "server-filesystem", root)...)...)
	proxy.Stderr = &notes
	session := mcpConnect(t, proxy, nil)
	for path, refused := range map[string]bool{filepath.Join(root, "note.txt"): false, cardPath: true} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "write_file", Arguments: map[string]any{"path": path, "content": "x"}})
		require.NoError(t, err)
		require.Equal(t, refused, result.IsError)
	}
	require.NoError(t, session.Close())
	require.Contains(t, notes.String(), "card ac-1 only observes")
	require.Contains(t, h.aap(1, nil, "verify", "--card", cardPath), "[critical] forbidden_action")
}
