package authority

import (
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/shell"
)

// changesAmbit reports whether a line visibly runs an ambit command that is not
// known to be read-only. With one, an agent could approve its own calls.
func changesAmbit(line *shell.Line, text string) bool {
	for _, command := range line.Commands {
		words := command.Words
		if isAmbit(words[0]) || words[0].Dynamic && len(words) > 1 && isAmbitGroup(words[1].Text) && mentions(text, "ambit", "approv") {
			if !onlyReads(words[1:]) {
				return true
			}
			continue
		}
		if slices.Contains([]string{"echo", "printf", "grep", "rg", "git", "man", "which", "ls", "cat", "mkdir"}, words[0].Program()) {
			continue
		}
		// Any other program may be a wrapper, as in "go run ./cmd/ambit serve".
		for i := 1; i+1 < len(words); i++ {
			if isAmbit(words[i]) && (isAmbitGroup(words[i+1].Text) || strings.HasPrefix(words[i+1].Text, "--home")) && !onlyReads(words[i+1:]) {
				return true
			}
		}
	}
	return false
}

func isAmbit(w shell.Word) bool {
	program, _, _ := strings.Cut(w.Program(), "@")
	return program == "ambit"
}

func isAmbitGroup(word string) bool {
	switch word {
	case "approvals", "contract", "id", "hook", "serve", "mcp", "box", "log", "attest", "stop", "resume", "passport", "token":
		return true
	}
	return false
}

func onlyReads(args []shell.Word) bool {
	name := ""
	for i := 0; i < len(args); i++ {
		switch word := args[i]; {
		case word.Text == "--home" || name == "id" && word.Text == "--type":
			if i++; i < len(args) && args[i].Loose {
				return false
			}
		case word.Dynamic:
			return false
		case word.Text == "--help" || word.Text == "-h" || word.Text == "--version" && name == "":
			return !slices.ContainsFunc(args[i+1:], func(w shell.Word) bool { return w.Dynamic || strings.HasPrefix(w.Text, "-") })
		case word.Text == "--json" || strings.HasPrefix(word.Text, "--home="):
		default:
			name = strings.TrimSpace(name + " " + word.Text)
			if isReadOnlyCommand(name) || strings.Contains(name, " ") {
				return isReadOnlyCommand(name)
			}
		}
	}
	return name == "" || name == "id" || name == "approvals" || name == "contract" || name == "log"
}

func isReadOnlyCommand(name string) bool {
	switch name {
	case "help", "version", "completion", "demo", "check", "evaluate", "report",
		"approvals list", "approvals show", "id show", "log show", "log verify", "log prove", "log export",
		"contract validate", "contract score", "contract learn", "contract replay",
		"aap validate", "aap verify", "aap check-coherence", "aap drift", "afp validate":
		return true
	}
	return false
}
