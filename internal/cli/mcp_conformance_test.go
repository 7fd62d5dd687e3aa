package cli_test

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
)

func TestMCPConformanceIsTheSameThroughTheProxy(t *testing.T) {
	suite := filepath.Join(testenv.NodePackage(t, "@modelcontextprotocol/conformance"), "dist", "index.js")
	if exec.Command("node", "-e", `process.exit(require("fs").globSync ? 0 : 1)`).Run() != nil {
		testenv.Missing(t, "Node 22 or newer on the PATH")
	}
	t.Parallel()
	server := testenv.Build(t, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")

	for revision, stateless := range map[string]string{"2025-11-25": "false", "2026-07-28": "true"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			start := func() string {
				return mcpListening(t, exec.Command(server, "-http", mcpFreeAddress(t), "-stateless="+stateless))
			}
			direct := mcpConformance(t, suite, revision, start())
			passed := slices.DeleteFunc(slices.Clone(direct), func(check string) bool { return !strings.HasSuffix(check, "SUCCESS") })
			require.Greater(t, len(passed), 30)
			t.Logf("%d of %d checks pass without the proxy", len(passed), len(direct))
			through := func(upstream ...string) []string {
				proxy := newMCPHome(t, mcpAllowAll).proxy(append([]string{"--listen", "127.0.0.1:0"}, upstream...)...)
				return mcpConformance(t, suite, revision, mcpListening(t, proxy))
			}
			assert.Equal(t, direct, through("--url", start()))

			// For a server on stdio the proxy answers in plain JSON, and the suite then skips its checks of streams.
			ofStreams := func(check string) bool { return strings.Contains(check, " server-sse-") }
			assert.Equal(t, slices.DeleteFunc(direct, ofStreams), through("--", server))
		})
	}
}

// mcpConformance returns "scenario check status" for each check that a revision requires.
func mcpConformance(t *testing.T, suite, revision, url string) (results []string) {
	dir := t.TempDir()
	out, _ := exec.Command("node", suite, "server", "--url", url, "--requirements", revision, "--output-dir", dir).CombinedOutput()
	files, err := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
	require.NoError(t, err)
	require.NotEmpty(t, files, string(out))
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		var checks []struct{ ID, Status string }
		require.NoError(t, json.Unmarshal(data, &checks))
		scenario := regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*`).ReplaceAllString(filepath.Base(filepath.Dir(file)), "")
		for _, check := range checks {
			if check.Status != "INFO" {
				results = append(results, scenario+" "+check.ID+" "+check.Status)
			}
		}
	}
	slices.Sort(results)
	return results
}

func mcpFreeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
