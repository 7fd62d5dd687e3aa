package testenv

import (
	"os/exec"
	"path"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Build compiles a program of the main module, such as "./cmd/ambit", and returns its path.
func Build(t testing.TB, program string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), path.Base(program))
	output, err := exec.CommandContext(t.Context(), "go", "build", "-C", Root(t), "-o", binary, program).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return binary
}
