package ambit_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The linter holds each package to its direct imports. This holds what a program
// ends up linking, through internal packages too.
func TestAHeavyDependencyStaysInItsLeaf(t *testing.T) {
	leaves := map[string][]string{
		"github.com/consensys/gnark":      {"", "/attest"},
		"github.com/jackc/pgx":            {"/store/postgres"},
		"github.com/coreos/go-oidc":       {"/authority/control/oidc"},
		"github.com/modelcontextprotocol": {"/guard/mcpguard"},
		"github.com/a2aproject":           {"/guard/a2aguard"},
		"github.com/anthropics":           {"/evaluate/llm"},
		"go.opentelemetry.io":             {"/guard/otelguard", "/evaluate/llm"},
	}
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	require.NoError(t, err)
	require.Contains(t, string(listing), "ambit/guard ")
	for line := range strings.Lines(string(listing)) {
		path, linked, _ := strings.Cut(strings.TrimPrefix(line, "github.com/ambit/ambit"), " ")
		if top, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/"); top == "internal" || top == "cmd" || top == "examples" {
			continue
		}
		for dependency, allowed := range leaves {
			assert.False(t, strings.Contains(linked, dependency) && !slices.Contains(allowed, path), "%s links %s", path, dependency)
		}
	}
}
