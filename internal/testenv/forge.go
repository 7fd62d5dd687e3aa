package testenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// ForgeIssue is the URL that a Forge prints for a new issue.
const ForgeIssue = "https://forge.example/issues/1"

const forgeScript = `#!/bin/sh
here=$(dirname "$0")
printf '%s\0' "$(basename "$0")" "$GITLAB_HOST" "$@" > "$(mktemp "$here/call-$2.XXXXXX")"
[ -f "$here/$2.sh" ] && . "$here/$2.sh"
echo "Creating issue in a stand-in"
echo ` + ForgeIssue + "\n"

// Forge stands in for gh and glab, first on the PATH, and records their arguments.
type Forge struct {
	t   testing.TB
	dir string
}

// NewForge installs the stand-ins for the length of the test.
func NewForge(t testing.TB) Forge {
	t.Helper()
	Program(t, "sh")
	f := Forge{t, t.TempDir()}
	for _, name := range []string{"gh", "glab"} {
		require.NoError(t, os.WriteFile(filepath.Join(f.dir, name), []byte(forgeScript), 0o700))
	}
	t.Setenv("PATH", f.dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("GITLAB_HOST", "")
	return f
}

// On makes "issue VERB" run a script once it is recorded, before it prints ForgeIssue.
func (f Forge) On(verb, script string) {
	require.NoError(f.t, os.WriteFile(filepath.Join(f.dir, verb+".sh"), []byte(script), 0o600))
}

// Calls returns each run of "issue VERB": the program, GITLAB_HOST, then the arguments.
func (f Forge) Calls(verb string) (calls [][]string) {
	paths, err := filepath.Glob(filepath.Join(f.dir, "call-"+verb+".*"))
	require.NoError(f.t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(f.t, err)
		calls = append(calls, strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00"))
	}
	return calls
}
