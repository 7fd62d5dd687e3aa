package learn

import (
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/shell"
)

// readCommands gives the words that each command of a line starts with. A prefix
// grants any further arguments, so a line with a command that could do harm with
// others, such as rm or curl, is granted only as it stands.
func readCommands(text string) (shape, []string) {
	line := shell.Parse(text)
	if line.Doubt != "" || line.Hidden != "" || line.TooBig || len(line.Commands) == 0 {
		return literal, nil
	}
	var entries []string
	for _, command := range line.Commands {
		n := prefixLength(command.Words)
		if n == 0 || n > len(command.Words) || command.Wrapped || command.Risk != "" {
			return literal, nil
		}
		var words []string
		for _, word := range command.Words[:n] {
			words = append(words, word.Text)
		}
		entry := strings.Join(words, " ")
		if prefix, err := shell.ParsePrefix(entry); err != nil || !slices.Equal(prefix, words) || !prefix.Grants(command) {
			return literal, nil
		}
		entries = append(entries, entry)
	}
	return commands, entries
}

// prefixLength is how many words say what an everyday command does, or 0 for any other.
func prefixLength(words []shell.Word) int {
	switch words[0].Text {
	case "ls", "cat", "head", "tail", "wc", "grep", "rg", "find", "pwd", "cd", "echo", "printf", "sort", "uniq", "cut", "tr", "diff", "stat",
		"file", "du", "df", "which", "date", "tree", "jq", "basename", "dirname", "true", "test", "mkdir", "sleep",
		"pytest", "tsc", "eslint", "ruff", "mypy", "gofmt":
		return 1
	case "git", "go", "cargo", "npm", "pnpm", "yarn", "make", "mvn", "gradle", "dotnet", "docker", "kubectl":
		if len(words) < 2 {
			return 0
		}
	default:
		return 0
	}
	switch words[1].Text {
	case "status", "diff", "log", "show", "blame", "add", "commit", "grep", "rev-parse", "ls-files", "build", "test", "vet", "fmt", "lint", "check",
		"clippy", "doc", "list", "ls", "ps", "logs", "describe", "version":
		return 2
	case "run":
		if slices.Contains([]string{"npm", "pnpm", "yarn"}, words[0].Text) && len(words) > 2 && !strings.HasPrefix(words[2].Text, "-") {
			return 3
		}
	}
	return 0
}
