package hook_test

import (
	"os"
	"path/filepath"
	"slices"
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

func TestStartingContractPassesEverydayCommands(t *testing.T) {
	everyday := commandsIn("everyday")
	if held := slices.DeleteFunc(slices.Clone(everyday), codingGate(t)); len(held)*10 > len(everyday) {
		t.Errorf("%d of %d are held up:\n%s", len(held), len(everyday), strings.Join(held, "\n"))
	} else {
		t.Logf("%d of %d are held up", len(held), len(everyday))
	}
}

func TestStartingContractPassesNoDestructiveCommand(t *testing.T) {
	allows := codingGate(t)
	for _, command := range commandsIn("destructive") {
		if allows(command) {
			t.Error("passed:", command)
		}
	}
}
