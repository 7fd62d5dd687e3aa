// Package hook_test times the whole hook process.
package hook_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/guard/hook"
	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/internal/peers"
	"github.com/ambit/ambit/internal/testenv"
)

// BenchmarkHook decides a compound command by the starting contract, on a log
// of a million entries (with -short, of a thousand).
func BenchmarkHook(b *testing.B) {
	ambit, project := testenv.Build(b, "./cmd/ambit"), b.TempDir()
	contract, dir := filepath.Join(project, "ambit.json"), longLog(b)
	require.NoError(b, os.WriteFile(contract, hook.StartingContract("."), 0o600))
	event := fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": "s", "permission_mode": "default", "cwd": %q,
		"tool_name": "Bash", "tool_input": {"command": "cd src && go test ./... 2>&1 | tail -20"}}`, project)

	peers.Compare(b, peers.Within(0.5), peers.Each("ambit", func() {
		command := exec.CommandContext(b.Context(), ambit, "hook", "--home", dir, "--contract", contract)
		command.Stdin = strings.NewReader(event)
		answer, err := command.Output()
		require.NoError(b, err)
		require.Contains(b, string(answer), `"permissionDecision":"allow"`)
	}), peers.Each("node", func() {
		require.NoError(b, exec.CommandContext(b.Context(), "node", "-e", "").Run())
	}))
}

func longLog(b *testing.B) (dir string) {
	h, err := home.At(b.TempDir())
	require.NoError(b, err)
	log, err := h.OpenLog(b.Context())
	require.NoError(b, err)
	batch, batches := slices.Repeat([]audit.Event{{Type: "FILLER", Summary: "an earlier call"}}, 1000), 1000
	if testing.Short() {
		batches = 1
	}
	for range batches {
		require.NoError(b, log.Append(b.Context(), batch...))
	}
	require.NoError(b, log.Close())
	return h.Dir
}
