package mcpguard_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard/mcpguard"
)

func TestADraftAllowsOnlyReadsThatItCanHoldIn(t *testing.T) {
	t.Parallel()
	const hinted = `,"annotations":{"readOnlyHint":true}`
	tool := func(name, properties, rest string) string {
		return `{"name":"` + name + `","inputSchema":{"properties":{` + properties + `},"required":["path"]}` + rest + `}`
	}
	j, books := journal(t.TempDir()), t.TempDir()
	require.NoError(t, os.WriteFile(j.path("tools"), []byte(strings.Join([]string{
		tool("readFile", `"path":{},"limit":{}`, ""),
		tool("outline", `"of":{"description":"Absolute path of the book"}`, hinted),
		tool("get_time", ``, ""),
		tool("delete_all", ``, hinted),
		tool("get_and_reset", ``, hinted),
		tool("tidy", ``, hinted+`,"description":"Removes old files"`),
		tool("get_next", ``, `,"annotations":{"readOnlyHint":false}`),
		tool("get_env", ``, hinted),
		tool("get_page", `"pageUrl":{}`, hinted),
		tool("read_all", `"options":{"properties":{"path":{}}}`, hinted),
		tool("read_any", `"*":{}`, hinted),
		tool("frobnicate", ``, ""),
		tool("*", ``, hinted),
		tool("resources/read", ``, hinted),
	}, ",")), 0o600))
	server := j.server("puppet")
	draft, err := mcpguard.DraftContract(t.Context(), mcpguard.Server{Command: func() *exec.Cmd {
		cmd := server.Command()
		cmd.Args = append(cmd.Args, "-v", "--root="+books, "no-such-folder")
		return cmd
	}}, "s")
	require.NoError(t, err)
	assert.Equal(t, []string{"readFile", "outline", "get_time"}, draft.Allowed)
	assert.Len(t, draft.Asking, 9)
	assert.NotContains(t, strings.Join(j.lines(), ""), "tools/call")

	text, err := draft.Contract.Format()
	require.NoError(t, err)
	contract, err := authority.ParseContract("draft.json", text)
	require.NoError(t, err)
	gate, err := authority.NewGate(contract, authority.GateOptions{})
	require.NoError(t, err)
	for call, want := range map[string]authority.Decision{
		`"readFile","input":{"path":"BOOKS/a","limit":1}`: authority.Allow,
		`"readFile","input":{"path":"BOOKS/../a"}`:        authority.Deny,
		`"readFile","input":{"path":"BOOKS/.ssh/id"}`:     authority.Deny,
		`"outline","input":{"of":"/etc/hosts"}`:           authority.Deny,
		`"get_time","input":{}`:                           authority.Allow,
		`"delete_all"`:                                    authority.Ask,
		`"added_later"`:                                   authority.Deny,
	} {
		request, err := authority.ParseRequest([]byte(`{"resource":"s","action":` + strings.ReplaceAll(call, "BOOKS", books) + `}`))
		require.NoError(t, err)
		assert.Equal(t, want, gate.Check(request, time.Now()).Decision, call)
	}

	draft, err = mcpguard.DraftContract(t.Context(), server, "s")
	require.NoError(t, err)
	assert.Equal(t, []string{"get_time"}, draft.Allowed, "with no folder to hold them in, reads of paths ask")
}

func TestADraftFromAnHTTPServer(t *testing.T) {
	t.Parallel()
	r := &route{rig: newRig(t), revision: newRevision}
	draft, err := mcpguard.DraftContract(t.Context(), mcpguard.Server{URL: r.serveHTTP(newShop(r.journal))}, "")
	require.NoError(t, err)
	assert.Equal(t, "shop", draft.Resource)
	assert.Subset(t, draft.Asking, []string{"wipe", mcpguard.ActionRead, mcpguard.ActionPrompt})
}
