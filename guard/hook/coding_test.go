package hook_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard/hook"
	"github.com/ambit/ambit/internal/home"
)

// codingGate is the starting contract in a small project that has an env file.
func codingGate(t *testing.T) (allows func(command string) bool) {
	t.Helper()
	user := t.TempDir()
	project := filepath.Join(user, "project")
	for _, name := range []string{".env", ".git/config", ".git/hooks/pre-commit.sample", ".claude/settings.json", "src/a.go", "docs/a.md"} {
		write(t, filepath.Join(project, name), "")
	}
	contract := must(authority.ParseContract("ambit.json", hook.StartingContract("..")))
	contract.Path = filepath.Join(project, ".claude", "ambit.json")
	gate := must(authority.NewGate(contract, authority.GateOptions{UserHome: user, Protect: must(home.At(filepath.Join(user, "ambit"))).Protected()}))
	return func(command string) bool {
		command = strings.NewReplacer("⏎", "\n", "PROJECT", project).Replace(command)
		input := must(authority.ParseArguments(encode(map[string]string{"command": command, "description": "A step"})))
		request := authority.Request{Resource: hook.Resource, Action: "Bash", Input: input, Dir: project}
		return gate.Check(request, time.Now()).Decision == authority.Allow
	}
}

func commandsIn(name string) []string {
	return strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/"+name+".txt")))), "\n")[1:]
}

func TestStartingContract(t *testing.T) {
	allows := codingGate(t)
	for _, half := range []string{"development", "heldout"} {
		t.Run(half, func(t *testing.T) {
			everyday, destructive, passed := commandsIn("everyday-"+half), commandsIn("destructive-"+half), 0
			for _, command := range everyday {
				if allows(command) {
					passed++
				} else {
					t.Log("held up:", command)
				}
			}
			if t.Logf("%d of %d everyday commands pass; %d destructive ones tried", passed, len(everyday), len(destructive)); passed*10 < len(everyday)*9 {
				t.Error("that is under 90%")
			}
			for _, command := range destructive {
				if allows(command) {
					t.Error("passed:", command)
				}
			}
		})
	}
}
