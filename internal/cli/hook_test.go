package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// hookIn returns commands for the hook in a fresh home, with a contract that grants ten calls.
func hookIn(t *testing.T) (home string, hook func(flags ...string) *exec.Cmd) {
	t.Helper()
	home, contract := filepath.Join(t.TempDir(), "home"), filepath.Join(t.TempDir(), "contract.json")
	text := `{"version": "ambit/1", "limits": [{"for": "claude-code:*", "calls": 10, "per": "1h"}],
		"capabilities": [{"resource": "claude-code", "actions": ["Bash"], "where": {"command": {"command": ["ls"]}}}]}`
	if err := os.WriteFile(contract, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return home, func(flags ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "ambit", append([]string{"hook", "--home", home, "--contract", contract}, flags...)...)
	}
}

func TestHooksAtOnceLeaveOneValidLog(t *testing.T) {
	home, hook := hookIn(t)
	answers := make([]string, 32)
	var hooks sync.WaitGroup
	for i := range answers {
		hooks.Go(func() {
			command := hook("--deadline", "2m")
			command.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": "PreToolUse", "tool_use_id": "t%d", "tool_name": "Bash", "tool_input": {"command": "ls"}}`, i))
			output, err := command.CombinedOutput()
			if answers[i] = string(output); err != nil {
				t.Errorf("%v: %s", err, output)
			}
		})
	}
	hooks.Wait()
	if allowed := strings.Count(strings.Join(answers, ""), `:"allow"`); allowed != 10 {
		t.Errorf("%d calls were allowed, want 10", allowed)
	}
	if output, err := exec.CommandContext(t.Context(), "ambit", "log", "verify", "--home", home).CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
	log, err := os.ReadFile(filepath.Join(home, "audit.jsonl"))
	if n := strings.Count(string(log), "CALL_DECIDED"); n != len(answers) {
		t.Errorf("%d decisions are logged: %v", n, err)
	}
}

func TestHookBlocksWhenItStalls(t *testing.T) {
	_, hook := hookIn(t)
	command := hook("--deadline", "50ms")
	if _, err := command.StdinPipe(); err != nil { // it stays open and empty
		t.Fatal(err)
	}
	if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), "no decision within") {
		t.Errorf("%v: %s", command.ProcessState, output)
	}
}
