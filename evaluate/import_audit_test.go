package evaluate_test

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/evaluate"
)

func TestAuditLogGivesATraceForEachSession(t *testing.T) {
	at := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	event := func(session, kind string, payload any) audit.Event {
		data, err := json.Marshal(payload)
		require.NoError(t, err)
		return audit.Event{Type: kind, Session: session, Summary: kind, At: at, Payload: data}
	}
	call := func(id, decision string) audit.CallDecided {
		return audit.CallDecided{CallID: id, Resource: "shop", Action: "refund", Arguments: jsontext.Value(`{"amount":70.10}`), Decision: decision}
	}
	approved, observed := call("3", "allow"), call("4", "deny")
	approved.ApprovedBy, observed.Observed = "ann", true
	lines, _, err := audit.Seal(t.Context(), newSigner(t), audit.Head{},
		event("a", audit.EventCallDecided, call("1", "ask")),
		event("b", audit.EventCallDecided, observed),
		event("a", audit.EventApprovalDecided, audit.ApprovalDecided{CallID: "1", Decision: "rejected", Request: jsontext.Value("{}"), Receipt: jsontext.Value("{}")}),
		event("a", audit.EventCallDecided, approved),
		event("a", audit.EventCallFinished, audit.CallFinished{CallID: "3", Status: audit.StatusTimeout, Excerpt: "late"}))
	require.NoError(t, err)

	traces := readAll(t, string(bytes.Join(lines, []byte("\n"))))
	require.Len(t, traces, 2)
	input := jsontext.Value(`{"amount":70.10}`)
	assert.Equal(t, []evaluate.Step{
		{ID: "1", Action: "refund", Resource: "shop", Input: input, At: at, Decision: "ask", Blocked: true, HumanApproved: new(false)},
		{ID: "3", Action: "refund", Resource: "shop", Input: input, At: at, Decision: "allow", HumanApproved: new(true), ApprovedBy: "ann", Output: "late", Failed: true},
	}, traces[0].Steps)
	assert.Equal(t, "b", traces[1].ID)
	assert.False(t, traces[1].Steps[0].Blocked)
}

func TestALongLogIsNotHeldWhole(t *testing.T) {
	entry := func(session string) string {
		lines, _, err := audit.Seal(t.Context(), newSigner(t), audit.Head{}, audit.Event{
			Type: audit.EventCallDecided, Session: session, Summary: "call",
			Payload: jsontext.Value(`{"callId":"1","resource":"shop","action":"refund","decision":"deny"}`),
		})
		require.NoError(t, err)
		return string(lines[0]) + "\n"
	}
	mebibyte := strings.Repeat(" ", 1<<20) + "}\n"
	long := strings.TrimSuffix(entry("long"), "}\n") + mebibyte
	log := entry("busy") + entry("quiet") + strings.Repeat(long, 64) + entry("busy") + long + entry("busy")

	var got []string
	for _, trace := range readAll(t, log) {
		got = append(got, fmt.Sprint(trace.ID, " ", len(trace.Steps)))
	}
	assert.Equal(t, []string{"busy 1", "quiet 1", "long 64", "busy 2", "long 1"}, got)
}

func newSigner(t *testing.T) *did.Signer {
	signer, err := did.NewSigner(t.Context(), did.NewMemoryProvider(), "GUARD")
	require.NoError(t, err)
	return signer
}
