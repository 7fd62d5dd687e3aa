package testenv

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Step is a verb of testdata/node/browse.mjs, a selector and perhaps a value.
type Step [3]string

// Browse opens a page in headless Chromium, and returns what its "text" and
// "count" steps read.
func Browse(t testing.TB, page string, steps ...Step) (read []string) {
	t.Helper()
	NodePackage(t, "playwright-core")
	script, err := json.Marshal(steps)
	require.NoError(t, err)
	var faults bytes.Buffer
	node := exec.CommandContext(t.Context(), "node", filepath.Join(Root(t), "testdata", "node", "browse.mjs"), Program(t, "chromium"), page, string(script))
	node.Stderr = &faults
	output, err := node.Output()
	require.NoError(t, err, faults.String())
	require.NoError(t, json.Unmarshal(output, &read))
	return read
}
