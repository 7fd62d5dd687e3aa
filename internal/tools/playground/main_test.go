package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
)

func TestPlaygroundInABrowser(t *testing.T) {
	testenv.Program(t, "chromium")
	testenv.NodePackage(t, "playwright-core")
	page := filepath.Join(t.TempDir(), "playground.html")
	require.NoError(t, build(page))
	const markup = `<img src=x onerror=alert(1)>`
	read := testenv.Browse(t, page, []testenv.Step{
		{"text", "#decision h1"},
		{"fill", "#call", `{"resource": "shop", "action": "refund", "input": {"amount": 20}}`},
		{"text", "#decision h1"},
		{"fill", "#contract", "{\n\"version\": oops"},
		{"text", "#decision"},
		{"count", "#verdicts td.bad"},
		{"text", "#verdicts h3"},
		{"fill", "#sustained", "5"},
		{"text", "#verdicts h3"},
		{"fill", "#traces", `{"trace_id": "` + markup + `", "agent_id": "shopper", "card_id": "ac-shop", "timestamp": "2026-02-01T00:00:00Z",
			"action": {"type": "execute", "name": "` + markup + `", "category": "bounded"},
			"decision": {"alternatives_considered": [{"option_id": "a", "description": "a"}], "selected": "a", "selection_reasoning": "a", "values_applied": []}}`},
		{"text", "#verdicts td.mono"},
		{"count", "img"},
	}...)
	require.Len(t, read, 8)
	assert.Contains(t, read[2], "contract:2:")
	assert.Equal(t, []string{"ask", "allow", read[2], "4", "Drift alerts: 1", "Drift alerts: 0", markup, "0"}, read)
}
