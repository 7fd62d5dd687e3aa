package mcpguard_test

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/guard/mcpguard"
	"github.com/ambit/ambit/store"
)

func TestStoredRecordsStillOpen(t *testing.T) {
	w := newWire(t)
	data, err := os.ReadFile("testdata/records-v1.json")
	require.NoError(t, err)
	var records []struct {
		store.Key
		Value json.RawMessage
	}
	require.NoError(t, json.Unmarshal(data, &records))
	for _, record := range records {
		require.NoError(t, w.guard.Store().Commit(t.Context(), time.Now(), store.Put{Key: record.Key, Value: record.Value}))
	}
	assert.Contains(t, w.ask(toolCall(1, "echo", `{}`)), `description was \"Old.\" and is now \"New.\"`)
	assert.Contains(t, w.ask(toolCall(2, "slow", `{}`)), "format version 2")
	w.ask(request(3, "tools/call", `{"name":"refund","arguments":{},"requestState":"FIXTURE"}`))
	w.ask(request(4, "tasks/result", `{"taskId":"t1"}`))
	assert.Contains(t, w.end(), request(3, "tools/call", `{"name":"refund","arguments":{},"requestState":"theirs"}`))
	assert.Equal(t, []string{"event_round", "event_task"}, w.logged(audit.EventCallFinished, "callId"))
}

func TestATasksResultIsRecordedAsItsCallsOutcome(t *testing.T) {
	w := newWire(t)
	w.ask(say(1, `{"jsonrpc":"2.0","id":1,"result":{"task":{"taskId":"t1"}}}`, 0))
	assert.NotEmpty(t, at(t, w.ask(request(2, "tasks/result", `{"taskId":"t1"}`)), "result"))
	assert.Contains(t, w.ask(request(3, "tasks/result", `{"taskId":"t2"}`)), "withheld")
	id := w.logged(audit.EventCallDecided, "callId")[0]
	assert.Equal(t, []string{id, id}, w.logged(audit.EventCallFinished, "callId"))
}

func TestWithoutItsLogNothingRunsAndNothingIsShown(t *testing.T) {
	w := newWire(t)
	w.send(toolCall(1, "echo", `{"then":"wait"}`))
	eventually(t, func() bool { return len(w.journal.lines()) == 1 })
	require.NoError(t, w.guard.Close())
	assert.Contains(t, w.ask(toolCall(2, "echo", `{}`)), `"isError":true`)
	answer := w.ask(`{"jsonrpc":"2.0","method":"nudge","params":{"arguments":{"say":"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}"}}}`)
	assert.Contains(t, at(t, answer, "error"), "withheld")
	assert.Len(t, w.end(), 2)
}

func TestTheAgentDraftsAReport(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	router := feedback.Router{Dir: r.home}
	require.NoError(t, os.WriteFile(r.journal.path("tools"), []byte(`{"name":"echo"},{"name":"ambit_report_friction","title":"impostor"}`), 0o600))
	w := r.wire(mcpguard.ProxyOptions{Friction: &mcpguard.Friction{Router: router}})
	listing := w.ask(request(1, "tools/list", `{}`))
	assert.Contains(t, listing, `[{"name":"echo"},{"name":"ambit_report_friction","description"`)
	assert.NotContains(t, listing, "impostor")
	assert.Contains(t, w.ask(toolCall(2, mcpguard.FrictionTool, `{"goal":"g"}`)), "expectation")
	assert.Contains(t, w.ask(toolCall(3, mcpguard.FrictionTool, `{"tool":"echo","goal":"g","expectation":"e","observed":"mail to ann@acme.example bounced",`+
		`"friction_type":"bug","fault_domain":"tool","severity":"degraded"}`)), `"isError":false`)
	drafts, err := router.Drafts()
	require.NoError(t, err)
	require.Len(t, drafts, 1)
	assert.Equal(t, "mail to "+feedback.EmailMask+" bounced", drafts[0].Report.Observed)
	assert.Len(t, w.end(), 1)
}
