package shell_test

import (
	"strings"
	"testing"

	"github.com/ambit/ambit/internal/shell"
)

func TestEverydaySpellings(t *testing.T) {
	for _, c := range []struct {
		entry, line        string
		granted, resembles bool
	}{
		{"go test", "go test -count=1 -cover ./...", true, true},
		{"go test", "go test -o x ./...", false, true},
		{"date", "date -d yesterday +%F", true, true},
		{"date", "date 010100002020", false, true},
		{"just", "just -c shred a", false, true},
		{"git log", "git --no-pager log", true, true},
		{"git push --force", "git push origin +main", false, true},
		{"git push --delete", "git push origin :main", false, true},
		{"git push --delete", "git push origin a:main", false, false},
		{"git checkout --", "git checkout main a.go", false, true},
		{"git checkout --", "git checkout -b fix origin/main", false, false},
		{"git commit --amend", "git commit -m \"$(cat <<'EOF'\nFix\nEOF\n)\"", false, false},
		{"python3", "python3 <<EOF\nprint(1)\nEOF", false, true},
		{"uv run python", "uv run python a.py", true, true},
		{"uv run python", "uv run python -c 'print(1)'", false, true},
	} {
		prefix, line := shell.Prefix(strings.Fields(c.entry)), shell.Parse(c.line)
		granted, resembles := line.Doubt == "" && prefix.Grants(line.Commands[0]), prefix.Resembles(line.Commands[0])
		if granted != c.granted || resembles != c.resembles {
			t.Errorf("%q on %q: granted %v, resembles %v", c.entry, c.line, granted, resembles)
		}
	}
}
