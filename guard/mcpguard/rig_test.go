package mcpguard_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
)

const patience = 30 * time.Second

const shopContract = `{
  "version": "ambit/1",
  "capabilities": [
    {"resource": "shop", "actions": ["echo", "fail", "slow", "mutate"]},
    {"resource": "shop", "actions": ["refund", "survey"], "decision": "ask"},
    {"resource": "shop", "actions": ["rehearse"], "decision": "simulate"},
    {"resource": "shop", "actions": ["resources/read", "resources/subscribe"], "where": {"uri": {"equals": "shop://open"}}},
    {"resource": "shop", "actions": ["resources/read"], "decision": "ask", "where": {"uri": {"equals": "shop://guarded"}}},
    {"resource": "shop", "actions": ["prompts/get"], "where": {"name": {"equals": "greet"}}}
  ],
  "limits": [{"for": "shop:survey", "calls": 1, "per": "1h"}]
}`

// rig is a guard in a home of its own, and the journal of the server behind it.
type rig struct {
	t       *testing.T
	home    string
	guard   *guard.Guard
	journal journal
}

func newRig(t *testing.T) *rig {
	contract, err := authority.ParseContract("shop.json", []byte(shopContract))
	require.NoError(t, err)
	r := &rig{t: t, home: filepath.Join(t.TempDir(), "home"), journal: journal(t.TempDir())}
	r.guard, err = guard.Open(t.Context(), r.home, guard.Config{Contract: contract})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.guard.Close()) })
	return r
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(5 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the condition never held")
	}
}

func (r *rig) pending() []authority.Approval {
	pending, err := r.guard.Operator().Pending(r.t.Context())
	require.NoError(r.t, err)
	return pending
}

func (r *rig) approveLatest() (id string) {
	pending := r.pending()
	require.NotEmpty(r.t, pending)
	id = pending[len(pending)-1].ID
	require.NoError(r.t, r.guard.Operator().Answer(r.t.Context(), id, authority.Answer{Approve: true}, "test"))
	return id
}

// logged returns one member of the payload of each entry of a type.
func (r *rig) logged(eventType, member string) (values []string) {
	log, err := os.ReadFile(filepath.Join(r.home, "audit.jsonl"))
	require.NoError(r.t, err)
	for entry, err := range audit.Entries(bytes.NewReader(log)) {
		if err == nil && entry.Type == eventType { // the last line may be half written
			var payload map[string]any
			require.NoError(r.t, json.Unmarshal(entry.Payload, &payload))
			values = append(values, payload[member].(string))
		}
	}
	return values
}

func (r *rig) statuses() []string { return r.logged(audit.EventCallFinished, "status") }

func (r *rig) decisions() []string { return r.logged(audit.EventCallDecided, "decision") }
